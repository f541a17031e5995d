"""Running Triton's kernels, and PyTorch programs that use them, in the program's own process."""
