# The MI300A's first launch and its clock under load. The rest of its file is the MI300X's, or is
# read off one cache table.
gpu: mi300a
grid.benchmark: [fp32_throughput]
parameters: [first_launch_us, power_valu, power_headroom]
# The start, so that the fit does not depend on its own result.
gpu.first_launch_us: 510
gpu.power_valu: 0.15
gpu.power_headroom: 0.055
hold_out: []
max_points: null
trials: 9
