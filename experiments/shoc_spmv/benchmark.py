"""A sparse matrix times a vector, with random columns and one thread per row."""

import numpy as np

from experiments import Benchmark, Host, Point
from experiments.shared.parameters import count, require_indexable
from experiments.shared.shapes import cover


def run(host: Host, p: Point) -> float:
    rows, shape = p.num_rows, (p.num_rows, p.nnz_per_row)
    starts = np.arange(rows + 1, dtype=np.int32) * p.nnz_per_row
    columns = host.rng.integers(rows, size=shape, dtype=np.int32)
    values, x, y = host.uniform(shape), host.uniform(rows), host.zeros(rows)
    inputs = map(host.upload, (starts, columns, values, x))
    multiply = host.kernel("multiply", *cover(rows, 256), *inputs, y, rows)
    time_ms = host.measure(lambda: host.time(multiply))
    tolerance = p.nnz_per_row * 2.0**-23
    host.expect("y", y, lambda: (values * x[columns]).sum(1, np.float64), tolerance)
    return time_ms


BENCHMARK = Benchmark(
    run,
    parameters={
        "num_rows": count(65536, "rows and columns"),
        "nnz_per_row": count(32, "entries in each row"),
    },
    can_sample=True,
    check=lambda p: require_indexable(p.num_rows * p.nnz_per_row, "the number of entries"),
    work=lambda p: 3 * p.num_rows * p.nnz_per_row,
    footprint=lambda p: p.num_rows * (8 * p.nnz_per_row + 12),
    steering_bytes=lambda p: 8 * p.num_rows * p.nnz_per_row,  # the host keeps its columns too
    small={"num_rows": 300, "nnz_per_row": 5},
    busy={"num_rows": 65536},
)
