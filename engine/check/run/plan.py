"""The tables by which compiled code follows a kernel's instructions."""

from collections.abc import Iterable

import numpy as np

from engine.check.code.accesses import IN_GROUP, POLLS, is_device_wide, traits_of
from engine.check.code.effects import FIRST_VECTOR, HARDWARE, SCC, Effects, Unit, loads_to_lds
from engine.check.code.flows import (
    CLEAN,
    DIRTY,
    IN_TRANSIT,
    MOST_SOURCES,
    UNREAD,
    Flow,
    Rule,
    flows_of,
)
from engine.check.code.hazards import missing_wait_states
from engine.check.code.listing import Listing
from engine.check.code.waits import missing_waits
from engine.check.run.batches import add_batches
from engine.check.run.records import FLOW, NONE, STEP, SUSPECT, Event
from engine.emulator.lockstep import uses_of
from engine.emulator.state import EXEC, M0, VCC, Use
from engine.isa.instruction import Instruction
from engine.loader import KernelInfo

_MEMORY = (Unit.SCALAR_MEMORY, Unit.LDS, Unit.VECTOR_MEMORY)
_EVENTS = {
    "s_waitcnt": Event.WAIT,
    "s_barrier": Event.BARRIER,
    "s_endpgm": Event.END,
    "s_dcache_inv": Event.INVALIDATE,
    **dict.fromkeys(("s_set_gpr_idx_on", "s_movreld", "v_movreld"), Event.INDEXING),
}
_FENCES = {"buffer_wbl2": Event.FLUSH, "buffer_inv": Event.INVALIDATE}
_SGPRS_OF_KERNELS = 102  # those above are set up by the hardware, except VCC and M0


class Plan:
    def __init__(self, instructions: list[Instruction], kernel: KernelInfo) -> None:
        self.listing = listing = Listing(instructions, kernel, guesses_jumps=True)
        self.is_gfx9 = instructions[0].arch != "gfx1251"
        self.registers = FIRST_VECTOR + kernel.vgprs
        self.fresh_registers = self._fresh_registers(kernel)
        self.suspects = sorted(
            [*missing_waits(listing), *missing_wait_states(listing)], key=lambda each: each.second
        )
        self._build_steps()
        self._add_suspects()
        self._find_receivers()
        self.batch_registers = add_batches(self.steps, listing)

    def _fresh_registers(self, kernel: KernelInfo) -> np.ndarray:
        """The garbage in each register at a wave's start, and then its origin."""
        descriptor, fresh = kernel.descriptor, np.full((2, self.registers), NONE, np.int64)
        given = (
            descriptor.user_sgpr_count + sum(descriptor.workgroup_ids) + descriptor.workgroup_info
        )
        fresh[0, :given] = fresh[0, _SGPRS_OF_KERNELS : FIRST_VECTOR + 1] = 0
        fresh[0, [VCC, VCC + self.is_gfx9, M0, DIRTY]] = -1
        return fresh

    def _build_steps(self) -> None:
        """One more follows the instructions, as a record does."""
        listing, flows = self.listing, list[Flow]()
        places = {effects: n for n, effects in enumerate(dict.fromkeys(listing.effects))}
        rows = [_step(effects, flows) for effects in places]
        distinct = np.zeros(len(rows) + 1, STEP)
        distinct["sources"], distinct["scalar_targets"] = CLEAN, UNREAD
        for name in rows[0]:
            distinct[name][:-1] = [row[name] for row in rows]
        self.steps = steps = distinct[[*(places[each] for each in listing.effects), len(rows)]]
        steps["traits"][:-1], steps["mark"] = traits_of(listing), NONE
        steps["is_special"][1:] |= steps["event"][:-1] == Event.BARRIER
        steps["is_in_loop"][slice(None) if listing.has_calls else list(listing.in_loops)] = 1
        self.flows = np.zeros(len(flows), FLOW)
        for name in ("rule", "target", "chooser", "detail", "half", "is_copy"):
            self.flows[name] = [getattr(flow, name) for flow in flows]
        for number, flow in enumerate(flows):
            if flow.lanes:
                self.flows["lanes"][number] = flow.lanes
        if flows:
            self.flows["sources"] = [
                _padded(flow.sources, flow.sources[0] if flow.rule == Rule.ALL else CLEAN)
                for flow in flows
            ]

    def _add_suspects(self) -> None:
        firsts = dict.fromkeys(each.first for each in self.suspects)
        steps, marks = self.steps, {first: number for number, first in enumerate(firsts)}
        self.suspect_table = np.zeros(len(self.suspects), SUSPECT)
        for number, each in reversed(list(enumerate(self.suspects))):
            queue = NONE if each.queue is None else each.queue
            self.suspect_table[number] = (each.first, marks[each.first], queue, each.distance)
            steps["mark"][each.first], steps["first_suspect"][each.second] = (
                marks[each.first],
                number,
            )
            steps["suspect_count"][each.second] += 1
            steps["is_special"][[each.first, each.second]] = 1
        self.marks = len(marks)

    def _find_receivers(self) -> None:
        """Messages are left only where something could read them."""
        traits = self.steps["traits"]
        self.lds_polls = bool((traits & POLLS).any())
        self.global_messages = self.lds_messages = False
        for index in np.flatnonzero(traits & IN_GROUP):
            effects = self.listing.effects[index]
            uses = uses_of(effects.name, effects.item.encoding, effects.item.fields)
            if "dst" in effects.targets:
                self.lds_messages |= bool(uses & {Use.LDS_READ, Use.LDS_WRITE})
                self.global_messages |= effects.unit != Unit.LDS


