"""Validating and timing a kernel."""

from __future__ import annotations

import itertools
import math
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import psutil

import engine
from experiments.gemm.buffers import GemmBuffers
from experiments.gemm.generator import rules
from experiments.gemm.generator.instructions import peak_tflops
from experiments.gemm.generator.kernel import GemmKernel, generate, kernel_source
from experiments.gemm.problem.definition import Problem
from experiments.gemm.problem.inputs import Inputs, make_inputs
from experiments.gemm.problem.options import Options, option
from experiments.kit.errors import InvalidPoint

# A sampled timing is paired with a functional validation if the problem is within both limits.
_CHEAP_FLOPS = 2**32
_CHEAP_HOST_BYTES = 2**28
# A sampled device stops repeating launches once it has executed this many instructions.
_REPEAT_INSTRUCTIONS = 2_000_000
# Above this, a run of launches lasts long enough for the clock to sag.
_LONG_FLOPS = 2**34
# The device's copy, the host's, and working copies in single and double precision.
_HOST_BYTES_PER_ELEMENT = 24


@dataclass(frozen=True)
class Protocol(Options):
    """How a kernel is timed."""

    num_warmup: int = option(3, "untimed launches", low=0, high=100_000)
    num_outer: int = option(5, "timed windows", low=1, high=1000)
    num_inner: int = option(2, "launches in a window", low=1, high=100_000)
    rotating_buff_size: int = option(
        32_000_000, "launches take turns on copies of the matrices that fill these bytes", low=0
    )
    settled: bool = option(
        False, "in place of those counts, one untimed and one timed launch at the settled clock"
    )
    noCheck: bool = option(False, "skip the validation")

    @property
    def launches(self) -> int:
        return 2 if self.settled else self.num_warmup + self.num_outer * self.num_inner


@dataclass(frozen=True)
class Measurement:
    time_ms: float
    """The mean of the timed launches."""
    tflops: float
    share_of_peak: float
    verified: bool | None
    """True, or None if the result was not validated. A wrong one raises WrongResult."""
    sampled: bool
    calibrated: bool
    """Whether measurements back the GPU's timing."""
    counters: dict[str, Any]
    """The engine's, for one launch."""


def backing(gpu_name: str, is_calibrated: bool) -> str:
    """Goes with every simulated time that is shown."""
    return f"{'' if is_calibrated else 'no '}measurements back the timing of {gpu_name}"


def validate(
    kernel: GemmKernel,
    problem: Problem,
    gpu: engine.GpuConfig,
    check: bool = True,
    accept: Sequence[str] = (),
) -> list[engine.Finding]:
    """Run the kernel once, untimed. Raises WrongResult or CheckError; returns accepted findings."""
    _check_rules(kernel, problem, gpu)
    device = engine.Device(gpu, fidelity="functional", check=check, accept=accept)
    run_protocol(device, kernel, problem, Protocol.from_options({}))
    return device.findings


def benchmark(
    kernel: GemmKernel,
    problem: Problem,
    gpu: engine.GpuConfig,
    protocol: Protocol,
    fidelity: str = "auto",
) -> Measurement:
    """Time the kernel at fidelity auto, sampled or full."""
    _check_rules(kernel, problem, gpu)
    device = engine.Device(gpu, fidelity="sampled" if fidelity == "auto" else fidelity)
    time_ms, verified = run_protocol(device, kernel, problem, protocol)
    tflops = problem.flops / (time_ms * 1e9)
    peak = peak_tflops(kernel.solution.instruction, problem.type_A, problem.type_B, gpu)
    counters = dict(device.counters)
    return Measurement(
        time_ms, tflops, tflops / peak, verified, device.sampled, gpu.calibrated, counters
    )


def profile(
    kernel: GemmKernel,
    problem: Problem,
    gpu: engine.GpuConfig,
    fidelity: str = "auto",
    profiles: bool = True,
    timeline: bool = True,
) -> engine.Recording:
    """Of a launch on blank buffers, after one that warms the caches."""
    _check_rules(kernel, problem, gpu)
    device = engine.Device(gpu, fidelity="sampled" if fidelity == "auto" else fidelity)
    module, buffers = (
        device.load(kernel.code_object),
        GemmBuffers(device, kernel.solution, problem, None),
    )
    if kernel.code == generate(kernel.solution).code:
        module.code.lines.texts["kernel.hip"] = kernel_source(kernel.solution)
    buffers.launch(module[kernel.name])
    with device.profiling(profiles, timeline) as recording:
        buffers.launch(module[kernel.name])
    return recording


