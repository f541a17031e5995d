# @package _global_
# The FP32 calibration grid: 325 first launches, as they were measured on MI300A.
gpu: mi300a
grid:
  benchmark: [fp32_throughput]
  fmas_per_thread: [256, 512, 1024, 2048, 4096, 8192, 16384, 32768, 65536, 131072, 262144, 524288,
    1048576]
  num_blocks: [1, 32, 1024, 4096, 32768]
  threads_per_block: [1, 32, 64, 256, 1024]
  warmup_launches: [0]
