"""Starting workgroups and running their waves, in compiled code."""

from enum import IntEnum
from typing import Any

import numpy as np

from engine.emulator.handlers.form import RECORD
from engine.emulator.state import ADDRESS_BYTES, NO_CONFLICT, VGPR_BYTES, WAVE, Stop, Use
from engine.support.crew import fetch_add
from engine.support.native import (
    I8,
    I64,
    call_back,
    call_handler,
    clear_bytes,
    copy_bytes,
    i64_at,
    inlined,
    internal,
    operation,
    record_viewer,
)

NEVER = 1 << 62
# Waves drift apart on hardware too. This long after a barrier, global accesses may come in any
# order, and those to LDS may lead by _DRIFT.
_GLOBAL_STEP_TIME, _LDS_STEP_TIME, _DRIFT = 256, 1024, 64
_USES = len(Use)
_ID_PLACES = 6
_SET_BYTES = WAVE.itemsize + VGPR_BYTES  # v0 holds the ids

# What one runner of workgroups has done: a host thread, or a die of the timing model.
RUNNER = np.dtype(
    [
        *((name, np.int64) for name in ("instructions", "started", "finished")),
        *((name, np.int64) for name in ("faulty_group", "faulty_wave")),
        ("free_context", np.int64),  # a stack, so that the next workgroup's memory is warm
        # If the step is not 0, the places in scratch of its contexts, whatever the others do.
        *((name, np.int64) for name in ("next_scratch", "scratch_step")),
    ]
)
LAUNCH = np.dtype(
    [
        ("address", np.int64),
        ("records", np.int64),
        ("record_bytes", np.int64),
        ("groups", np.int64),
        ("grid_x", np.int64),
        ("grid_y", np.int64),
        ("xcds", np.int64),
        ("id_register", np.int64, _ID_PLACES),  # the SGPR that takes x, y, z, x, y or z; or -1
        ("id_shift", np.int64, _ID_PLACES),
        ("waves", np.int64),  # per workgroup
        ("wave_bytes", np.int64),
        ("templates", np.int64),  # the first bytes of each wave of a new workgroup
        ("template_bytes", np.int64),
        ("cleared_offset", np.int64),  # of the registers that a new wave may read unwritten
        ("cleared_bytes", np.int64),
        ("group_bytes", np.int64),  # a GROUP, its waves, then its LDS
        ("scratch", np.int64),
        ("scratch_wave_bytes", np.int64),
        ("capacity", np.int64),  # workgroups that the GPU can hold
        ("contexts", np.int64),  # room for a few more workgroups than that
        # 0, or per wave of a workgroup: the instruction count from which `on_alarm` is called.
        ("alarms", np.int64),
        ("on_alarm", np.int64),  # a callback(alarm_state, wave)
        ("alarm_state", np.int64),
        # Progress, zero at the start.
        ("contexts_used", np.int64),
        ("total", RUNNER),  # with what the others have handed in
    ]
)
GROUP = np.dtype(
    [
        ("time_limits", np.int64, _USES),  # an access after its limit must wait for other waves
        *((name, np.int64) for name in ("id", "live", "next_free", "scratch_place")),
    ]
)
GROUP_BYTES = GROUP.itemsize
_CONTEXTS_USED = LAUNCH.fields["contexts_used"][1]  # type: ignore[index]

launch_at, group_at, wave_at, _record_at = map(record_viewer, (LAUNCH, GROUP, WAVE, RECORD))


class Progress(IntEnum):
    PAUSED = 0
    FINISHED = 1
    FAULTED = 2


@inlined
def wave_address(launch: Any, group: int, index: int) -> int:
    return group + GROUP_BYTES + index * launch.wave_bytes


@inlined
def _new_context(launch: Any, runner: Any) -> int:
    number = fetch_add((launch.address + _CONTEXTS_USED, 1))
    address = launch.contexts + number * launch.group_bytes
    group_at(address).scratch_place = runner.next_scratch if runner.scratch_step else number
    runner.next_scratch += runner.scratch_step
    return address


