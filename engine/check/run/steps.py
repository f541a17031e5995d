"""The observer of instructions: waits, barriers, fences, and the suspects of the static checks."""

from typing import Any

from engine.check.code.effects import COUNTER_LIMITS, Queue
from engine.check.code.flows import DIRTY, MOST_SOURCES
from engine.check.findings import Kind
from engine.check.run.batches import pass_batch
from engine.check.run.garbage import clear_targets, garbage_of, pass_on_garbage
from engine.check.run.notes import note
from engine.check.run.order import add_release, horizon_of, joined
from engine.check.run.races import forget
from engine.check.run.records import (
    GROUP_STATE_BYTES,
    LINE,
    NONE,
    RING,
    WAVE_STATE,
    WAVE_STATE_BYTES,
    Event,
    check_at,
    exec_of,
    group_state_at,
    line_in,
    mark_in,
    peer_of,
    state_at,
    step_in,
    suspect_in,
)
from engine.emulator.scheduler import GROUP_BYTES, group_at, launch_at, wave_at
from engine.support.native import callback, clear_bytes, copy_bytes, inlined, internal, lowest_bit

_BEFORE_RING = WAVE_STATE.fields["ring"][1]  # type: ignore[index]
_LINE_RECORD = LINE.itemsize
_VM, _ANY = Queue.VM.value, Queue.ANY_VM.value


@inlined
def _start_group(check: Any, context: int, group_id: int) -> int:
    """The state of the workgroup in a context, which is reset if that is a new one."""
    while check.contexts_seen <= context:
        address = check.groups + check.contexts_seen * check.group_bytes
        clear_bytes((address + check.lds_offset, check.lds_lines * _LINE_RECORD))
        group_state_at(address).id = NONE
        check.contexts_seen += 1
    address = check.groups + context * check.group_bytes
    group = group_state_at(address)
    if group.id != group_id:
        clear_bytes((address, GROUP_STATE_BYTES))
        group.id, group.skippers_store = group_id, NONE
        for number in range(check.lds_lines):
            line = line_in(address + check.lds_offset, number)
            forget(check, line)
            line.defined = 0
    return address


