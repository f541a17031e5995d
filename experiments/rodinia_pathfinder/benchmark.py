"""The cheapest paths down a table, one row per launch: in effect the rate of queued launches."""

import numpy as np

from experiments import Benchmark, Host, Point
from experiments.shared.parameters import MAX_COUNT, count, threads
from experiments.shared.shapes import cover

HIGHEST_COST = 9


def run(host: Host, p: Point) -> float:
    table = (p.rows, p.cols)
    costs = host.generate(
        table, np.int32, lambda: host.rng.integers(HIGHEST_COST + 1, size=table, dtype=np.int32)
    )
    device_costs = host.upload(costs)
    paths = [host.zeros(p.cols, np.int32) for _ in range(2)]
    shape = cover(p.cols, p.block_size)

    def extend(done: int) -> None:
        before, after = paths[done % 2], paths[1 - done % 2]
        host.kernel("extend_paths", *shape, device_costs, before, after, p.cols, done + 1)()

    def one_pass() -> float:
        host.upload(costs[0], into=paths[0])
        return host.time(lambda: host.gpu.repeat(p.rows - 1, extend))

    time_ms = host.measure(one_pass)
    host.expect("paths", paths[(p.rows - 1) % 2], lambda: reference(costs))
    return time_ms


def reference(costs: np.ndarray) -> np.ndarray:
    padded = np.pad(costs[0], 1, constant_values=np.iinfo(np.int32).max)
    left, above, right = padded[:-2], padded[1:-1], padded[2:]
    for row in costs[1:]:
        above[:] = row + np.minimum(np.minimum(left, above), right)
    return above


BENCHMARK = Benchmark(
    run,
    parameters={
        "cols": count(1000, "columns of the table"),
        "block_size": threads(),
        "rows": count(100_000, "rows of the table", low=2, high=MAX_COUNT // HIGHEST_COST),
    },
    can_sample=True,
    work=lambda p: p.rows * (p.cols + 1000),
    footprint=lambda p: 4 * (p.rows + 2) * p.cols,
    small={"cols": 300, "rows": 8},
    busy={"cols": 100_000, "rows": 40},
)
