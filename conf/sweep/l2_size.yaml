# @package _global_
# A design space without ground truth: pointer-chase time for L2 size against array size.
grid:
  benchmark: cache_latency
  gpu.l2_bytes: [1MiB, 2MiB, 4MiB, 8MiB]
  array_bytes: [512KiB, 1MiB, 2MiB, 4MiB, 8MiB, 16MiB]
  stride_bytes: 128
  num_accesses: 400000  # several laps of the largest array
