# @package _global_
# Some of aiter's GEMM kernels on square problems. Give its folder with grid.aiter=PATH.
gpu: mi355x
grid:
  benchmark: [aiter_gemm]
  kernel:
    - bf16gemm_bf16_tn_256x256
    - f4gemm_bf16_per1x32Fp4_BpreShuffle_256x256
    - fp8gemm_bf16_blockscale_BpreShuffle_128x128
    - I8gemm_bf16_perTokenI8_BpreShuffle_128x128
cases:
  - {M: 1024, N: 1024, K: 1024}
  - {M: 4096, N: 4096, K: 4096}
  - {M: 8192, N: 8192, K: 8192}
