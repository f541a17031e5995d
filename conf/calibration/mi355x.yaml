# Every value that conf/gpu/mi355x.yaml marks "fitted", from where it stands. It needs aiter's
# times, which docs/aiter.md says how to get: add ground_truth=aiter.csv
gpu: mi355x
grid:
  inputs: [fp4, bf16]  # the others stay unseen, to judge the fit by
hold_out: []
max_points: 120
parameters:
  - l2_partial_write_cycles
  - hbm_refresh_ns
  - hbm_row_miss_bytes
  - hbm_crowding_ns
  - infinity_cache_gbps
  - fabric_read_gbps
  - profiled_launch_us
  - power_matrix
  - power_f8f6f4
  - power_headroom
  - power_response_ms
