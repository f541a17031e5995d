# AMD Instinct MI355X. "paper" is AMD's CDNA 4 white paper, and "mt4g" that tool's published run on
# an MI350P. "fitted" is to the times of aiter's fp4 and bf16 GEMM kernels (docs/aiter.md). No
# measurement of other work backs it: the rest of its compute die, and the host, are the MI300X's.
version: 2
base: mi300x
name: mi355x
arch: gfx950
calibrated: true

clock_mhz: 2400  # paper
cus_per_xcd: 32  # paper
transcendental_cycles: 8  # paper
lds_bytes: 163840  # paper
lds_granule_bytes: 1280  # LLVM
lds_banks: 64  # paper
l1_hashes_banks: 1  # inferred: aiter's kernels are no slower on rows that are 4 KiB apart
l2_keeps_written_lines: 1  # paper
l2_partial_write_cycles: 0.33  # fitted
l2_miss_ns: 85  # mt4g
hbm_bytes: 309237645312  # paper
hbm_refresh_ns: 400  # fitted
hbm_row_bytes: 1024  # JEDEC
hbm_row_miss_bytes: 64  # fitted
hbm_crowding_ns: 180  # fitted
infinity_cache_miss_ns: 99  # mt4g
infinity_cache_gbps: 9800  # fitted
fabric_read_gbps: 950  # fitted

# "scaled" is the MI300X's fitted figure, with the ratio of peak HBM bandwidths (8.0 / 5.3).
fabric_write_gbps: 1030  # scaled
snoop_ns: 8.6  # scaled
infinity_cache_turn_ns: 0.86  # scaled
hbm_gbps: 6400  # scaled

profiled_launch_us: 1.5  # fitted

power_matrix: 0.87  # fitted
power_f8f6f4: 0.33  # fitted
power_headroom: 0.465  # fitted
power_response_ms: 0.05  # fitted
