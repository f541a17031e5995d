# @package _global_
# D <- alpha A B + beta D, then E <- alpha C D + beta E; the mean of the two products.
gpu: mi300x
grid:
  benchmark: [polybench_2mm]
  size: [64, 96, 128, 192, 256, 384, 512, 640, 768, 896, 1024, 1152, 1280, 1536, 1792, 2048, 2304,
    2560, 2816, 3072, 3328, 3584, 3840, 4096]
