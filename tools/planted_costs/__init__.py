"""Kernels with one cost planted in each, against which the profiler's advice is judged."""
