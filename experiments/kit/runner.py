"""Running one point of a benchmark on a fresh device."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import engine
from engine.support.spelling import suggestion
from experiments.kit.definition import Benchmark, Outcome, Program
from experiments.kit.errors import BenchmarkError, InvalidPoint
from experiments.kit.host import Host
from experiments.kit.parameter import Point

FIDELITIES = ("auto", "full", "sampled", "functional")


def run_point(
    benchmark: Benchmark,
    params: Mapping[str, Any],
    gpu: engine.GpuConfig,
    fidelity: str = "auto",
    check: bool = False,
    accept: Sequence[str] = (),
) -> Outcome:
    """Simulate one point. Raises InvalidPoint, WrongResult or an engine.SimulationError.

    `check` and `accept` are those of engine.Device.
    """
    point = benchmark.point(params, gpu)
    device_fidelity = _device_fidelity(benchmark, fidelity)
    if isinstance(benchmark.run, Program):
        return benchmark.run.simulate(point, device_fidelity, check, accept)
    # Like a linked HIP program, a benchmark loads its code during its first launch.
    device = engine.Device(
        gpu, fidelity=device_fidelity, lazy_loading=True, check=check, accept=accept
    )
    is_blank = benchmark.has_blank_inputs(point, fidelity)
    host = Host(device, benchmark.kernels, is_blank, _options(benchmark, point))
    time_ms = benchmark.run(host, point)
    counters = dict(device.counters) if device.instructions else {}
    if fidelity == "functional":
        return Outcome(None, fidelity, host.verified, device.instructions, counters)
    if not isinstance(time_ms, Real) or not 0 <= float(time_ms) < math.inf:
        raise BenchmarkError(f"{benchmark.name}: run() must return milliseconds, not {time_ms!r}")
    used = "full" if host.can_verify else "sampled"
    return Outcome(
        float(time_ms), used, host.verified, device.instructions, counters, device.sampling_error
    )


def _options(benchmark: Benchmark, point: Point) -> list[str]:
    options = benchmark.options(point)
    if not isinstance(options, list | tuple) or not all(isinstance(x, str) for x in options):
        raise BenchmarkError(
            f"{benchmark.name}: options() must return a list of words, such as ['-DTILE=16'], "
            f"not {options!r}"
        )
    return list(options)


def _device_fidelity(benchmark: Benchmark, fidelity: str) -> str:
    if fidelity not in FIDELITIES:
        raise InvalidPoint(f"unknown fidelity '{fidelity}'; {suggestion(fidelity, FIDELITIES)}")
    if benchmark.may_sample(fidelity):
        return "sampled"
    if fidelity == "sampled":
        raise InvalidPoint(
            f"{benchmark.name} cannot be sampled: it does not declare can_sample=True, the promise "
            "that no branch or address depends on what its kernels write"
        )
    return "full" if fidelity == "auto" else fidelity
