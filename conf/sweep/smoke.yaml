# @package _global_
# A few measured points of two benchmarks, with an accuracy gate for CI.
grid:
  benchmark: [fp32_throughput, cache_latency]
  num_blocks: [1, 32]
  threads_per_block: [256]
  fmas_per_thread: [4096, 65536]
  warmup_launches: [0]
  array_bytes: [4KiB, 256KiB]
gate:
  mean_error: 0.15
