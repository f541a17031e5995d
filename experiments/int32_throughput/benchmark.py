"""Four independent chains of 32-bit integer multiply-adds in every thread."""

import numpy as np

from experiments.shared.throughput import throughput_benchmark


def reference(trips: int) -> int:
    """n rounds of x <- 3x + 1 give 3^n x + (3^n - 1) / 2."""
    power = pow(3, trips, 2**33)
    return sum(power * start + (power - 1) // 2 for start in (1, 112, 223, 334)) % 2**32


BENCHMARK = throughput_benchmark("int32_chains", "mads_per_thread", np.uint32, reference)
