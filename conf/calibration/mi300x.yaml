# The MI300X's costs under load. Latencies and issue costs can each be read off one microbenchmark,
# so they are not searched. Every second application, in order of name, is held out.
gpu: mi300x
parameters:
  - launch_us
  - dispatch_wave_cycles
  - l1_miss_cycles
  - l1_lookup_cycles
  - lds_issue_cycles
  - infinity_cache_gbps
  - snoop_ns
  - power_lds
  - power_l1
  - power_fabric
# The start, so that the fit does not depend on its own result.
gpu.launch_us: 1.2
gpu.dispatch_wave_cycles: 2.7
gpu.l1_miss_cycles: 125
gpu.l1_lookup_cycles: 1
gpu.lds_issue_cycles: 1
gpu.infinity_cache_gbps: 5400
gpu.snoop_ns: 10
gpu.power_lds: 0.22
gpu.power_l1: 0.15
gpu.power_fabric: 0.2
hold_out:
  - altis_cfd
  - npb_ep
  - parboil_stencil
  - polybench_2mm
  - polybench_atax
  - polybench_gemm
  - rodinia_pathfinder
  - shoc_triad
  - tango_blackscholes
max_points: 4
trials: 17
