"""An exclusive prefix sum: blocks scan in LDS, then their totals are scanned and added."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from experiments import Benchmark, Host, Parameter, Point, blocks
from experiments.kit.host import Step
from experiments.shared.parameters import count

if TYPE_CHECKING:
    from engine import Buffer

REPORTED_KERNELS = 2


def run(host: Host, p: Point) -> float:
    n = p.array_size
    values = host.generate(n, np.float32, lambda: 1 + np.arange(n) % 7)
    sums = host.zeros(n)
    launches = scan(host, host.upload(values), sums, p.block_size)
    time_ms = host.measure(lambda: sum(map(host.time, launches)) / REPORTED_KERNELS)
    host.expect("sums", sums, lambda: np.cumsum(values, dtype=np.float64) - values, rtol=1e-5)
    return time_ms


def scan(host: Host, source: Buffer, sums: Buffer, threads: int) -> list[Step]:
    n = source.shape[0]
    grid = blocks(n, 2 * threads)
    totals = host.zeros(grid) if grid > 1 else None
    first = host.kernel("scan", grid, threads, source, sums, totals, n, lds_bytes=8 * threads)
    if totals is None:
        return [first]
    earlier = host.zeros(grid)
    last = host.kernel("add_totals", grid, threads, sums, earlier, n)
    return [first, *scan(host, totals, earlier, threads), last]


BENCHMARK = Benchmark(
    run,
    parameters={
        "array_size": count(2**20, "elements", high=2**30),
        "block_size": Parameter(256, "threads per block", choices=[2**n for n in range(11)]),
    },
    can_sample=True,
    work=lambda p: 3 * p.array_size,
    footprint=lambda p: 8 * p.array_size,
    small={"array_size": 1500, "block_size": 4},
    busy={"array_size": 2**20},
)
