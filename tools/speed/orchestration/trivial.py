"""A point that simulates nothing. It spins for `spins` steps, by default none."""

from experiments import Benchmark, Host, Parameter, Point


def run(host: Host, p: Point) -> float:
    for _ in range(p.spins):
        pass
    return p.x + 1.0


BENCHMARK = Benchmark(run, parameters={"x": Parameter(0), "spins": Parameter(0)})
