"""result = 2 x + y, with a chosen number of elements per thread."""

from experiments import Benchmark, Host, Parameter, Point, blocks


def run(host: Host, p: Point) -> float:
    x, y = host.uniform(p.n), host.uniform(p.n)
    result = host.zeros(p.n)
    grid = blocks(p.n, 256 * p.per_thread)
    saxpy = host.kernel("saxpy", grid, 256, result, 2.0, host.upload(x), host.upload(y), p.n)
    time_ms = host.measure(lambda: host.time(saxpy))
    host.expect("result", result, lambda: 2 * x + y, rtol=1e-6)
    return time_ms


BENCHMARK = Benchmark(
    run,
    parameters={
        "n": Parameter(100_000, "elements", low=1, high=2**30),
        "per_thread": Parameter(1, "elements per thread", low=1),
    },
)
