"""D <- alpha A B + beta D, then E <- alpha C D + beta E; the mean of the two products."""

import numpy as np

from experiments import Host, Parameter, Point
from experiments.shared.matrix_product import ALPHA, BETA, gemm, product, product_benchmark
from experiments.shared.rounding import rounding_bound


def run(host: Host, p: Point) -> float:
    a, b, c, d, e = (host.uniform((p.size, p.size), 0, 10) for _ in range(5))
    device_a, device_b, device_c, device_d, device_e = map(host.upload, (a, b, c, d, e))
    first = gemm(host, device_a, device_b, device_d, p.alpha, p.beta)
    second = gemm(host, device_c, device_d, device_e, p.alpha, p.beta)

    def one_pass() -> float:
        host.upload(d, into=device_d)
        host.upload(e, into=device_e)
        return host.mean_time(first, second)

    def reference(alpha: float, beta: float) -> np.ndarray:
        return alpha * product(c, alpha * product(a, b) + beta * d) + beta * e

    time_ms = host.measure(one_pass)
    if host.can_verify:
        # Terms of opposite sign cancel, so the error follows their magnitudes and not the result.
        error = rounding_bound(2 * p.size) * reference(abs(p.alpha), abs(p.beta))
        host.expect("E", device_e, reference(p.alpha, p.beta), atol=error)
    return time_ms


BENCHMARK = product_benchmark(
    run,
    matrices=5,
    launches=2,
    alpha=Parameter(ALPHA, "factor of each product", -1e6, 1e6),
    beta=Parameter(BETA, "factor of the matrix that is added", -1e6, 1e6),
)
