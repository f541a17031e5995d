# @package _global_
# Speckle-reducing diffusion of an image; half the total of two kernels' windows.
gpu: mi300x
grid:
  benchmark: [rodinia_srad]
  image_size: [64, 128, 192, 256, 384, 512, 640, 768, 1024, 1280, 1536, 2048, 2560, 3072, 3584,
    4096, 5120, 6144, 7168, 8192]
