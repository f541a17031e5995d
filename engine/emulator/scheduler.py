"""Starting workgroups and running their waves, in compiled code."""

from enum import IntEnum
from typing import Any

import numpy as np

from engine.emulator.state import TRACE_KIND_BITS, TRACE_LANE_BITS, WAVE, Stop
from engine.native import (
    call_handler,
    clear_bytes,
    copy_bytes,
    entry_point,
    i64_at,
    inlined,
    internal,
    record_viewer,
    word,
)

NEVER = 1 << 62
# A wave's turn in an untimed launch. Few sync credits make a spinning wave give way soon.
_TURN_INSTRUCTIONS = 1 << 14
_TURN_SYNC_CREDITS = 32

LAUNCH = np.dtype(
    [
        ("records", np.int64),
        ("record_bytes", np.int64),
        ("groups", np.int64),
        ("grid_x", np.int64),
        ("grid_y", np.int64),
        ("id_register", np.int64, 3),  # the SGPR that takes each workgroup id, or -1
        ("id_shift", np.int64, 3),
        ("waves", np.int64),  # per workgroup
        ("wave_bytes", np.int64),
        ("templates", np.int64),  # the first bytes of each wave of a new workgroup
        ("template_bytes", np.int64),
        ("group_bytes", np.int64),  # a GROUP, its waves, then its LDS
        ("scratch", np.int64),
        ("scratch_wave_bytes", np.int64),
        ("capacity", np.int64),  # workgroups that the GPU can hold
        ("contexts", np.int64),  # room for `capacity` workgroups
        ("resident", np.int64),  # room for a list of them
        ("cuts", np.int64),  # 0, or per wave of a workgroup: where sampling ends it
        ("exit_branch", np.int64),  # 0, or the end of a loop that a cut wave leaves instead
        # Progress, zero at the start.
        ("contexts_used", np.int64),
        ("free_context", np.int64),  # a stack, so that the next workgroup's memory is warm
        ("started", np.int64),
        ("finished", np.int64),
        ("instructions", np.int64),
        ("turn", np.int64),
        ("finished_last_round", np.int64),
        ("faulty_group", np.int64),
        ("faulty_wave", np.int64),
    ]
)
GROUP = np.dtype(dict(names=["id", "live", "next_free"], formats=[np.int64] * 3, itemsize=64))
GROUP_BYTES = GROUP.itemsize

launch_at, group_at, wave_at = map(record_viewer, (LAUNCH, GROUP, WAVE))


class Progress(IntEnum):
    PAUSED = 0
    FINISHED = 1
    FAULTED = 2


@inlined
def wave_address(launch: Any, group: int, index: int) -> int:
    return group + GROUP_BYTES + index * launch.wave_bytes


