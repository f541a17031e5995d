"""Four independent chains of FP64 fused multiply-adds in every thread."""

from functools import partial

import numpy as np

from experiments.shared.throughput import float_total, throughput_benchmark

reference = partial(float_total, np.float64, 1e-10)

BENCHMARK = throughput_benchmark("fp64_chains", "fmas_per_thread", np.float64, reference)
