"""Steps of a five-point average between two arrays, queued in one window."""

import numpy as np

from experiments import Benchmark, Host, Point
from experiments.shared.parameters import count, edge
from experiments.shared.shapes import cover, interior


def run(host: Host, p: Point) -> float:
    start = host.generate(
        (p.n, p.n), np.float32, lambda: np.pad(host.uniform((p.n - 2, p.n - 2), 0, 10), 1)
    )
    first, second = grids = host.zeros(start.shape), host.zeros(start.shape)
    shape = cover(p.n - 2, 16, 2)
    steps = host.in_turn(
        p.tsteps,
        host.kernel("average", *shape, first, second, p.n),
        host.kernel("average", *shape, second, first, p.n),
    )

    def one_pass() -> float:
        host.upload(start, into=first)
        host.gpu.memset(second, 0)
        return host.time(steps)

    time_ms = host.measure(one_pass)
    host.expect("grid", grids[p.tsteps % 2], lambda: reference(start, p.tsteps))
    return time_ms


def reference(start: np.ndarray, steps: int) -> np.ndarray:
    """The same FP32 operations in the same order, so the result is exact."""
    grid = start.copy()
    for _ in range(steps):
        total = grid[:-2, 1:-1] + grid[2:, 1:-1] + grid[1:-1, :-2] + grid[1:-1, 2:] + interior(grid)
        interior(grid)[...] = 0.2 * total
    return grid


BENCHMARK = Benchmark(
    run,
    parameters={"n": edge(512, "edge of the grid", 2, low=3), "tsteps": count(50, "time steps")},
    can_sample=True,
    work=lambda p: p.tsteps * (p.n**2 + 1000),
    footprint=lambda p: 8 * p.n**2,
    small={"n": 37, "tsteps": 3},
    busy={"n": 1024, "tsteps": 3},
)
