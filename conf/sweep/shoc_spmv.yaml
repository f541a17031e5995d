# @package _global_
# A sparse matrix times a vector, where each lane walks a cache line of its own.
gpu: mi300x
grid:
  benchmark: [shoc_spmv]
  num_rows: [1024, 1536, 2048, 3072, 4096, 6144, 8192, 12288, 16384, 24576, 32768, 49152, 65536,
    98304, 131072, 196608, 262144, 393216, 524288, 786432, 1048576, 1572864, 2097152, 3145728,
    4194304, 6291456, 8388608]
