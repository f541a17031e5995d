"""Kernels, parameters and host code that several benchmarks use."""
