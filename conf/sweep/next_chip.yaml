# @package _global_
# A design study: the MI300X and four changes to it, over eight benchmarks.
gpu: mi300x
designs:
  mi300x: {}
  more_cus: {cus_per_xcd: 48}
  faster_clock: {clock_mhz: 2600}
  larger_l2: {l2_bytes: 16MiB}
  faster_memory: {fabric_read_gbps: 1090, fabric_write_gbps: 1030, infinity_cache_gbps: 8400,
    hbm_gbps: 6400}
baseline: mi300x
cases:
  - {benchmark: shoc_triad, array_size: 67108864}
  - {benchmark: shoc_spmv, num_rows: 262144}
  - {benchmark: parboil_sgemm, size: 2048}
  - {benchmark: polybench_atax, nx: 2048}
  - {benchmark: tango_blackscholes, size: 4194304}
  - {benchmark: cuda_transpose, size: 2048}
  - {benchmark: altis_cfd, size: 200000}
  - {benchmark: rodinia_lavamd, num_boxes: 8}
