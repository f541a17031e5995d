# @package _global_
# Four independent chains of 32-bit integer multiply-adds in every thread.
gpu: mi300x
grid:
  benchmark: [int32_throughput]
  mads_per_thread: [256, 512, 1024, 2048, 4096, 8192, 16384, 32768, 65536, 131072, 262144, 524288,
    1048576]