@internal
def _start_wave(check: Any, wave_address: int) -> None:
    launch, wave = launch_at(check.launch), wave_at(wave_address)
    context = wave.time_limits  # which lie at the start of the emulator's workgroup
    group_id = group_at(context).id
    group = _start_group(check, (context - launch.contexts) // launch.group_bytes, group_id)
    number = (wave_address - context - GROUP_BYTES) // launch.wave_bytes
    state = wave.own_step_state = group + GROUP_STATE_BYTES + number * check.wave_bytes
    clear_bytes((state, _BEFORE_RING))
    fresh_bytes = check.marks_offset - WAVE_STATE_BYTES
    copy_bytes((state + WAVE_STATE_BYTES, check.fresh_registers, fresh_bytes))
    clear_bytes((state + check.marks_offset, check.wave_bytes - check.marks_offset))
    me = state_at(state)
    me.group, me.group_id, me.number, me.lanes = group, group_id, number, exec_of(wave)
    me.count = me.last_store = NONE


@inlined
def _wait(check: Any, me: Any, counter: int, count: int) -> None:
    """All but the last `count` operations of a counter are complete."""
    before = me.done[counter]
    if count == 0:
        me.done[counter] = me.done[counter + _ANY] = check.clock
    elif me.issued[counter] >= count:
        me.done[counter] = max(before, me.ring[counter, me.issued[counter] - count & RING - 1])
    if counter == _VM and check.global_messages and before < me.done[_VM]:
        if 0 < me.flush < me.done[_VM]:
            add_release(check, me, me.flush, True)
            me.flush = 0
        if me.coherent and before <= me.coherent:
            add_release(check, me, me.done[_VM], False)


@internal
def _release_barrier(check: Any, me: Any) -> None:
    """The first wave to go on finds all others at the barrier, or ended."""
    group, known, waves = group_state_at(me.group), 0, launch_at(check.launch).waves
    group.barrier_time, barrier = check.clock, me.barrier
    for number in range(waves):
        peer = peer_of(check, me.group, number)
        if peer.known != group.known:
            known = joined(check, known, peer.known)
        if peer.has_ended and peer.last_store != NONE:
            group.skipper, group.skipped_barrier = number, barrier
            group.skippers_store = peer.last_store
        peer.settled[0], peer.settled[1] = peer.done[0], peer.done[1]
        peer.is_at_barrier, peer.last_store = 0, NONE
    group.known = known or group.known  # each wave knew at least that
    for number in range(waves):
        peer_of(check, me.group, number).known = group.known


@inlined
def _confirm(check: Any, state: int, step: Any, index: int, active: int) -> None:
    me = state_at(state)
    for number in range(step.first_suspect, step.first_suspect + step.suspect_count):
        suspect = suspect_in(check.suspects, number)
        mark = mark_in(state + check.marks_offset, suspect.mark)
        if suspect.queue == NONE:
            kind, lanes = Kind.MISSING_WAIT_STATES.value, 0
            is_confirmed = me.count - mark.count == suspect.distance
        else:
            kind, lanes = Kind.MISSING_WAIT.value, mark.lanes & (active | step.reads_all)
            is_confirmed = mark.time >= me.done[suspect.queue] and lanes != 0
        if mark.time and is_confirmed:
            lane = lowest_bit((lanes & active,)) if lanes & active and not step.reads_all else NONE
            found = note(check, me, kind, suspect.first, index, lane)
            if found.detail == NONE:
                found.suspect, found.detail = number + 1, 0


@internal
def _take_special_step(check: Any, wave_address: int, step: Any, index: int) -> bool:
    """False if the wave has been here already, and had to stop."""
    wave = wave_at(wave_address)
    state, event, active = wave.own_step_state, step.event, exec_of(wave)
    me = state_at(state)
    if me.count == wave.count_bias + index:
        return False
    me.count = wave.count_bias + index
    me.now = check.clock = check.clock + 1
    if me.is_at_barrier:
        _release_barrier(check, me)
    _confirm(check, state, step, index, active)
    if step.mark != NONE:
        mark = mark_in(state + check.marks_offset, step.mark)
        mark.time, mark.count, mark.lanes = me.now, me.count, active | step.writes_all
    for counter in range(2):
        if step.counts_in >> counter & 1:
            _wait(check, me, counter, COUNTER_LIMITS[counter])
            me.ring[counter, me.issued[counter] & RING - 1] = me.now
            me.issued[counter] += 1
        elif event == Event.WAIT or event == Event.END:
            _wait(check, me, counter, step.wait_counts[counter])
    if event == Event.BARRIER:
        me.is_at_barrier, me.barrier = 1, index
        if me.lanes & ~active:
            me.absent, me.partial_barrier = me.lanes & ~active, index
    elif event == Event.END:
        me.has_ended = 1
    elif event == Event.FLUSH and check.global_messages:
        me.flush, me.flush_barrier = me.now, group_state_at(me.group).barrier_time
        if me.stored <= me.done[_VM]:  # then LLVM leaves out the wait for it
            add_release(check, me, me.flush, True)
            me.flush = 0
    elif event == Event.INVALIDATE:
        group = group_state_at(me.group)
        group.fresh = max(group.fresh, horizon_of(check, me.known))
    elif event == Event.INDEXING:
        for register in range(check.registers):
            garbage_of(state)[register] = -1 if register == DIRTY else 0
    return True


@callback
def on_step(wave_address: int, index: int) -> None:
    wave = wave_at(wave_address)
    check = check_at(wave.step_state)
    if not wave.own_step_state:
        _start_wave(check, wave_address)
    step = step_in(check.steps, index)
    if step.is_special and not _take_special_step(check, wave_address, step, index):
        return
    garbage, active, read = garbage_of(wave.own_step_state), exec_of(wave), 0
    me = state_at(wave.own_step_state)
    if step.starts_batch:
        me.is_batch_clean = pass_batch(garbage, check.batch_registers, step, active)
    wave.first_unwatched, wave.unwatched_count = index + 1, step.plain_followers * me.is_batch_clean
    if me.is_batch_clean:
        return
    for number in range(MOST_SOURCES):
        read |= garbage[step.sources[number]]
    if read & (active | step.reads_all):
        pass_on_garbage(check, wave_address, step, index)
    else:
        clear_targets(garbage, step, active)
