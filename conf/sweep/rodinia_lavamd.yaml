# @package _global_
# Pairwise forces between particles in neighbouring boxes of a cube.
gpu: mi300x
grid:
  benchmark: [rodinia_lavamd]
  num_boxes: [2, 4, 6, 8, 12, 16, 24, 32]
