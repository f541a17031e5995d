# @package _global_
# Steps of a five-point average between two arrays, queued in one window.
gpu: mi300x
grid:
  benchmark: [polybench_jacobi2d]
  n: [64, 128, 256, 512, 1024, 2048, 4096, 8192]
