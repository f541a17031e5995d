"""A convolution of a cube with a filter whose size is known only at run time."""

from experiments import Benchmark, Host, Point
from experiments.shared.parameters import block_edge, count
from experiments.shared.rounding import rounding_bound
from experiments.shared.shapes import cover, weighted_neighbours


def run(host: Host, p: Point) -> float:
    volume, weights = host.uniform((p.size,) * 3), host.uniform((p.filter_size,) * 3)
    result = host.zeros(volume.shape)
    buffers = host.upload(volume), host.upload(weights), result
    shape = cover(p.size, p.block_size, 3)
    convolve = host.kernel("convolve", *shape, *buffers, p.size, p.filter_size)
    time_ms = host.measure(lambda: host.time(convolve))
    tolerance = rounding_bound(weights.size)
    host.expect("result", result, lambda: weighted_neighbours(volume, weights), tolerance)
    return time_ms


BENCHMARK = Benchmark(
    run,
    parameters={
        "size": count(64, "edge of the volume", high=4096),
        "block_size": block_edge(8, 3),
        "filter_size": count(3, "edge of the filter", high=63),
    },
    can_sample=True,
    work=lambda p: 0.4 * (p.size * p.filter_size) ** 3,
    footprint=lambda p: 8 * p.size**3,
    small={"size": 11},
    busy={"size": 64},
)
