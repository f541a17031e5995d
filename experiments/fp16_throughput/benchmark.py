"""Four independent chains of multiply-adds on FP16 pairs in every thread."""

import numpy as np

from experiments.shared.throughput import float_total, throughput_benchmark


def reference(trips: int) -> np.ndarray:
    total = float_total(np.float16, 1e-7, trips)
    return np.array([total, total]).view(np.uint32)  # the pair as one word


BENCHMARK = throughput_benchmark("fp16_chains", "fmas_per_thread", np.uint32, reference)
