# @package _global_
# The cost of a launch, and the rate at which workgroups start.
gpu: mi300x
grid:
  benchmark: [empty_kernel]
  num_blocks: [1, 8, 64, 512, 4096, 32768, 100000, 262144, 500000, 1000000, 2097152]
