# @package _global_
# The FP32 multiply-add loop in one warm block, as it was measured on MI300X.
gpu: mi300x
grid:
  benchmark: [fp32_throughput]
  fmas_per_thread: [256, 512, 1024, 2048, 4096, 8192, 16384, 32768, 65536, 131072, 262144, 524288,
    1048576]
  warmup_launches: [5]
