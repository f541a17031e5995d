# @package _global_
# The whole chip reads a working set over and over: one for all blocks, or one for each.
gpu: mi300x
grid:
  benchmark: [cache_bandwidth]
  working_set_bytes: [1KiB, 2KiB, 4KiB, 8KiB, 16KiB, 32KiB, 64KiB, 128KiB, 256KiB, 512KiB, 1MiB,
    2MiB, 4MiB, 8MiB, 16MiB, 32MiB, 64MiB, 128MiB, 256MiB, 512MiB, 1GiB]
