# @package _global_
# Four independent chains of FP64 fused multiply-adds in every thread.
gpu: mi300x
grid:
  benchmark: [fp64_throughput]
  fmas_per_thread: [256, 512, 1024, 2048, 4096, 8192, 16384, 32768, 65536, 131072, 262144, 524288,
    1048576]
