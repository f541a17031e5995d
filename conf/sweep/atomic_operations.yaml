# @package _global_
# Every thread of the grid adds atomically to the same global counter.
gpu: mi300x
grid:
  benchmark: [atomic_operations]
  ops_per_thread: [4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512, 768, 1024, 1536,
    2048, 3072, 4096, 6144, 8192, 12288, 16384, 24576, 32768, 49152, 65536]
