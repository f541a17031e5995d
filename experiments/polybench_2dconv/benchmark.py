"""A 3 x 3 convolution of a square array."""

import numpy as np

from experiments import Benchmark, Host, Point
from experiments.shared.parameters import edge
from experiments.shared.rounding import rounding_bound
from experiments.shared.shapes import cover, interior, weighted_neighbours

WEIGHTS = np.array([[0.8, 0.2, 0.3], [0.2, 0.7, 0.4], [0.1, 0.2, 0.5]])


def run(host: Host, p: Point) -> float:
    a = host.uniform((p.size, p.size), 0, 10)
    b = host.zeros(a.shape)
    convolve = host.kernel("convolve", *cover(p.size, 16, 2), host.upload(a), b, p.size)
    time_ms = host.measure(lambda: host.time(convolve))
    host.expect("B", b, lambda: reference(a), rounding_bound(WEIGHTS.size))
    return time_ms


def reference(a: np.ndarray) -> np.ndarray:
    return np.pad(interior(weighted_neighbours(a, WEIGHTS)), 1)


BENCHMARK = Benchmark(
    run,
    parameters={"size": edge(1024, "edge of the array", 2, low=3)},
    can_sample=True,
    work=lambda p: p.size**2,
    footprint=lambda p: 8 * p.size**2,
    small={"size": 50},
    busy={"size": 1536},
)
