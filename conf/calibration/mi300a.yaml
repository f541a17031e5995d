# Every value that conf/gpu/mi300a.yaml marks "fitted", from where it stands.
gpu: mi300a
hold_out: []
max_points: 16
parameters:
  - infinity_cache_miss_ns
  - first_launch_us
  - power_valu
  - power_l1
  - power_fabric
  - power_headroom
  - power_response_ms
