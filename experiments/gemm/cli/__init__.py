"""The GEMM client's command line."""
