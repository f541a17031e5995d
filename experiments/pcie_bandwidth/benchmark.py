"""Copies between pinned memory and the device: up, down, and both at once."""

from functools import partial

from experiments import Benchmark, Host, Parameter, Point
from experiments.kit.host import Step
from experiments.shared.parameters import count
from experiments.shared.shapes import ramp


def run(host: Host, p: Point) -> float:
    values = ramp(host, p.buffer_size_mb * 2**18, 1000)
    target, source = host.zeros(values.shape), host.upload(values)
    upload, download = partial(host.upload, values, target), partial(source.numpy, copy=False)

    def pinned(*copies: Step) -> None:
        with host.gpu.pinned_copies():
            for copy in copies:
                copy()

    def both() -> None:
        pinned(upload, download)
        host.gpu.synchronize()

    time_ms = host.mean_time(partial(pinned, upload), partial(pinned, download), both)
    host.expect("target", target, values)
    return time_ms


BENCHMARK = Benchmark(
    run,
    parameters={
        "buffer_size_mb": count(16, "MiB to copy", high=2**16),
        "transfer_type": Parameter("all", "up, down and both at once", choices=["all"]),
        "use_pinned_memory": Parameter(True, "whether the host's memory is pinned", choices=[True]),
    },
    can_sample=True,
    work=lambda p: 2**14 * p.buffer_size_mb,
    footprint=lambda p: 2**21 * p.buffer_size_mb,
    small={"buffer_size_mb": 1},
    busy={"buffer_size_mb": 64},
)
