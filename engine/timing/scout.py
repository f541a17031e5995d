"""Running a few workgroups untimed, and undoing their writes, to learn what a launch will do."""

import itertools
import math
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from engine.emulator.faults import drive
from engine.emulator.launch import Launch
from engine.emulator.memory import Allocation, LazyBytes
from engine.emulator.scheduler import (
    NEVER,
    Progress,
    advance_group,
    launch_at,
    release_group,
    start_group,
    wave_address,
    wave_at,
)
from engine.emulator.state import (
    ARENA_BYTES,
    PAGE_SHIFT,
    TRACE_KIND_BITS,
    TRACE_LANE_BITS,
    Access,
)
from engine.native import (
    address_of,
    callback,
    copy_bytes,
    entry_point,
    i64_at,
    inlined,
    record_viewer,
    u8_at,
    word,
)
from engine.timing.records import SECTOR_BYTES, SECTOR_SHIFT, TRACE_AHEAD_BYTES, TRACE_BYTES
from engine.timing.trace import ADDRESSES, coalesce

_MOST_WAVES = 16
_LEAST_GROUPS, _MOST_GROUPS, _CONVINCING_GROUPS = 2, 2048, 32
# Budgets in instructions. Unequal workgroups need many more scouts for a good mean.
_LEAST_BUDGET, _UNIFORM_BUDGET, _UNEQUAL_BUDGET = 3e5, 8e6, 6e7
_MOST_SHARE = 0.1  # of the launch
_UNIFORM_SPREAD = 1.02
_UNDO_ENTRY_BYTES, _UNDO_ENTRIES = 8 + SECTOR_BYTES, 1 << 20
_READ, _WRITTEN = 1, 2
_GOLDEN_RATIO = (5**0.5 - 1) / 2

_SCOUT = np.dtype(
    [
        (name, np.int64)
        for name in (
            "launch",
            "observer",
            "traces",
            "sectors",  # room for those of one access
            "flow",  # per instruction: jumps to it, less jumps from the one before
            "wrote",  # per instruction
            "marks",  # per page: how the allocation that starts there was used
            "undo",
            "lengths",  # per wave of a workgroup: instructions, summed over workgroups
            "stride",  # between the ids of scouts
            "group",
            "groups_done",
            "least_instructions",
            "most_instructions",
            "instructions_before",
            "written_sectors",
            "accessed_sectors",
            "atomic_sectors",
        )
    ]
)
_scout_at = record_viewer(_SCOUT)


@dataclass(frozen=True)
class Survey:
    """Figures are means for one workgroup."""

    executions: np.ndarray  # of each instruction
    wave_instructions: np.ndarray
    sectors: float  # of global memory, counted at each access
    has_atomics: bool
    is_uniform: bool  # all workgroups did about as much
    most_instructions: int  # of any one workgroup
    writers: np.ndarray  # the instructions that wrote global memory
    read: frozenset[int]  # offsets of allocations
    written: frozenset[int]
    undone: bool  # memory is as it was


@inlined
def _mark(scout: Any, wave: Any, sector: int, use: int) -> None:
    start = i64_at(wave.extents)[2 * (sector >> PAGE_SHIFT - SECTOR_SHIFT)]
    u8_at(scout.marks)[start >> PAGE_SHIFT] |= use


@callback
def _observe(wave_address: int, index: int, access: int, lanes: int, lane_bytes: int) -> None:
    if access >= Access.LDS_READ:
        return
    wave = wave_at(wave_address)
    scout = _scout_at(wave.observer_state)
    writes = access >= Access.STORE
    if access == Access.SCALAR_LOAD:
        count, first = 1, wave.addresses[0] >> SECTOR_SHIFT
    else:
        count = coalesce(scout.sectors, wave_address + ADDRESSES, lanes, lane_bytes, SECTOR_SHIFT)
        first = word(scout.sectors, 0)
    scout.accessed_sectors += count
    scout.atomic_sectors += count * (access == Access.ATOMIC)
    u8_at(scout.wrote)[index] |= writes
    _mark(scout, wave, first, _WRITTEN if writes else _READ)
    for place in range(count * writes):
        offset = word(scout.sectors, place) << SECTOR_SHIFT
        _mark(scout, wave, offset >> SECTOR_SHIFT, _WRITTEN)
        if scout.written_sectors < _UNDO_ENTRIES:
            entry = scout.undo + scout.written_sectors * _UNDO_ENTRY_BYTES
            i64_at(entry)[0] = wave.arena + offset
            copy_bytes((entry + 8, wave.arena + offset, SECTOR_BYTES))
        scout.written_sectors += 1


