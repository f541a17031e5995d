"""The runtime's copy from one device buffer to another."""

from functools import partial

from experiments import Benchmark, Host, Parameter, Point
from experiments.shared.parameters import count
from experiments.shared.shapes import ramp


def run(host: Host, p: Point) -> float:
    values = ramp(host, p.buffer_size_mb * 2**18, 1000)
    source, copy = host.upload(values), host.zeros(values.shape)
    time_ms = host.measure(partial(host.time, partial(host.gpu.copy, copy, source)))
    host.expect("copy", copy, values)
    return time_ms


BENCHMARK = Benchmark(
    run,
    parameters={
        "buffer_size_mb": count(16, "MiB to copy", high=2**16),
        "transfer_type": Parameter("d2d", "device to device", choices=["d2d"]),
        "use_pinned_memory": Parameter(True, "has no effect: the host takes no part"),
    },
    can_sample=True,
    work=lambda p: 2**14 * p.buffer_size_mb,
    footprint=lambda p: 2**21 * p.buffer_size_mb,
    small={"buffer_size_mb": 1},
    busy={"buffer_size_mb": 64},
)
