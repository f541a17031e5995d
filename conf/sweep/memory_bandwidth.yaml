# @package _global_
# Copies from device to device.
gpu: mi300x
grid:
  benchmark: [memory_bandwidth]
  buffer_size_mb: [1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096]
