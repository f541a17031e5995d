"""The correlation matrix of a table's columns; the mean of four kernels."""

import numpy as np

from experiments import Benchmark, Host, Point
from experiments.shared.matrix_product import TILE, tiled_work
from experiments.shared.parameters import edge
from experiments.shared.rounding import rounding_bound
from experiments.shared.shapes import cover

BLOCK = 256


def run(host: Host, p: Point) -> float:
    n = p.size
    table = host.uniform((n, n), 0, 10)
    data, correlations = host.zeros((n, n)), host.zeros((n, n))
    means, deviations = host.zeros(n), host.zeros(n)
    launches = [
        host.kernel("column_means", *cover(n, BLOCK), data, means, n),
        host.kernel("column_deviations", *cover(n, BLOCK), data, means, deviations, n),
        host.kernel("standardise", *cover(n * n, BLOCK), data, means, deviations, n),
        host.kernel("correlate", *cover(n, TILE, 2), data, correlations, n),
    ]

    def one_pass() -> float:
        host.upload(table, into=data)
        return host.mean_time(*launches)

    time_ms = host.measure(one_pass)
    tolerance = rounding_bound(n)
    host.expect("means", means, lambda: table.mean(axis=0, dtype=np.float64), tolerance)
    host.expect(
        "correlations", correlations, lambda: np.corrcoef(table, rowvar=False), atol=tolerance
    )
    return time_ms


BENCHMARK = Benchmark(
    run,
    parameters={"size": edge(512, "rows and columns of the table", 2, low=2)},
    can_sample=True,
    work=lambda p: tiled_work(p.size) + 2 * p.size**2,
    footprint=lambda p: 8 * p.size**2,
    small={"size": 40},
    busy={"size": 320},
)
