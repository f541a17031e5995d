# AMD Instinct MI325X: the MI300X's dies, with HBM3E and 1,000 W in place of 750.
# "fitted" is to AMD's sustained clocks in f16 and bf16 GEMMs (docs/aiter.md).
version: 2
base: mi300x
name: mi325x
calibrated: true

hbm_bytes: 274877906944  # ROCm's table of GPUs
hbm_gbps: 4800  # the MI300X's fitted figure, with the ratio of peak bandwidths (6.0 / 5.3)
hbm_refresh_ns: 400  # fitted on the MI355X, which has the same kind of memory
hbm_row_bytes: 1024  # JEDEC
hbm_row_miss_bytes: 64  # fitted on the MI355X
hbm_crowding_ns: 180  # fitted on the MI355X

profiled_launch_us: 1.5  # fitted on the MI355X

power_headroom: 0.33  # fitted
