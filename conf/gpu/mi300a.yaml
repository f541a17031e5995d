# AMD Instinct MI300A: the MI300X's compute dies, fewer of them, on a smaller power budget.
base: mi300x
name: mi300a

xcds: 6  # paper
hbm_bytes: 137438953472  # paper

l1_bytes_per_cycle: 64  # fitted
l1_miss_cycles: 125  # fitted
fabric_read_gbps: 720  # fitted
infinity_cache_miss_ns: 125  # fitted
first_launch_us: 509.1  # fitted

power_valu: 0.1482  # fitted
power_l1: 0.0  # fitted
power_fabric: 0.0  # fitted
power_headroom: 0.01011  # fitted
power_response_ms: 0.05  # fitted
