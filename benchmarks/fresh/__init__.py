"""Ten everyday kernels that are no part of the benchmarks, the tests or any calibration."""