@inlined
def _start_next_group(scout: Any, launch: Any) -> None:
    group_id = (launch.groups // 2 + scout.groups_done * scout.stride) % launch.groups
    scout.group = start_group(launch, group_id)
    scout.instructions_before = launch.instructions
    for index in range(launch.waves):
        wave = wave_at(wave_address(launch, scout.group, index))
        wave.observer, wave.count_limit, wave.sync_credit = scout.observer, NEVER, NEVER
        i64_at(scout.flow)[wave.pc] += 1


@inlined
def _finish_group(scout: Any, launch: Any) -> None:
    for index in range(launch.waves):
        wave = wave_at(wave_address(launch, scout.group, index))
        i64_at(scout.flow)[wave.pc] -= 1
        i64_at(scout.lengths)[index] += wave.count_bias + wave.pc
    instructions = launch.instructions - scout.instructions_before
    scout.least_instructions = min(scout.least_instructions, instructions)
    scout.most_instructions = max(scout.most_instructions, instructions)
    release_group(launch, scout.group)
    scout.group = 0
    scout.groups_done += 1


@inlined
def _knows_enough(scout: Any, launch: Any) -> bool:
    done, spent = scout.groups_done, launch.instructions
    if done == min(launch.groups, _MOST_GROUPS):
        return True
    if done < _LEAST_GROUPS or spent < _LEAST_BUDGET:
        return False
    if scout.most_instructions <= _UNIFORM_SPREAD * scout.least_instructions:
        return done >= min(_CONVINCING_GROUPS, launch.groups // 4) or spent >= _UNIFORM_BUDGET
    return done >= max(_MOST_SHARE * launch.groups, _CONVINCING_GROUPS) or spent >= _UNEQUAL_BUDGET


@entry_point
def _run_scouts(scout_address: int, budget: int) -> int:
    scout = _scout_at(scout_address)
    launch, flow = launch_at(scout.launch), i64_at(scout.flow)
    pause_at = launch.instructions + budget
    while launch.instructions < pause_at:
        if not scout.group:
            if _knows_enough(scout, launch):
                return Progress.FINISHED.value
            _start_next_group(scout, launch)
        for index in range(launch.waves):
            wave = wave_at(wave_address(launch, scout.group, index))
            wave.observer_state, wave.trace = scout_address, scout.traces + index * TRACE_BYTES
            wave.trace_limit = wave.trace + TRACE_AHEAD_BYTES
        progress = advance_group(launch, scout.group)
        if progress == Progress.FAULTED:
            return progress.value
        for index in range(launch.waves):
            end = wave_at(wave_address(launch, scout.group, index)).trace
            for branch in range(scout.traces + index * TRACE_BYTES, end, 8):
                flow[(word(branch, 0) >> TRACE_KIND_BITS) + 1] -= 1
                flow[word(branch, 1) >> TRACE_LANE_BITS] += 1
        if progress == Progress.FINISHED:
            _finish_group(scout, launch)
    return Progress.PAUSED.value


@entry_point
def _undo(log: int, count: int) -> None:
    for place in range(count - 1, -1, -1):
        entry = log + place * _UNDO_ENTRY_BYTES
        copy_bytes((i64_at(entry)[0], entry + 8, SECTOR_BYTES))


def _stride(groups: int) -> int:
    """The golden section spreads any number of picks evenly; being coprime, it repeats none."""
    candidates = itertools.count(round(groups * _GOLDEN_RATIO))
    return next(stride for stride in candidates if math.gcd(stride, groups) == 1)


class Scout:
    def __init__(self) -> None:
        self._traces = np.empty((_MOST_WAVES + 1) * TRACE_BYTES, np.uint8)
        self._marks = LazyBytes(ARENA_BYTES >> PAGE_SHIFT)
        self._undo = LazyBytes(_UNDO_ENTRIES * _UNDO_ENTRY_BYTES)

    def survey(self, launch: Launch) -> Survey:
        flow = np.zeros(len(launch.program.records) + 1, np.int64)
        wrote = np.zeros(len(launch.program.instructions), np.bool_)
        lengths = np.zeros(launch.occupancy.waves_per_group, np.int64)
        states = np.zeros(1, _SCOUT)
        state = states[0]
        state["launch"], state["observer"] = launch.address, _observe.address
        state["traces"] = address_of(self._traces)
        state["sectors"] = state["traces"] + _MOST_WAVES * TRACE_BYTES
        state["marks"], state["undo"] = self._marks.address, self._undo.address
        state["flow"], state["wrote"], state["lengths"] = map(address_of, (flow, wrote, lengths))
        state["least_instructions"], state["stride"] = NEVER, _stride(launch.groups)
        launch.restart()
        try:
            drive(launch, partial(_run_scouts, address_of(states)))
        finally:
            _undo(self._undo.address, min(state["written_sectors"], _UNDO_ENTRIES))
            uses = {item.offset: self._take_mark(item) for item in launch.memory.allocations()}
        groups = state["groups_done"]
        return Survey(
            executions=np.cumsum(flow)[:-1] / groups,
            wave_instructions=lengths / groups,
            sectors=state["accessed_sectors"] / groups,
            has_atomics=state["atomic_sectors"] > 0,
            is_uniform=state["most_instructions"] <= _UNIFORM_SPREAD * state["least_instructions"],
            most_instructions=int(state["most_instructions"]),
            writers=wrote,
            read=frozenset(offset for offset, use in uses.items() if use & _READ),
            written=frozenset(offset for offset, use in uses.items() if use & _WRITTEN),
            undone=state["written_sectors"] <= _UNDO_ENTRIES,
        )

    def _take_mark(self, allocation: Allocation) -> int:
        page = allocation.offset >> PAGE_SHIFT
        use, self._marks.bytes[page] = self._marks.bytes[page], 0
        return int(use)