@internal
def start_group(launch: Any, runner: Any, group_id: int) -> int:
    """Set up a workgroup's registers and LDS, and return its address."""
    address = runner.free_context
    if address:
        runner.free_context = group_at(address).next_free
    else:
        address = _new_context(launch, runner)
    # What templates do not fill is cleared, so that even a kernel that reads what it never wrote
    # runs the same every time.
    lds = wave_address(launch, address, launch.waves)
    clear_bytes((lds, address + launch.group_bytes - lds))
    group = group_at(address)
    group.id = group_id
    group.live = 1
    runner.started += 1

    row = group_id // launch.grid_x
    ids = (group_id - row * launch.grid_x, row % launch.grid_y, row // launch.grid_y)
    die = group_id % launch.xcds
    first_scratch = group.scratch_place * launch.waves
    for index in range(launch.waves):
        at = wave_address(launch, address, index)
        template = launch.templates + index * launch.template_bytes
        copy_bytes((at, template, _SET_BYTES))
        if launch.cleared_bytes:
            clear_bytes((at + launch.cleared_offset, launch.cleared_bytes))
        wave = wave_at(at)
        wave.lds, wave.vgpr_end, wave.time_limits = lds, launch.wave_bytes, address
        wave.scratch = launch.scratch + (first_scratch + index) * launch.scratch_wave_bytes
        wave.xcc_id = die
        for place in range(_ID_PLACES):
            if launch.id_register[place] >= 0:
                wave.sgpr[launch.id_register[place]] |= ids[place % 3] << launch.id_shift[place]
    return address


@inlined
def release_group(runner: Any, address: int) -> None:
    group = group_at(address)
    group.live = 0
    group.next_free = runner.free_context
    runner.free_context = address
    runner.finished += 1


@inlined
def hand_in(launch: Any, runner: Any) -> None:
    """Moves a runner's counts to the launch. The fault that is handed in first stays."""
    total = launch.total
    total.instructions += runner.instructions
    total.started += runner.started
    total.finished += runner.finished
    runner.instructions = runner.started = runner.finished = 0
    if not total.faulty_wave:
        total.faulty_group, total.faulty_wave = runner.faulty_group, runner.faulty_wave


@inlined
def executed(wave: Any) -> int:
    return wave.count_bias + wave.pc


@inlined
def _time(wave: Any) -> int:
    return executed(wave) + wave.time_bias


@inlined
def _record_address(launch: Any, wave: Any) -> int:
    return launch.records + wave.pc * launch.record_bytes


@inlined
def _prepare_round(launch: Any, group: int, releases_barrier: bool) -> None:
    """Find until when each Use is sure to overtake no conflicting access: see lockstep.py."""
    limits, running, last_pc, last_time = group_at(group).time_limits, 0, -1, 0
    for use in range(_USES):
        limits[use] = NEVER
    for index in range(launch.waves):
        wave = wave_at(wave_address(launch, group, index))
        if releases_barrier and wave.stop == Stop.BARRIER:
            wave.stop = Stop.YIELD
        elif wave.stop != Stop.YIELD and wave.stop != Stop.SYNC:
            continue
        running += 1
        if wave.pc != last_pc or _time(wave) < last_time:  # most are where the one before is
            last_pc, last_time = wave.pc, _time(wave)
            distances = _record_at(_record_address(launch, wave)).to_conflict
            for use in range(_USES):
                if distances[use] != NO_CONFLICT:
                    limits[use] = min(limits[use], _with_drift(use, last_time + distances[use]))
    if running == 1:
        for use in range(_USES):
            limits[use] = NEVER


@inlined
def _with_drift(use: int, time: int) -> int:
    if use >= Use.GLOBAL_READ:
        return NEVER if time > _GLOBAL_STEP_TIME else time
    return time + _DRIFT if time > _LDS_STEP_TIME else time


@operation
def _room_for_addresses(builder: Any, _: Any) -> Any:
    """On the stack, until the caller returns."""
    with builder.goto_entry_block():
        room = builder.alloca(I8, ADDRESS_BYTES)
    room.align = 64
    return builder.ptrtoint(room, I64)


@inlined
def _run_wave(launch: Any, runner: Any, at: int) -> None:
    wave = wave_at(at)
    before, record = executed(wave), _record_address(launch, wave)
    wave.addresses = _room_for_addresses((0,))
    wave.stop = call_handler((i64_at(record)[0], at, record))
    runner.instructions += executed(wave) - before
    if wave.stop == Stop.YIELD and launch.alarms and executed(wave) >= wave.count_limit:
        call_back((launch.on_alarm, launch.alarm_state, at))


@inlined
def _lead(group: int, wave: Any) -> int:
    """How far a wave is past the first of the time limits."""
    limits, lead = group_at(group).time_limits, 0
    for use in range(_USES):
        lead = max(lead, _time(wave) - limits[use])
    return lead


@internal
def advance_group(launch: Any, runner: Any, group: int) -> Progress:
    """Run a workgroup's waves, through barriers, until they can go no further.

    A wave that is held for the others stops with SYNC. If none of them can run, as when their
    traces are full, a credit lets it go ahead of them.
    """
    at_start, releases_barrier = runner.instructions, False
    yielded = credited = leaders = 0  # a bit for each wave
    while True:
        _prepare_round(launch, group, releases_barrier)
        at_round = runner.instructions
        live = waiting = held = 0
        for index in range(launch.waves):
            at = wave_address(launch, group, index)
            wave = wave_at(at)
            runnable, lead = wave.stop == Stop.YIELD and not yielded >> index & 1, 0
            if wave.stop == Stop.SYNC and wave.is_held:
                runnable, wave.is_held = True, 0
                if wave.trace and not wave.on_step and wave.sync_credit > 0:
                    wave.sync_credit -= 1  # or it would go to a later instruction, too early
                    credited |= 1 << index
                if leaders >> index & 1:
                    lead = _lead(group, wave) * 3 // 2  # a growing lead makes this rare
            elif wave.stop == Stop.SYNC and wave.sync_credit > 0:
                runnable, lead = True, _lead(group, wave)  # it has had its turn
            if runnable and wave.trace <= wave.trace_limit:
                wave.time_bias -= lead
                _run_wave(launch, runner, at)
                if wave.stop > Stop.END:
                    runner.faulty_group, runner.faulty_wave = group, at
                    return Progress.FAULTED
                if wave.stop != Stop.BARRIER:
                    wave.time_bias += lead
                    yielded |= (wave.stop == Stop.YIELD) << index
                    held |= wave.is_held
            live += wave.stop != Stop.END
            waiting += wave.stop == Stop.BARRIER
        if live == 0:
            return Progress.FINISHED
        releases_barrier, is_stuck = waiting == live, runner.instructions == at_round
        can_force = runner.instructions == at_start and leaders != credited
        if not releases_barrier and (not held or (is_stuck and not can_force)):
            return Progress.PAUSED
        leaders = credited if is_stuck else 0
