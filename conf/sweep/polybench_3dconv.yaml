# @package _global_
# A convolution of a cube with a filter whose size is known only at run time.
gpu: mi300x
grid:
  benchmark: [polybench_3dconv]
  size: [16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160, 176, 192, 224, 256, 288, 320, 352,
    384, 416, 448, 480, 512]
