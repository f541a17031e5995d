# @package _global_
# The correlation matrix of a table's columns; the mean of four kernels.
gpu: mi300x
grid:
  benchmark: [polybench_correlation]
  size: [64, 128, 256, 512, 1024, 2048, 4096]
