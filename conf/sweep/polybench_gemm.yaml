# @package _global_
# C <- 1.5 A B + 1.2 C through LDS tiles, with C carried from pass to pass.
gpu: mi300x
grid:
  benchmark: [polybench_gemm]
  size: [64, 128, 192, 256, 384, 512, 640, 768, 896, 1024, 1280, 1536, 1792, 2048, 2560, 3072, 3584,
    4096, 5120, 6144, 7168, 8192]
