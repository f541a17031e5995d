"""Running workgroups without timing, and counting what each does, in compiled code."""

from enum import IntEnum
from typing import Any

import numpy as np
from llvmlite import ir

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
from engine.emulator.state import TRACE_KIND_BITS, TRACE_LANE_BITS, Access, Stop
from engine.gpu import LINE_SHIFT, SECTOR_SHIFT
from engine.support.native import (
    copy_bytes,
    entry_point,
    f64_at,
    i64_at,
    inlined,
    operation,
    record_viewer,
    u32_at,
    word,
)
from engine.timing.cu.lds_banks import CYCLE_BITS
from engine.timing.memory.hashing import scramble
from engine.timing.records import TRACE_AHEAD_BYTES, TRACE_BYTES
from engine.timing.trace import COUNT_BITS

RECENT_LINES = 1 << 15
MILESTONES = 160
# A workgroup that is stopped so often by coherent accesses alone is waiting for another.
_SYNC_CREDITS, _MOST_IDLE_TURNS = 64, 256


class Feature(IntEnum):
    """What is counted for a workgroup."""

    INSTRUCTIONS = 0
    BRANCHES = 1  # taken ones
    LINES = 2  # at each access
    LDS_CYCLES = 3
    ATOMIC_STEPS = 4
    DISTANCE = 5  # the bits of each line's distance from the last of the same instruction
    FAR_LINES = 6  # that are not among the recent ones
    NEW_LINES = 7  # that no scout has touched
    DIRTIED_LINES = 8  # that were not written lately
    LONGEST_WAVE = 9


FEATURES = len(Feature)
# For each instruction.
USE = np.dtype([(name, np.int64) for name in ("jumps", "last", "lowest", "highest", "writes")])
SCOUT = np.dtype(
    [
        *((name, np.int64) for name in ("launch", "observer", "observer_state", "traces", "uses")),
        *((name, np.int64) for name in ("recent", "seen", "lengths", "milestones", "milestone")),
        *((name, np.int64) for name in ("ids", "count", "done", "features", "group", "idle_turns")),
        ("watches_waits", np.int64),
        ("present", np.float64, FEATURES),
    ]
)
_scout_at, _use_at = record_viewer(SCOUT), record_viewer(USE)
_USE_BYTES = USE.itemsize
_PRESENT = SCOUT.fields["present"][1]  # type: ignore[index]


@operation
def _leading_zeros(builder: Any, bits: Any) -> Any:
    return builder.ctlz(bits, ir.IntType(1)(0))


@inlined
def _mark(bits: int, number: int) -> bool:
    """Sets a bit, and says whether it was clear."""
    before = i64_at(bits)[number >> 6]
    i64_at(bits)[number >> 6] = before | 1 << (number & 63)
    return not before >> (number & 63) & 1


@inlined
def _use(scout: Any, index: int) -> Any:
    return _use_at(scout.uses + index * _USE_BYTES)


@inlined
def _count_lines(scout: Any, use: Any, first: int, count: int, access: int) -> None:
    distance, far, new, dirtied, last = 0, 0, 0, 0, use.last
    step, is_store = 1 if access == Access.LOAD else 2, access == Access.STORE
    in_sectors = access == Access.SCALAR_LOAD or access == Access.ATOMIC
    shift = LINE_SHIFT - SECTOR_SHIFT if in_sectors else 0
    for place in range(count):
        line = word(first, place * step) >> shift
        distance += 64 - _leading_zeros((abs(line - last),))
        last = line
        recent = u32_at(scout.recent + 8 * (line + scramble(line >> 15) & (RECENT_LINES - 1)))
        if np.int64(recent[0]) != line:
            recent[0] = line
            far, new = far + 1, new + _mark(scout.seen, line)
        if is_store and np.int64(recent[1]) != line:
            recent[1] = line
            dirtied += 1
        use.lowest, use.highest = min(use.lowest, line), max(use.highest, line)
    use.last, present = last, scout.present
    present[Feature.LINES.value] += count
    present[Feature.DISTANCE.value] += distance
    present[Feature.FAR_LINES.value] += far
    present[Feature.NEW_LINES.value] += new
    present[Feature.DIRTIED_LINES.value] += dirtied


