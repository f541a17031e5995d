# @package _global_
# A stream through memory with a chosen amount of arithmetic per byte.
gpu: mi300x
grid:
  benchmark: [mixbench]
  buffer_size_mb: [1, 2, 4, 8, 16, 32, 48, 64, 96, 128, 192, 256, 384, 512, 768, 1024, 1536, 2048,
    3072, 4096]