@internal
def start_group(launch: Any, group_id: int) -> int:
    """Set up a workgroup's registers and LDS, and return its address."""
    address = launch.free_context
    if address:
        launch.free_context = group_at(address).next_free
    else:
        address = launch.contexts + launch.contexts_used * launch.group_bytes
        launch.contexts_used += 1
    # What templates do not fill is cleared, so that even a kernel that reads what it never wrote
    # runs the same every time.
    lds = wave_address(launch, address, launch.waves)
    clear_bytes((lds, address + launch.group_bytes - lds))
    group = group_at(address)
    group.id = group_id
    group.live = 1
    launch.started += 1

    row = group_id // launch.grid_x
    ids = (group_id - row * launch.grid_x, row % launch.grid_y, row // launch.grid_y)
    first_scratch = (address - launch.contexts) // launch.group_bytes * launch.waves
    for index in range(launch.waves):
        at = wave_address(launch, address, index)
        copy_bytes((at, launch.templates + index * launch.template_bytes, launch.template_bytes))
        clear_bytes((at + launch.template_bytes, launch.wave_bytes - launch.template_bytes))
        wave = wave_at(at)
        wave.lds = lds
        wave.scratch = launch.scratch + (first_scratch + index) * launch.scratch_wave_bytes
        for axis in range(3):
            if launch.id_register[axis] >= 0:
                wave.sgpr[launch.id_register[axis]] |= ids[axis] << launch.id_shift[axis]
    return address


@inlined
def release_group(launch: Any, address: int) -> None:
    group = group_at(address)
    group.live = 0
    group.next_free = launch.free_context
    launch.free_context = address
    launch.finished += 1


@inlined
def _cut_short(launch: Any, wave: Any, executed: int) -> None:
    """End a traced wave, or undo its last branch, so that it runs the code after its main loop."""
    last_entry = wave.trace - 8
    is_at_exit = (
        word(last_entry, 0) == launch.exit_branch << TRACE_KIND_BITS
        and word(last_entry, 1) >> TRACE_LANE_BITS == wave.pc
    )
    if launch.exit_branch and is_at_exit:
        wave.trace, wave.pc, wave.count_limit = last_entry, launch.exit_branch + 1, NEVER
        wave.count_bias = executed - wave.pc
    elif not launch.exit_branch or executed > 3 * wave.count_limit:
        wave.stop = Stop.END


@internal
def advance_group(launch: Any, group: int) -> Progress:
    """Run a workgroup's waves, through barriers, until they can go no further."""
    while True:
        live = waiting = 0
        for index in range(launch.waves):
            at = wave_address(launch, group, index)
            wave = wave_at(at)
            runnable = wave.stop == Stop.YIELD or (wave.stop == Stop.SYNC and wave.sync_credit > 0)
            if runnable and wave.trace <= wave.trace_limit:
                before = wave.count_bias + wave.pc
                record = launch.records + wave.pc * launch.record_bytes
                wave.stop = call_handler((i64_at(record)[0], at, record))
                executed = wave.count_bias + wave.pc
                launch.instructions += executed - before
                if wave.stop > Stop.END:
                    launch.faulty_group, launch.faulty_wave = group, at
                    return Progress.FAULTED
                if wave.stop == Stop.YIELD and launch.cuts and executed >= wave.count_limit:
                    _cut_short(launch, wave, executed)
            live += wave.stop != Stop.END
            waiting += wave.stop == Stop.BARRIER
        if live == 0:
            return Progress.FINISHED
        if waiting < live:
            return Progress.PAUSED
        for index in range(launch.waves):
            wave = wave_at(wave_address(launch, group, index))
            if wave.stop == Stop.BARRIER:
                wave.stop = Stop.YIELD


@inlined
def _start_round(launch: Any) -> None:
    """One workgroup at a time runs fastest, but one that never ends may be waiting for another:
    a round in which none ends doubles their number, up to what the GPU can hold."""
    count = launch.started - launch.finished
    wanted = 2 * count if launch.finished == launch.finished_last_round else count
    wanted = min(max(wanted, 1), launch.capacity, launch.groups - launch.finished)
    for place in range(count, wanted):
        i64_at(launch.resident)[place] = start_group(launch, launch.started)
    launch.finished_last_round = launch.finished
    launch.turn = 0


@entry_point
def run_untimed(launch_address: int, budget: int) -> int:
    """Run about `budget` instructions of a launch."""
    launch = launch_at(launch_address)
    resident = i64_at(launch.resident)
    pause_at = launch.instructions + budget
    while launch.finished < launch.groups:
        if launch.instructions >= pause_at:
            return Progress.PAUSED.value
        if launch.turn >= launch.started - launch.finished:
            _start_round(launch)
        group = resident[launch.turn]
        for index in range(launch.waves):
            wave = wave_at(wave_address(launch, group, index))
            wave.count_limit = wave.count_bias + wave.pc + _TURN_INSTRUCTIONS
            wave.sync_credit = _TURN_SYNC_CREDITS
        progress = advance_group(launch, group)
        if progress == Progress.FAULTED:
            return progress.value
        if progress == Progress.FINISHED:
            release_group(launch, group)
            resident[launch.turn] = resident[launch.started - launch.finished]
        else:
            launch.turn += 1
    return Progress.FINISHED.value
