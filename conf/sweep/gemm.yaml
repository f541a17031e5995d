# @package _global_
# Tune bf16 GEMMs, from skinny to square, into a solution library.
gpu: mi300x
tune: true
allow_invalid: true

cases:
  - {M: 4096, N: 16, K: 1024}
  - {M: 32, N: 2048, K: 1024}
  - {M: 128, N: 128, K: 4096}
  - {M: 2048, N: 256, K: 512}
  - {M: 512, N: 512, K: 512}
  - {M: 2048, N: 2048, K: 2048}

grid:
  benchmark: gemm
  type_A: bf16
  type_B: bf16
  type_C: bf16
  type_D: bf16
  trans_A: T

  # Solutions. The default one is among them, as the baseline of the report.
  wgts: [32x16x128, 32x32x128, 64x64x64, 128x128x64]
  wgs: [128x1, 128x2]
  prefetch: [false, true]
  ldsBankSwizzle: [None, Swizzle]
  streamK: [None, Standard]

  # Only the winners are validated. The simulator has no noise, so one timed launch is enough.
  noCheck: true
  num_warmup: 0
  num_outer: 1
  num_inner: 1
