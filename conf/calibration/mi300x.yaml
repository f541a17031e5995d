# The launch costs and memory system of the MI300X, with half of the applications held out.
gpu: mi300x
parameters:
  - launch_us
  - launch_interval_us
  - event_floor_us
  - l1_miss_cycles
  - l2_miss_ns
  - infinity_cache_miss_ns
  - fabric_read_gbps
  - hbm_gbps
hold_out:
  - altis_gups
  - parboil_sgemm
  - polybench_2dconv
  - polybench_3dconv
  - polybench_bicg
  - rodinia_backprop
  - rodinia_srad
  - tango_binomial_options
max_points: 4
