"""Dependent, conflict-free LDS reads and writes: in effect the latency of LDS."""

import numpy as np

from experiments import Benchmark, Host, Point, blocks
from experiments.shared.parameters import block_count, count, threads

ELEMENTS = 12288


def run(host: Host, p: Point) -> float:
    sums = host.zeros(p.num_blocks)
    launch = host.kernel("running_sums", p.num_blocks, p.block_size, sums, p.inner_iters)
    time_ms = host.measure(lambda: host.time(launch))
    host.expect("sums", sums, lambda: np.full(p.num_blocks, reference(p)))
    return time_ms


def reference(p: Point) -> np.float32:
    """Thread 0's sum. It grows so fast that a few dozen iterations make it infinite."""
    values = np.ones(blocks(ELEMENTS, p.block_size), np.float32)
    total = np.float32(0)
    with np.errstate(over="ignore"):
        for _ in range(p.inner_iters):
            values[0] += total
            values = np.cumsum(values)
            total = values[-1]
            if np.isinf(total):
                break
    return total


BENCHMARK = Benchmark(
    run,
    parameters={
        "inner_iters": count(1024, "passes over the 48 KiB array"),
        "block_size": threads(),
        "num_blocks": block_count(1),
    },
    can_sample=True,
    work=lambda p: 10 * p.num_blocks * (p.inner_iters + 1) * ELEMENTS / min(p.block_size, 64),
    footprint=lambda p: 4 * p.num_blocks,
    small={"inner_iters": 5, "block_size": 200, "num_blocks": 2},
    busy={"inner_iters": 4, "num_blocks": 304},
)
