"""C <- 1.5 A B + 1.2 C through LDS tiles, with C carried from pass to pass."""

import numpy as np

from experiments import Host, Point
from experiments.kit.host import ALL_PASSES
from experiments.shared.matrix_product import ALPHA, BETA, gemm, product, product_benchmark
from experiments.shared.rounding import rounding_bound


def run(host: Host, p: Point) -> float:
    a, b, c = (host.uniform((p.size, p.size), 0, 10) for _ in range(3))
    device_a, device_b, device_c = map(host.upload, (a, b, c))
    launch = gemm(host, device_a, device_b, device_c)
    time_ms = host.measure(lambda: host.time(launch))
    host.expect("C", device_c, lambda: reference(a, b, c), rounding_bound(p.size))
    return time_ms


def reference(a: np.ndarray, b: np.ndarray, c: np.ndarray) -> np.ndarray:
    addend = ALPHA * product(a, b)
    for _ in range(ALL_PASSES):
        c = addend + BETA * c
    return c


BENCHMARK = product_benchmark(run, matrices=3)
