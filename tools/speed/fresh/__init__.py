"""Ten everyday kernels that the engine was not tuned for."""
