"""A square matrix transposed directly, and through padded tiles in LDS."""

from functools import partial

from experiments import Benchmark, Host, Parameter, Point, blocks
from experiments.shared.parameters import edge
from experiments.shared.shapes import ramp


def run(host: Host, p: Point) -> float:
    n, times = p.size, []
    matrix = ramp(host, (n, n), 1000)
    source, result = host.upload(matrix), host.zeros((n, n))
    for name in ("plain", "tiled"):
        launch = host.kernel(name, (blocks(n, p.tile_dim),) * 2, (32, 8), source, result, n, n)
        host.gpu.memset(result, 0)
        times.append(host.measure(partial(host.time, launch)))
        host.expect(name, result, matrix.T)
    return sum(times) / len(times)


BENCHMARK = Benchmark(
    run,
    parameters={
        "size": edge(1024, "edge of the matrix", 2),
        "block_size": Parameter(256, "threads per block", choices=[256]),
        "tile_dim": Parameter(32, "edge of a tile", choices=[32]),
    },
    can_sample=True,
    work=lambda p: 4 * p.size**2,
    footprint=lambda p: 8 * p.size**2,
    small={"size": 45},
    busy={"size": 1024},
)