@inlined
def _read_trace(scout: Any, cursor: int, end: int) -> None:
    while cursor < end:
        index, access = word(cursor, 0) >> TRACE_KIND_BITS, word(cursor, 0) & 15
        detail, use = word(cursor, 1), _use(scout, index)
        if access == Access.BRANCH:
            _use(scout, index + 1).jumps -= 1
            _use(scout, detail >> TRACE_LANE_BITS).jumps += 1
            scout.present[Feature.BRANCHES.value] += 1
            cursor += 8
        elif access >= Access.LDS_READ:
            scout.present[Feature.LDS_CYCLES.value] += detail & ((1 << CYCLE_BITS) - 1)
            cursor += 8
        else:
            is_scalar, is_load = access == Access.SCALAR_LOAD, access == Access.LOAD
            first, count = (
                (cursor + 4, 1) if is_scalar else (cursor + 8, detail & ((1 << COUNT_BITS) - 1))
            )
            _count_lines(scout, use, first, count, access)
            use.writes |= not (is_scalar or is_load)
            for pair in range(count if access == Access.ATOMIC else 0):
                scout.present[Feature.ATOMIC_STEPS.value] += word(first, 2 * pair + 1)
            cursor = first + count * (4 if is_load else 8)


@inlined
def _start(scout: Any, launch: Any) -> None:
    scout.group = start_group(launch, launch.total, i64_at(scout.ids)[scout.done])
    scout.idle_turns = 0
    for feature in range(FEATURES):
        scout.present[feature] = 0
    for index in range(launch.waves):
        wave = wave_at(wave_address(launch, scout.group, index))
        wave.observer, wave.observer_state = scout.observer, scout.observer_state
        wave.count_limit = i64_at(launch.alarms)[index] if launch.alarms else NEVER
        _use(scout, wave.pc).jumps += 1


@inlined
def _finish(scout: Any, launch: Any) -> None:
    longest = 0
    for index in range(launch.waves):
        wave = wave_at(wave_address(launch, scout.group, index))
        _use(scout, wave.pc).jumps -= 1
        i64_at(scout.lengths)[index] += wave.count_bias + wave.pc
        longest = max(longest, wave.count_bias + wave.pc)
    scout.present[Feature.LONGEST_WAVE.value] = longest
    for feature in range(FEATURES):
        f64_at(scout.features)[scout.done * FEATURES + feature] = scout.present[feature]
    release_group(launch.total, scout.group)
    scout.group, scout.milestone = 0, MILESTONES
    scout.done += 1


@inlined
def _take_turn(scout: Any, launch: Any) -> Progress:
    before, is_stopped = launch.total.instructions, False
    for index in range(launch.waves):
        wave = wave_at(wave_address(launch, scout.group, index))
        wave.trace, wave.sync_credit = scout.traces + index * TRACE_BYTES, _SYNC_CREDITS
        wave.trace_limit = wave.trace + TRACE_AHEAD_BYTES
    progress = advance_group(launch, launch.total, scout.group)
    for index in range(launch.waves):
        wave = wave_at(wave_address(launch, scout.group, index))
        _read_trace(scout, scout.traces + index * TRACE_BYTES, wave.trace)
        is_stopped |= wave.stop == Stop.SYNC and wave.sync_credit == 0
        is_stopped |= wave.stop == Stop.YIELD and wave.trace <= wave.trace_limit  # asleep
    scout.present[Feature.INSTRUCTIONS.value] += launch.total.instructions - before
    scout.idle_turns += is_stopped and scout.watches_waits
    return progress


@entry_point
def run_scouts(scout_address: int, budget: int) -> int:
    """Stops short of `count` at a workgroup that waits for another.

    The first workgroup also leaves its features at milestones, each a fifth further on.
    """
    scout = _scout_at(scout_address)
    launch = launch_at(scout.launch)
    pause_at = launch.total.instructions + budget
    while scout.done < scout.count and scout.idle_turns < _MOST_IDLE_TURNS:
        if launch.total.instructions >= pause_at:
            return Progress.PAUSED.value
        if not scout.group:
            _start(scout, launch)
        progress = _take_turn(scout, launch)
        if progress == Progress.FAULTED:
            return progress.value
        if scout.milestone < MILESTONES:
            row = scout.milestones + 8 * FEATURES * scout.milestone
            copy_bytes((row, scout_address + _PRESENT, 8 * FEATURES))
            earlier = f64_at(row - 8 * FEATURES)[0] if scout.milestone else 0.0
            scout.milestone += f64_at(row)[0] >= 1.2 * earlier
        if progress == Progress.FINISHED:
            _finish(scout, launch)
    return Progress.FINISHED.value
