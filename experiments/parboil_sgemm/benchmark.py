"""C <- 1.5 A B + 1.2 C through LDS tiles, straight after an upload of C."""

from experiments import Host, Point
from experiments.shared.matrix_product import ALPHA, BETA, gemm, product, product_benchmark
from experiments.shared.rounding import rounding_bound
from experiments.shared.shapes import ramp


def run(host: Host, p: Point) -> float:
    a, b, c = (ramp(host, (p.size, p.size), period) for period in (1000, 1000, 100))
    device_a, device_b, device_c = map(host.upload, (a, b, c))
    launch = gemm(host, device_a, device_b, device_c)

    def one_pass() -> float:
        host.upload(c, into=device_c)
        return host.time(launch)

    time_ms = host.measure(one_pass)
    host.expect("C", device_c, lambda: ALPHA * product(a, b) + BETA * c, rounding_bound(p.size))
    return time_ms


BENCHMARK = product_benchmark(run, matrices=3)
