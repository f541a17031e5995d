"""What may make a kernel's arithmetic slow, or keep its waves from running side by side."""

import dataclasses
import itertools
import math
import re
from collections.abc import Iterator

import numpy as np

from engine.emulator.occupancy import occupancy
from engine.gpu import SIMDS, GpuConfig
from engine.isa.instruction import File
from engine.loader.names import spellings
from engine.loader.source_lines import SourceLine
from engine.runtime.profiler.costs import Costs
from engine.runtime.profiler.rehearsal import Change
from engine.runtime.profiler.suspects import Suspect, cheapened, suspect, with_field
from engine.sampling.control_flow import writes_exec
from engine.timing.records import Unit

_NEARLY_FULL = 0.9
_FMAS_OF_A_DIVISION = 5  # which refine its reciprocal and its quotient


def _slowed_by_lanes(costs: Costs, members: np.ndarray, full: float) -> tuple[Change, float]:
    """As if waves had `full` lanes and were fewer. Also returns the share of idle lanes' time."""
    members = members[np.isin(costs.units[members], (Unit.VALU, Unit.SALU, Unit.NOP))]
    factors = np.minimum(costs.lanes[members] / full, 1)
    change = Change(operations=cheapened(costs, members, factors))
    return change, float(costs.shares[members] @ (1 - factors))


def divergence(costs: Costs) -> Iterator[Suspect]:
    """A stretch of code ends at the first vector instruction that has nearly all its lanes."""
    vector, full = costs.ran[costs.units[costs.ran] == Unit.VALU], costs.lanes.max()
    is_full = costs.lanes >= _NEARLY_FULL * full
    edges = [-1, *vector[is_full[vector]].tolist(), len(costs.instructions)]
    for before, after in itertools.pairwise(edges):
        if after - before < 3:
            continue
        members = costs.ran[(costs.ran >= before) & (costs.ran < after)]
        idle = members[(costs.units[members] == Unit.VALU) & ~is_full[members]]
        cuts = [n for n in members[:-1].tolist() if writes_exec(costs.instructions[n])]
        if not len(idle) or not cuts:
            continue
        lost = {n: (costs.lanes[n] - costs.lanes[n + 1]) * costs.executions[n] for n in cuts}
        # An `else` switches off as many lanes as its `if`, and has no line of its own.
        branch = next(n for n in cuts if lost[n] >= max(lost.values()) / 2 or n == cuts[-1])
        lanes = np.average(costs.lanes[idle], weights=costs.issue_cycles[idle])
        text = (
            f"Lanes of a wave part here, and the code that follows runs with {lanes:.0f} of "
            f"{full:.0f}. Arrange the work so that the lanes of a wave take the same path."
        )
        change, share = _slowed_by_lanes(costs, members, full)
        yield Suspect("divergence", branch, text, share, change)


def partial_waves(costs: Costs, gpu: GpuConfig) -> Iterator[Suspect]:
    """Fewer and fuller waves gain nothing while each has a SIMD to itself."""
    threads, waves = math.prod(costs.launch.block), costs.launch.occupancy.waves_per_group
    filled = threads / (64 * waves)
    if filled < _NEARLY_FULL and costs.launch.groups * waves > gpu.compute_units * SIMDS:
        members = costs.ran[np.isin(costs.units[costs.ran], (Unit.VALU, Unit.SALU, Unit.NOP))]
        text = (
            f"Blocks of {threads} threads fill {filled:.0%} of their waves' lanes. Make the block "
            "a multiple of 64."
        )
        change = Change(operations=cheapened(costs, members, filled), dispatch_share=filled)
        share = 1 - filled
        yield Suspect("partial-waves", _entry(costs), text, share, change, place=_opening(costs))


def division(costs: Costs) -> Iterator[Suspect]:
    steps, fmas = costs.named("v_div_"), costs.named("v_fma_f32", "v_fmac_f32")
    is_last = costs.named("v_div_fixup_f32")
    for line in costs.by_line(costs.units == Unit.VALU):
        if count := int(is_last[line].sum()):
            refining = line[fmas[line]][: _FMAS_OF_A_DIVISION * count]
            members = np.concatenate([line[steps[line]], refining])
            text = (
                "A correctly rounded division takes about ten instructions. Multiply by a "
                "reciprocal, as __builtin_amdgcn_rcpf gives, or use -ffast-math."
            )
            change = Change(operations=cheapened(costs, members, 0))
            yield suspect(costs, "division", members, text, change)


