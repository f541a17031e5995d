# @package _global_
# Four independent chains of multiply-adds on FP16 pairs in every thread.
gpu: mi300x
grid:
  benchmark: [fp16_throughput]
  fmas_per_thread: [256, 512, 1024, 2048, 4096, 8192, 16384, 32768, 65536, 131072, 262144, 524288,
    1048576]
