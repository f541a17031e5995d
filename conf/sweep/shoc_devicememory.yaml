# @package _global_
# Reading, writing and updating an array.
gpu: mi300x
grid:
  benchmark: [shoc_devicememory]
  array_size_mb: [1, 2, 4, 8, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512, 768, 1024, 1536,
    2048, 3072, 4096]
