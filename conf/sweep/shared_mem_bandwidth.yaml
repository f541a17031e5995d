# @package _global_
# Dependent, conflict-free LDS reads and writes: in effect the latency of LDS.
gpu: mi300x
grid:
  benchmark: [shared_mem_bandwidth]
  inner_iters: [64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768, 65536]