def _padded(registers: Iterable[int], filler: int, count: int = MOST_SOURCES) -> list[int]:
    return [*registers, *[filler] * count][:count]


def _step(effects: Effects, all_flows: list[Flow]) -> dict[str, object]:
    name, unit, flows = effects.name, effects.unit, flows_of(effects)
    dst, data = effects.targets.get("dst", range(0)), effects.sources.get("data", range(0))
    if loads_to_lds(effects.item):
        dst = data = IN_TRANSIT
    is_converted = "_format_" in name or "_tr_" in name or "wrxchg2" in name
    is_lane_access = name.startswith(("v_readlane", "v_readfirstlane", "v_writelane"))
    is_scalar = unit in (Unit.SCALAR, Unit.SCALAR_MEMORY)
    ignores_exec = is_scalar or is_lane_access or unit == Unit.MATRIX
    scalars = [
        register
        for role, registers in effects.targets.items()
        for register in registers
        if role != "dst" or not (is_scalar or register >= FIRST_VECTOR)
        if register not in (EXEC, EXEC + 1, HARDWARE)
    ]
    tested = [DIRTY] if name.startswith("v_writelane") else []
    tested += (each for flow in flows for each in _tested(flow))
    has_range = dst and (is_scalar or dst[0] >= IN_TRANSIT.start)
    event = _event(effects)
    all_flows += flows
    return {
        "reads_all": -ignores_exec,
        "writes_all": -ignores_exec,
        "target": dst[0] if has_range else 0,
        "target_count": len(dst) if has_range else 0,
        "scalar_targets": _padded(scalars, UNREAD, 4),
        "sources": _padded(dict.fromkeys(each for each in tested if each != CLEAN), CLEAN),
        "is_special": unit in _MEMORY or event != Event.NOTHING,
        "event": event,
        "loaded": dst[0] if dst and not is_converted else NONE,
        "stored": data[0] if data and not is_converted else NONE,
        "first_flow": len(all_flows) - len(flows),
        "flow_count": len(flows),
        "counts_in": sum(1 << queue for queue in effects.counts_in),
        "wait_counts": effects.wait_counts or (0, 0),
    }


def _tested(flow: Flow) -> list[int]:
    is_pair = flow.chooser < SCC and flow.rule < Rule.READ_LANE
    return [*flow.sources, flow.chooser, flow.chooser + is_pair]


def _event(effects: Effects) -> Event:
    if effects.name in _FENCES and is_device_wide(effects):
        return _FENCES[effects.name]
    events = (event for start, event in _EVENTS.items() if effects.name.startswith(start))
    return next(events, Event.NOTHING)
