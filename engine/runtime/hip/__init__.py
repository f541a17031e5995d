"""The HIP runtime, which serves whole programs that run in processes of their own."""
