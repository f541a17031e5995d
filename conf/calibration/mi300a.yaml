# The launch cost, clock under load and memory latencies of the MI300A.
gpu: mi300a
parameters:
  - first_launch_us
  - power_valu
  - scalar_latency_cycles
  - scalar_miss_cycles
  - l2_miss_ns
  - infinity_cache_miss_ns
hold_out: [cache_bandwidth]
max_points: 19
