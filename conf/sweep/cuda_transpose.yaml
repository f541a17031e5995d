# @package _global_
# A plain and a tiled transpose.
gpu: mi300x
grid:
  benchmark: [cuda_transpose]
  size: [64, 128, 256, 384, 512, 640, 768, 1024, 1280, 1536, 2048, 2560, 3072, 3584, 4096, 5120,
    6144, 7168, 8192, 10240, 12288, 16384]
