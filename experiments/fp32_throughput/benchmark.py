"""Four independent chains of FP32 fused multiply-adds in every thread."""

import numpy as np

from experiments.shared.throughput import float_total, throughput_benchmark

BENCHMARK = throughput_benchmark(
    "fp32_chains", "fmas_per_thread", np.float32, lambda trips: float_total(np.float32, 1e-7, trips)
)
