"""The host program of the four arithmetic throughput benchmarks."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from experiments import Benchmark, Host, Point, blocks
from experiments.kit.host import WARMUP_PASSES
from experiments.shared.parameters import block_count, count, threads
from experiments.shared.rounding import iterate, small_fma

ACCUMULATORS = 4


def throughput_benchmark(
    kernel: str,
    operations: str,
    dtype: DTypeLike,
    reference: Callable[[int], ArrayLike],
    warmups: int = WARMUP_PASSES,
) -> Benchmark:
    """`operations` names the per-thread count; `reference` gives the output after so many trips."""

    def trips(p: Point) -> int:
        return getattr(p, operations) // ACCUMULATORS

    def run(host: Host, p: Point) -> float:
        total = host.zeros(1, dtype)
        launch = host.kernel(
            kernel, p.num_blocks, p.threads_per_block, total, getattr(p, operations)
        )
        time_ms = host.measure(lambda: host.time(launch), p.warmup_launches)
        # Only doubles lack a wider type in which the reference could round exactly once.
        rtol = 1e-12 if dtype is np.float64 else 0
        host.expect("total", total, lambda: reference(trips(p)), rtol)
        return time_ms

    return Benchmark(
        run,
        parameters={
            operations: count(4096, "multiply-adds per thread, four to a loop trip", ACCUMULATORS),
            "num_blocks": block_count(1),
            "threads_per_block": threads(),
            "warmup_launches": count(warmups, "untimed launches before the timed one", low=0),
        },
        kernels="../shared/throughput.hip",
        can_sample=True,
        work=lambda p: p.num_blocks * blocks(p.threads_per_block, 64) * (20 + 6 * trips(p)),
        small={operations: 256, "num_blocks": 2, "threads_per_block": 96},
        busy={operations: 256, "num_blocks": 2048, "warmup_launches": 5},
    )


def float_total(dtype: type[np.floating], increment: float, trips: int) -> np.floating:
    """Thread 0's sum after `trips` rounds of x <- fma(x, 1 + increment, increment)."""
    fma = partial(small_fma, increment=increment)
    a, b, c, d = (iterate(fma, dtype(start), trips) for start in (1.0, 1.1, 1.2, 1.3))
    return a + b + c + d
