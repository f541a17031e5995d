# @package _global_
# Tune bf16 GEMMs, from skinny to square, into a solution library.
gpu: mi300x
tune: true
allow_invalid: true

cases:
  - {M: 4096, N: 16, K: 4096}
  - {M: 32, N: 4096, K: 2048}
  - {M: 128, N: 128, K: 8192}
  - {M: 2048, N: 256, K: 1024}
  - {M: 512, N: 512, K: 512}
  - {M: 1024, N: 1024, K: 1024}
  - {M: 1536, N: 1536, K: 1536}

grid:
  benchmark: gemm
  type_A: bf16
  type_B: bf16
  type_C: bf16
  type_D: bf16
  trans_A: T

  # Solutions. The default one is among them, as the baseline of the report.
  wgts: [32x32x128, 64x64x64, 64x64x128, 128x128x64]
  wgs: [128x2, 256x2]
  prefetch: [false, true]
  ldsBankSwizzle: [None, Swizzle]
  streamK: [None, Standard]

  # Only the winners are validated. Each solution is timed once, at the clock that it would hold.
  noCheck: true
  settled: true
