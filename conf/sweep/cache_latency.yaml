# @package _global_
# A pointer chase through arrays of 19 sizes, as it was measured on MI300A.
gpu: mi300a
grid:
  benchmark: [cache_latency]
  array_bytes: [4KiB, 8KiB, 16KiB, 32KiB, 64KiB, 128KiB, 256KiB, 512KiB, 1MiB, 2MiB, 4MiB, 8MiB,
    16MiB, 32MiB, 64MiB, 128MiB, 256MiB, 512MiB, 1GiB]
