"""Running one point of a benchmark on a fresh device."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import engine
from engine.support.spelling import suggestion
from experiments.kit.definition import Benchmark
from experiments.kit.errors import BenchmarkError, InvalidPoint
from experiments.kit.host import Host

FIDELITIES = ("auto", "full", "sampled", "functional")


@dataclass(frozen=True)
class Outcome:
    sim_ms: float | None
    """The measured interval; None in functional fidelity."""
    fidelity: str
    """What was really used: full, sampled or functional."""
    verified: bool | None
    """True, or None if no output could be checked. A wrong output raises WrongResult."""
    instructions: int
    """The wavefront instructions that all launches stand for, warm-ups included."""
    counters: dict[str, Any]
    """The engine's counters for the timed part."""
    sampling_error: float | None = None
    """How far `sim_ms` may be from a full run's, as a share. None if nothing was extrapolated."""


def run_point(
    benchmark: Benchmark, params: Mapping[str, Any], gpu: engine.GpuConfig, fidelity: str = "auto"
) -> Outcome:
    """Simulate one point. Raises InvalidPoint, WrongResult or an engine.SimulationError."""
    point = benchmark.point(params, gpu)
    device_fidelity = _device_fidelity(benchmark, fidelity)
    # Like a linked HIP program, a benchmark loads its code during its first launch.
    device = engine.Device(gpu, fidelity=device_fidelity, lazy_loading=True)
    host = Host(device, benchmark.kernels, benchmark.has_blank_inputs(point, fidelity))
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
