"""s = transpose(A) r, then q = A p; the mean of the two kernels."""

from experiments import Host, Point
from experiments.shared.matrix_vector import matrix_vector_benchmark, run_independent


def run(host: Host, p: Point) -> float:
    return run_independent(host, p, p.m, p.n, rows_first=False)


BENCHMARK = matrix_vector_benchmark(run, rows="m", columns="n")
