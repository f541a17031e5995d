# Every value that conf/gpu/mi325x.yaml marks "fitted", from where it stands. It needs the times of
# kernels that make the clock sag, such as aiter's (docs/aiter.md): add ground_truth=FILE
gpu: mi325x
hold_out: []
max_points: 32
parameters:
  - power_headroom
