"""A u, then transpose(A) v, for a square A; the mean of the two kernels."""

from experiments import Host, Point
from experiments.shared.matrix_vector import matrix_vector_benchmark, run_independent


def run(host: Host, p: Point) -> float:
    return run_independent(host, p, p.n, p.n, rows_first=True)


BENCHMARK = matrix_vector_benchmark(run, rows="n", columns="n")