def run_protocol(
    device: engine.Device, kernel: GemmKernel, problem: Problem, protocol: Protocol
) -> tuple[float, bool | None]:
    """The mean milliseconds of a launch, and whether the result was validated.

    No data steer the kernel, so a sampled device times it on blank buffers.
    """
    may_sample = device.fidelity == "sampled"
    validates = not protocol.noCheck and (is_cheap_to_validate(problem) or not may_sample)
    if validates and may_sample:
        validate(kernel, problem, device.config, check=False)
    inputs = _checked_inputs(problem, device.config) if validates and not may_sample else None

    for_timing = inputs is None and device.fidelity != "functional"
    solution, loaded = kernel.solution, kernel.load(device, for_timing)
    if device.fidelity == "functional":
        time_ms, copies = 0.0, [GemmBuffers(device, solution, problem, inputs)]
        copies[0].launch(loaded)
    else:
        copy_bytes = rules.device_bytes(solution, problem, device.config)
        count = min(math.ceil(protocol.rotating_buff_size / copy_bytes), protocol.launches)
        copies = [GemmBuffers(device, solution, problem, inputs) for _ in range(max(count, 1))]
        is_long = may_sample and problem.flops > _LONG_FLOPS
        timer = _settled_time if protocol.settled else _middle_time if is_long else _mean_time
        time_ms = timer(device, loaded, copies, protocol)
    if inputs is not None:
        copies[0].check()
    return time_ms, validates or None


def host_bytes_to_validate(problem: Problem) -> int:
    elements = (problem.M + problem.N) * problem.K + problem.M * problem.N
    return _HOST_BYTES_PER_ELEMENT * problem.batch * elements


def is_cheap_to_validate(problem: Problem) -> bool:
    return problem.flops <= _CHEAP_FLOPS and host_bytes_to_validate(problem) <= _CHEAP_HOST_BYTES


def _check_rules(kernel: GemmKernel, problem: Problem, gpu: engine.GpuConfig) -> None:
    rules.check_problem(problem)
    rules.check_fit(kernel.solution, problem, gpu)


def _checked_inputs(problem: Problem, gpu: engine.GpuConfig) -> Inputs:
    needed, present = host_bytes_to_validate(problem), psutil.virtual_memory().total
    if needed > present:
        raise InvalidPoint(
            f"{problem.spell('M', 'N', 'K', 'batch')}: validating takes {needed / 1e9:.0f} GB "
            f"of memory, and this machine has {present / 1e9:.0f}; a sampled timing needs far less"
        )
    return make_inputs(problem, gpu.arch)


def _settled_time(
    device: engine.Device, kernel: engine.Kernel, copies: list[GemmBuffers], protocol: Protocol
) -> float:
    """What ranks kernels: a few launches would flatter one that draws much power."""
    turns = iter((copies[-1], copies[0]))

    def launch() -> None:
        device.reset_counters()
        copy = next(turns)
        # A launch on another copy warms only the TLBs, for which one step of K will do.
        copy.launch(kernel, first_step_only=copy is not copies[0])

    return device.benchmark(launch)


def _middle_time(
    device: engine.Device, kernel: engine.Kernel, copies: list[GemmBuffers], protocol: Protocol
) -> float:
    """The middle one of the timed launches, after the device has extrapolated those before it."""
    turns, earlier = itertools.cycle(copies), (protocol.num_warmup + protocol.launches - 1) // 2
    device.warm_up(earlier, lambda: next(turns).launch(kernel))
    device.reset_counters()
    with device.window() as window:
        next(turns).launch(kernel)
    return window.time_ms


def _mean_time(
    device: engine.Device, kernel: engine.Kernel, copies: list[GemmBuffers], protocol: Protocol
) -> float:
    """Leaves the device's counters at those of the last launch."""
    turns = itertools.cycle(copies)

    def launch() -> engine.Run:
        device.reset_counters()
        return next(turns).launch(kernel)

    def repeats(count: int, least: int) -> Iterator[int]:
        """A simulation has no noise to average out, so a sampled device need not do them all."""
        for index in range(count):
            is_costly = device.executed_instructions > _REPEAT_INSTRUCTIONS
            if index >= least and is_costly and device.fidelity == "sampled":
                return
            yield index

    warmups = [launch() for _ in repeats(protocol.num_warmup, least=1)]
    device.synchronize()
    # A window's launches share the cost of its events, which only long launches can ignore.
    least_inner = 1 if any(run.sampled for run in warmups) else 2
    means = []
    for _ in repeats(protocol.num_outer, least=1):
        with device.window() as window:
            launches = [launch() for _ in repeats(protocol.num_inner, least_inner)]
        means.append(window.time_ms / len(launches))
    return statistics.fmean(means)
