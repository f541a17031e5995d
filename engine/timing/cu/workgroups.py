"""A workgroup's life on a CU: its start, running ahead in the emulator, barriers and the end."""

from typing import Any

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
from engine.emulator.state import TRACE_KIND_BITS, Stop
from engine.gpu import SIMDS
from engine.support.native import call_back, i64_at, inlined, internal, word
from engine.timing.cu.issue import rank, schedule, suspend, update_simd
from engine.timing.dispatcher import has_group, take_group
from engine.timing.records import (
    SLOTS_PER_SIMD,
    TIMED_GROUP_BYTES,
    TIMED_WAVE_BYTES,
    TRACE_AHEAD_BYTES,
    TRACE_BYTES,
    timed_group_at,
    timed_wave_at,
)

_NOT_STARTED = 0
_RUNNING, _WAITING, _RELEASED = range(3)


@inlined
def _slot(group: Any, index: int) -> int:
    """Consecutive waves go round the SIMDs."""
    place = group.first + index
    return (place & (SIMDS - 1)) * SLOTS_PER_SIMD + (place >> 2)


@inlined
def wave_in(cu: Any, slot: int) -> Any:
    return timed_wave_at(cu.waves + slot * TIMED_WAVE_BYTES)


@inlined
def group_in(cu: Any, place: int) -> Any:
    return timed_group_at(cu.groups + place * TIMED_GROUP_BYTES)


@inlined
def _update_simds(cu: Any) -> None:
    for simd in range(SIMDS):
        update_simd(cu, simd)


@internal
def start_next_group(chip: Any, die: Any, cu: Any, place: int, time: int) -> None:
    """Give a free place on a CU its die's next workgroup, if there is one."""
    if not has_group(chip, die):
        return
    launch, group = launch_at(die.launch), group_in(cu, place)
    group.id, start = take_group(chip, die, time)
    group.context, group.first = _NOT_STARTED, place * launch.waves
    group.live, group.waiting, group.end = launch.waves, 0, start
    cu.age += 1
    cu.live_groups += 1
    if chip.on_dispatch:
        call_back((chip.on_dispatch, chip.address, cu.address))
    entry = wave_at(launch.templates).pc
    for index in range(launch.waves):
        slot = _slot(group, index)
        wave = wave_in(cu, slot)
        wave.pc = wave.next_event = wave.horizon = entry
        wave.cursor = wave.trace_end = wave.vm_issued = wave.lgkm_issued = 0
        wave.at_barrier = _RUNNING
        if chip.choose_wave:
            wave.instructions = wave.last_issue = 0
        wave.due = wave.scalar_ready = wave.second_fetch_ready = start
        wave.stop, wave.lanes, wave.group, wave.index = Stop.YIELD, 64, place, index
        cu.keys[slot] = rank(cu.age, slot)
        schedule(cu, slot, start, False)
    _update_simds(cu)


@inlined
def find_next_event(wave: Any) -> None:
    has_entry = wave.cursor < wave.trace_end
    wave.next_event = word(wave.cursor, 0) >> TRACE_KIND_BITS if has_entry else wave.horizon


@internal
def run_ahead(chip: Any, die: Any, cu: Any, asker: Any, time: int) -> None:
    """Emulate a workgroup until its traces are full, so that its registers stay in the host's
    cache. Only the wave that asks may take a step whose order among waves matters."""
    launch, group = launch_at(die.launch), group_in(cu, asker.group)
    is_new = group.context == _NOT_STARTED
    if is_new:
        group.context = start_group(launch, die.runner, group.id)
    for index in range(launch.waves):
        slot = _slot(group, index)
        timed, wave = wave_in(cu, slot), wave_at(wave_address(launch, group.context, index))
        if timed.cursor == timed.trace_end:
            timed.cursor = wave.trace = cu.traces + slot * TRACE_BYTES
            wave.trace_limit = wave.trace + TRACE_AHEAD_BYTES
        if is_new:
            wave.observer, wave.observer_state = chip.observer, die.observer_state
            wave.count_limit = i64_at(launch.alarms)[index] if launch.alarms else NEVER
            wave.xcc_id = die.index
            wave.hardware_id = _hardware_id(slot, cu.index)
        wave.sync_credit = index == asker.index and wave.stop == Stop.SYNC
        wave.clock = chip.first_cycle + time
        wave.realtime = int(wave.clock * chip.realtime_per_cycle)
    progress = advance_group(launch, die.runner, group.context)
    for index in range(launch.waves):
        timed = wave_in(cu, _slot(group, index))
        wave = wave_at(wave_address(launch, group.context, index))
        timed.trace_end, timed.horizon, timed.stop = wave.trace, wave.pc, wave.stop
        find_next_event(timed)
    if progress == Progress.FINISHED:
        release_group(die.runner, group.context)
    die.faulted |= progress == Progress.FAULTED


@inlined
def is_at_ordered_step(die: Any, cu: Any, timed: Any) -> bool:
    """Whether a wave has stopped before an access whose order other dies can tell."""
    if timed.stop != Stop.SYNC:
        return False
    at = wave_address(launch_at(die.launch), group_in(cu, timed.group).context, timed.index)
    return not wave_at(at).is_held or wave_at(at).on_step != 0


@inlined
def _hardware_id(slot: int, cu_in_die: int) -> int:
    """HW_ID: wave, SIMD, CU and shader engine."""
    simd, engine = slot // SLOTS_PER_SIMD, cu_in_die & 3
    return slot % SLOTS_PER_SIMD | simd << 4 | (cu_in_die >> 2 & 15) << 8 | engine << 13


@internal
def _release_barrier(chip: Any, die: Any, cu: Any, group: Any, time: int) -> None:
    group.waiting = 0
    for index in range(launch_at(die.launch).waves):
        slot = _slot(group, index)
        if wave_in(cu, slot).at_barrier == _WAITING:
            wave_in(cu, slot).at_barrier = _RELEASED
            schedule(cu, slot, time + chip.barrier_cycles, False)
    _update_simds(cu)


@inlined
def pass_barrier(chip: Any, die: Any, cu: Any, slot: int, time: int) -> bool:
    """Whether the wave was released. If not, it now waits, and will ask again."""
    wave = wave_in(cu, slot)
    if wave.at_barrier == _RELEASED:
        wave.at_barrier = _RUNNING
        return True
    group = group_in(cu, wave.group)
    wave.at_barrier = _WAITING
    suspend(cu, slot)
    group.waiting += 1
    if group.waiting == group.live:
        _release_barrier(chip, die, cu, group, time)
    return False


@inlined
def end_wave(chip: Any, die: Any, cu: Any, slot: int, time: int, drained: int) -> None:
    """`drained` is when the wave's last access completes."""
    place = wave_in(cu, slot).group
    group = group_in(cu, place)
    suspend(cu, slot)
    group.end = max(group.end, drained)
    group.live -= 1
    if group.live == 0:
        die.end = max(die.end, group.end)
        cu.live_groups -= 1
        start_next_group(chip, die, cu, place, group.end)
    elif group.waiting == group.live:
        _release_barrier(chip, die, cu, group, time)
