"""y = transpose(A) (A x); the mean of the row kernel and the column kernel."""

from experiments import Host, Point
from experiments.shared.matrix_product import product
from experiments.shared.matrix_vector import column_products, matrix_vector_benchmark, row_products
from experiments.shared.rounding import rounding_bound


def run(host: Host, p: Point) -> float:
    a, x = host.uniform((p.nx, p.ny), 0, 10), host.uniform(p.ny, 0, 10)
    device_a, ax, y = host.upload(a), host.zeros(p.nx), host.zeros(p.ny)
    by_rows = row_products(host, p, device_a, host.upload(x), ax)
    by_columns = column_products(host, p, device_a, ax, y)
    time_ms = host.measure(lambda: host.mean_time(by_rows, by_columns))
    host.expect("Ax", ax, lambda: product(a, x), rounding_bound(p.ny))
    host.expect("y", y, lambda: product(product(a, x), a), rounding_bound(p.nx + p.ny))
    return time_ms


BENCHMARK = matrix_vector_benchmark(run, rows="nx", columns="ny")
