"""What the benchmarks built on matrix-vector products share."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from experiments import Benchmark, Host, Point
from experiments.kit.host import Step
from experiments.shared.matrix_product import product
from experiments.shared.parameters import count, require_indexable, threads
from experiments.shared.rounding import rounding_bound
from experiments.shared.shapes import cover

if TYPE_CHECKING:
    from engine import Buffer


def row_products(host: Host, p: Point, a: Buffer, x: Buffer, result: Buffer) -> Step:
    """The launch of result <- A x."""
    return host.kernel("row_products", *cover(a.shape[0], p.block_size), a, x, result, *a.shape)


def column_products(host: Host, p: Point, a: Buffer, x: Buffer, result: Buffer) -> Step:
    """The launch of result <- x A."""
    return host.kernel("column_products", *cover(a.shape[1], p.block_size), a, x, result, *a.shape)


def run_independent(host: Host, p: Point, rows: int, columns: int, rows_first: bool) -> float:
    """Multiply one matrix by a vector from each side, and return the mean of the two times."""
    a = host.uniform((rows, columns), 0, 10)
    right, left = host.uniform(columns, 0, 10), host.uniform(rows, 0, 10)
    device_a, row_sums, column_sums = host.upload(a), host.zeros(rows), host.zeros(columns)
    by_rows = row_products(host, p, device_a, host.upload(right), row_sums)
    by_columns = column_products(host, p, device_a, host.upload(left), column_sums)
    launches = (by_rows, by_columns) if rows_first else (by_columns, by_rows)
    time_ms = host.measure(lambda: host.mean_time(*launches))
    host.expect("row_sums", row_sums, lambda: product(a, right), rounding_bound(columns))
    host.expect("column_sums", column_sums, lambda: product(left, a), rounding_bound(rows))
    return time_ms


def matrix_vector_benchmark(
    run: Callable[[Host, Point], float], rows: str, columns: str
) -> Benchmark:
    """`rows` and `columns` name the matrix's two sizes; the same name makes it square."""

    def elements(p: Point) -> int:
        return getattr(p, rows) * getattr(p, columns)

    return Benchmark(
        run,
        parameters={
            rows: count(1024, "rows of the matrix"),
            "block_size": threads(),
            columns: count(4096, "order of the matrix" if rows == columns else "its columns"),
        },
        kernels="../shared/matrix_vector.hip",
        can_sample=True,
        check=lambda p: require_indexable(elements(p), f"{rows} x {columns}"),
        work=lambda p: 0.4 * elements(p),
        footprint=lambda p: 4 * elements(p),
        small={rows: 70, columns: 150, "block_size": 96},
        busy={rows: 2560, columns: 2560, "block_size": 64},
    )
