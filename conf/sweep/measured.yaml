# @package _global_
# Every row of the ground truth: by default, all shipped measurements of the GPU.
measured_rows: true
