# @package _global_
# Steps of heat flow in a cube, queued in one window.
gpu: mi300x
grid:
  benchmark: [rodinia_hotspot3d]
  grid_size: [16, 32, 64, 96, 128, 192, 256, 384, 512]
