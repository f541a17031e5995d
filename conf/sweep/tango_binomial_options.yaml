# @package _global_
# American puts on binomial trees in LDS, with a full powf at every node.
gpu: mi300x
grid:
  benchmark: [tango_binomial_options]
  options: [16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512, 768, 1024, 1536, 2048, 3072, 4096,
    6144, 8192, 12288, 16384, 24576, 32768, 49152, 65536, 98304, 131072, 196608, 262144, 393216,
    524288, 786432, 1048576]
