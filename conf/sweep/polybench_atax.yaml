# @package _global_
# y = transpose(A) (A x); the mean of the row kernel and the column kernel.
gpu: mi300x
grid:
  benchmark: [polybench_atax]
  nx: [64, 128, 256, 512, 768, 1024, 1536, 2048, 2560, 3072, 4096, 5120, 6144, 7168, 8192, 10240,
    12288, 16384, 20480, 24576, 32768]
