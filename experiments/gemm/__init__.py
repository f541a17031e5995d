"""D = alpha A B + beta C: generating, validating and timing GEMM kernels."""
