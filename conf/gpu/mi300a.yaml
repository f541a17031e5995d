# AMD Instinct MI300A: the MI300X's compute dies, fewer of them, on a smaller power budget.
# "programs" are those of MGPUSim, which docs/calibration.md describes.
version: 2
base: mi300x
name: mi300a
calibrated: true

xcds: 6  # paper
hbm_bytes: 137438953472  # paper

infinity_cache_miss_ns: 125  # fitted
event_floor_us: 4.6  # fitted on programs
infinity_cache_gbps: 5000  # fitted on programs
hbm_gbps: 3620  # fitted on programs
host_copy_gbps: 58  # fitted on programs
first_launch_us: 509.1  # fitted

power_valu: 0.1482  # fitted
power_l1: 0.0  # fitted
power_fabric: 0.0  # fitted
power_headroom: 0.01011  # fitted
power_response_ms: 0.05  # fitted
