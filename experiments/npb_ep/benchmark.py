"""Gaussian samples counted into ten bins: in effect atomics on a few adjacent addresses."""

import numpy as np

from experiments import Benchmark, Host, Point
from experiments.shared.parameters import count, threads
from experiments.shared.shapes import cover

BINS = 10
CHUNK = 2**16  # samples that the reference holds at a time


def run(host: Host, p: Point) -> float:
    counts = host.zeros(BINS, np.uint64)
    sample = host.kernel("sample", *cover(p.size, p.block_size), counts, p.size)
    time_ms = host.measure(lambda: host.time(lambda: host.gpu.memset(counts, 0), sample))
    if host.can_verify:
        expected, doubtful = reference(p.size)
        host.expect("counts", counts, expected, atol=doubtful)
    return time_ms


def reference(samples: int) -> tuple[np.ndarray, np.ndarray]:
    """Each bin's count, and the samples so near its edges that rounding decides their side."""
    counts, doubtful = np.zeros((2, BINS), np.int64)
    for first in range(0, samples, CHUNK):
        state = 1 + np.arange(first, min(first + CHUNK, samples), dtype=np.uint32)
        for _ in range(3):
            state = 1103515245 * state + 12345
        radius = np.sqrt(-2 * np.log(np.maximum(state / 2**32, 1e-10)))
        counts += np.bincount(radius.astype(int), minlength=BINS)
        either_side = np.outer((1 - 1e-6, 1 + 1e-6), radius).astype(int)
        near_edge = either_side[0] != either_side[1]
        doubtful += np.bincount(either_side[:, near_edge].ravel(), minlength=BINS)
    return counts, doubtful


BENCHMARK = Benchmark(
    run,
    parameters={"size": count(2**16, "samples"), "block_size": threads()},
    can_sample=True,
    work=lambda p: 3 * p.size,
    footprint=lambda p: 8 * BINS,
    small={"size": 1000},
    busy={"size": 2**20},
)
