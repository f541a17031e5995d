# @package _global_
# A u, then transpose(A) v, for a square A; the mean of the two kernels.
gpu: mi300x
grid:
  benchmark: [polybench_mvt]
  n: [64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768]