def arithmetic(costs: Costs) -> Iterator[Suspect]:
    lines = costs.by_line(np.isin(costs.units, (Unit.VALU, Unit.SALU)))
    members = max(lines, key=lambda line: costs.shares[line].sum(), default=None)
    if members is None or not costs.places[members[0]]:
        return
    waves = costs.launch.groups * costs.launch.occupancy.waves_per_group
    hint = "Do less of it, or move what does not change out of the loop."
    if costs.named("v_rcp_iflag")[members].any():
        hint = "It divides integers: make the divisor a constant, or a power of two."
    elif costs.named("_f64")[members].any():
        hint = "It is in double precision: if that is not meant, give its constants an f."
    count = costs.executions[members].sum() / waves
    text = f"This line's arithmetic takes {count:,.0f} instructions of each wave. {hint}"
    change = Change(operations=cheapened(costs, members, 0))
    yield suspect(costs, "arithmetic", members, text, change, is_general=True)


def barriers(costs: Costs) -> Iterator[Suspect]:
    """They all go together, as waves may meet at different ones."""
    members, waits = np.flatnonzero(costs.units == Unit.BARRIER), costs.sums["barrier_cycles"]
    if waits.any():
        share = waits.sum() / costs.wave_cycles
        text = (
            f"Waves spend {share:.0%} of their time at barriers, most of all at this one. Give "
            "them equal work between barriers, or drop those that order nothing."
        )
        change = Change(
            operations=with_field(costs, members, "unit", Unit.NOP), skips_barriers=True
        )
        yield Suspect("barrier", int(waits.argmax()), text, share, change, is_general=True)


def low_occupancy(costs: Costs, gpu: GpuConfig) -> Iterator[Suspect]:
    launch, kernel, now = costs.launch, costs.launch.kernel, costs.launch.occupancy
    lean = dataclasses.replace(kernel, vgprs=1, sgprs=1)
    most = occupancy(gpu, lean, math.prod(launch.block), 0)
    if most.groups_per_cu <= now.groups_per_cu or launch.groups <= launch.capacity:
        return
    index, place = _entry(costs), _opening(costs)
    if now.limiter == "lds":
        reason, cure = f"{launch.lds_bytes:,} bytes of LDS for each workgroup", "Use less LDS."
        place = _declaration(costs)
    elif now.limiter == "vgprs":
        reason, index = f"{kernel.vgprs} vector registers for each lane", _last_register(costs)
        cure, place = "Keep fewer values alive here, or set launch bounds.", None
    else:
        reason, cure = f"{kernel.sgprs} scalar registers", "Keep fewer uniform values alive."
    text = (
        f"{reason} leave room for {now.waves_per_simd:.3g} of {most.waves_per_simd:.3g} waves on "
        f"a SIMD, too few to hide their waits. {cure}"
    )
    share = costs.stall_cycles.sum() / costs.wave_cycles
    yield Suspect("occupancy", index, text, share, Change(occupancy=most), place=place)


def _entry(costs: Costs) -> int:
    return costs.launch.program.index_of(costs.launch.kernel.entry)


def _line_above(costs: Costs, index: int, pattern: str) -> SourceLine | None:
    """Line tables know nothing of declarations, so the text above an instruction is searched."""
    if place := costs.places.get(index):
        above = costs.launch.lines.text_of(place.file)[: place.line]
        for line in range(len(above), 0, -1):
            if re.search(pattern, above[line - 1].partition("//")[0]):
                return SourceLine(place.file, line)
    return None


def _opening(costs: Costs) -> SourceLine | None:
    name = re.escape(spellings(costs.launch.kernel.name)[-1])
    return _line_above(costs, _entry(costs), rf"\b{name}\s*\(")


def _declaration(costs: Costs) -> SourceLine | None:
    """Of the LDS that is used first."""
    uses = costs.ran[costs.named("ds_read", "ds_write", "ds_add")[costs.ran]].tolist()
    return _line_above(costs, min(uses, default=-1), r"\b__shared__\b") or _opening(costs)


def _last_register(costs: Costs) -> int:
    """The first instruction to use the highest one, which is about where most are alive."""
    kernel = costs.launch.kernel

    def highest(index: int) -> int:
        return max(
            (
                each.index + each.dwords + kernel.accum_offset * (each.file == File.AGPR)
                for each in costs.instructions[index].operands.values()
                if each.file in (File.VGPR, File.AGPR)
            ),
            default=0,
        )

    return max(costs.ran.tolist(), key=highest)


FINDERS = (divergence, division, arithmetic, barriers)
