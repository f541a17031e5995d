"""The STREAM triad: a = b + 1.75 c."""

from experiments import Benchmark, Host, Point
from experiments.shared.parameters import count, threads
from experiments.shared.shapes import cover, ramp

SCALAR = 1.75


def run(host: Host, p: Point) -> float:
    n = p.array_size
    a, b, c = host.zeros(n), ramp(host, n, 1000), ramp(host, n, 777)
    buffers = a, host.upload(b), host.upload(c)
    triad = host.kernel("triad", *cover(n, p.block_size), *buffers, SCALAR, n)
    time_ms = host.measure(lambda: host.time(triad))
    host.expect("a", a, lambda: b + SCALAR * c, rtol=1e-6)
    return time_ms


BENCHMARK = Benchmark(
    run,
    parameters={"array_size": count(2**20, "elements in each array"), "block_size": threads()},
    can_sample=True,
    work=lambda p: 0.4 * p.array_size,
    footprint=lambda p: 12 * p.array_size,
    small={"array_size": 1000},
    busy={"array_size": 2**23},
)
