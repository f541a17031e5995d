"""Putting a launch's profile together."""

import math

from engine.emulator.launch import Launch
from engine.emulator.occupancy import group_limits
from engine.gpu import SIMDS, GpuConfig
from engine.loader.names import demangle
from engine.profile.arithmetic import arithmetic_of
from engine.profile.formulas import Totals
from engine.profile.resources import loads
from engine.profile.results import Advice, Limit, Profile
from engine.runtime.executor import Run
from engine.runtime.profiler.costs import Costs

_NO_LINES = "The code has no line table, so offsets stand for lines. -gline-tables-only adds one."
_NO_TRIALS = "The kernel calls the host, so it cannot be timed again, and there is no advice."


def profile_of(
    costs: Costs,
    advice: list[Advice],
    run: Run,
    totals: Totals,
    gpu: GpuConfig,
    key: str,
    number: int,
) -> Profile:
    launch = costs.launch
    notes = [_NO_LINES] * (not any(costs.places.values())) + [_NO_TRIALS] * launch.may_call_host
    if launch.groups < gpu.compute_units:
        notes.append(f"The grid has work for only {launch.groups} of {gpu.compute_units} CUs.")
    flops, peak_flops = arithmetic_of(
        costs.instructions, costs.executions, costs.lanes, totals["matrix_cycles"], gpu
    )
    return Profile(
        kernel=demangle(launch.kernel.name),
        key=key,
        gpu=gpu,
        grid=launch.grid,
        block=launch.block,
        launch=number,
        kernel_ms=run.kernel_ms or 0.0,
        sampled=run.sampled,
        counters=run.counters,
        loads=loads(totals, gpu),
        limits=_limits(launch, gpu),
        flops=flops,
        peak_flops=peak_flops,
        advice=advice,
        lines=costs.lines(),
        accesses=costs.accesses(),
        instructions=costs.rows,
        sources=costs.sources,
        notes=notes,
        was_tried=not launch.may_call_host,
    )


def _limits(launch: Launch, gpu: GpuConfig) -> list[Limit]:
    kernel, waves = launch.kernel, launch.occupancy.waves_per_group
    uses = {
        "waves": f"{waves} for a workgroup, of {gpu.waves_per_simd * SIMDS} on a CU",
        "vgprs": f"{kernel.vgprs} for a wave, of {gpu.vgprs_per_simd} on a SIMD",
        "sgprs": f"{kernel.sgprs} for a wave, of {gpu.sgprs_per_simd} on a SIMD",
        "lds": f"{launch.lds_bytes:,} bytes for a workgroup, of {gpu.lds_bytes:,} on a CU",
        "barriers": f"1 for a workgroup, of {gpu.barriers_per_cu} on a CU",
    }
    groups = group_limits(gpu, kernel, math.prod(launch.block), launch.lds_bytes)
    return [Limit(name, uses[name], count * waves / SIMDS) for name, count in groups.items()]
