# For functional runs only. The values below just bound a launch; they describe no real chip.
version: 2
base: mi300x
name: gfx1251
arch: gfx1251
calibrated: false

vgprs_per_simd: 4096
sgprs_per_simd: 4096
lds_bytes: 327680  # LLVM
