# AMD Instinct MI355X. No measurement backs its timing: latencies and launch costs are the
# MI300X's. "paper" is AMD's CDNA 4 white paper.
version: 2
base: mi300x
name: mi355x
arch: gfx950
calibrated: false

clock_mhz: 2400  # paper
cus_per_xcd: 32  # paper
transcendental_cycles: 8  # paper
lds_bytes: 163840  # paper
lds_granule_bytes: 1280  # LLVM
lds_banks: 64  # paper
l2_keeps_written_lines: 1  # paper
hbm_bytes: 309237645312  # paper

# "scaled" is the MI300X's fitted figure, with the ratio of peak HBM bandwidths (8.0 / 5.3).
fabric_read_gbps: 1090  # scaled
fabric_write_gbps: 1030  # scaled
snoop_ns: 8.6  # scaled
infinity_cache_gbps: 8450  # scaled
infinity_cache_turn_ns: 0.86  # scaled
hbm_gbps: 6400  # scaled
