"""A stream through memory with a chosen amount of arithmetic per byte."""

import numpy as np

from experiments import Benchmark, Host, Point
from experiments.kit.host import ALL_PASSES
from experiments.shared.parameters import count, threads
from experiments.shared.rounding import small_fma
from experiments.shared.shapes import cover

PERIOD = (1 + np.arange(1024) / 1000).astype(np.float32)


def run(host: Host, p: Point) -> float:
    elements, fmas = p.buffer_size_mb * 2**18, 4 * p.flops_per_byte
    data = host.upload(host.generate(elements, np.float32, lambda: np.resize(PERIOD, elements)))
    mix = host.kernel("mix", *cover(elements, p.threads_per_block), data, elements, fmas)
    time_ms = host.measure(lambda: host.time(mix))
    host.expect("data", data, lambda: np.resize(reference(ALL_PASSES * fmas), elements))
    return time_ms


def reference(fmas: int) -> np.ndarray:
    values = PERIOD
    for _ in range(fmas):
        values = small_fma(values, 1e-7)
    return values


BENCHMARK = Benchmark(
    run,
    parameters={
        "buffer_size_mb": count(16, "size of the buffer in MiB", high=8191),
        "flops_per_byte": count(4, "FMAs per byte of the buffer", high=2**16),
        "threads_per_block": threads(),
    },
    can_sample=True,
    work=lambda p: p.buffer_size_mb * 2**12 * (25 + 16 * p.flops_per_byte),
    footprint=lambda p: p.buffer_size_mb * 2**20,
    small={"buffer_size_mb": 1, "flops_per_byte": 1, "threads_per_block": 1000},
    busy={"buffer_size_mb": 8},
)
