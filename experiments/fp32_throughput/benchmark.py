"""Four independent chains of FP32 fused multiply-adds in every thread."""

from functools import partial

import numpy as np

from experiments.shared.throughput import float_total, throughput_benchmark

reference = partial(float_total, np.float32, 1e-7)

# Most measured rows time the first launch of a process.
BENCHMARK = throughput_benchmark("fp32_chains", "fmas_per_thread", np.float32, reference, warmups=0)
