# @package _global_
# Steps of a seven-point stencil between two cubes, in one window that ends with a host wait.
gpu: mi300x
grid:
  benchmark: [parboil_stencil]
  grid_dim: [16, 24, 32, 40, 48, 56, 64, 72, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384, 448,
    512]
