# @package _global_
# One training step of a network with one hidden layer; the mean of six kernels.
gpu: mi300x
grid:
  benchmark: [rodinia_backprop]
  input: [1024, 1536, 2048, 3072, 4096, 6144, 8192, 12288, 16384, 24576, 32768, 49152, 65536, 98304,
    131072, 196608, 262144, 393216, 524288, 786432, 1048576, 1572864]
