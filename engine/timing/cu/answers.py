"""Handing the fabric's answers to the caches and the waves that await them."""

from typing import Any

import numpy as np

from engine.support.native import i64_at, inlined, internal, prefetch
from engine.timing.cu.issue import schedule, suspend, update_simd
from engine.timing.cu.wait_counters import settle, wait_time
from engine.timing.cu.workgroups import wave_in
from engine.timing.memory.link import new_note, request_of
from engine.timing.records import (
    LGKM_RING,
    NOTE_BYTES,
    SLOTS_PER_SIMD,
    TIMED_WAVE_BYTES,
    VM_DONE_OFFSET,
    VM_RING,
    Kind,
    Step,
    compute_unit_at,
    note_at,
)

_AHEAD = 12  # requests or notes, whose cells the host fetches early


@inlined
def park(die: Any, cu: Any, slot: int, time: int, vm_count: int, lgkm_count: int) -> None:
    """The wave sleeps until its counters have fallen that far, and at least until `time`."""
    note = new_note(die, Step.WAKE.value, float(time), cu.address)
    note.slot, note.vm, note.lgkm = slot, vm_count, lgkm_count
    suspend(cu, slot)


@inlined
def _fill_cell(chip: Any, cell: int, request: int, time: float) -> None:
    if cell and i64_at(cell)[0] == -request - 1:  # or else another line has taken its place
        i64_at(cell)[0] = chip.origin + int(time)


@inlined
def _complete(note: Any, done: float) -> None:
    cu = compute_unit_at(note.address)
    wave = wave_in(cu, np.int64(note.slot))
    if note.return_cycles:
        cu.l1_returned = done = max(done, cu.l1_returned + note.return_cycles)
        cu.awaits_fabric = 0
    if note.vm >= 0:
        settle(wave.vm_done, VM_RING, wave.vm_issued, np.int64(note.vm), int(done))
    if note.lgkm >= 0:
        settle(wave.lgkm_done, LGKM_RING, wave.lgkm_issued, np.int64(note.lgkm), int(done))


@inlined
def _wake(note: Any) -> None:
    cu, slot = compute_unit_at(note.address), np.int64(note.slot)
    time = wait_time(wave_in(cu, slot), np.int64(note.vm), np.int64(note.lgkm))
    schedule(cu, slot, max(time, int(note.time)), False)
    update_simd(cu, slot // SLOTS_PER_SIMD)


@inlined
def _prefetch_for(note: Any) -> None:
    if note.step == Step.ANSWER:
        prefetch((note.address,))
    else:
        address = compute_unit_at(note.address).waves + note.slot * TIMED_WAVE_BYTES
        prefetch((address + 64,))
        prefetch((address + VM_DONE_OFFSET + 8 * max(note.vm, 0),))


@internal
def take_answers(chip: Any, die: Any) -> None:
    for number in range(die.request_count):
        prefetch((request_of(die, min(number + _AHEAD, die.request_count - 1)).cell,))
        request = request_of(die, number)
        _fill_cell(chip, request.cell, number, request.time)
        if Kind.WRITE <= request.kind <= Kind.WRITE_OF_FETCHED:
            die.written = max(die.written, request.time)
    # The link holds only so many writes that have not been answered.
    die.write_free = max(die.write_free, die.written - chip.fabric_write_queue_cycles)
    latest = 0.0
    for number in range(die.note_count):
        _prefetch_for(note_at(die.notes + min(number + _AHEAD, die.note_count - 1) * NOTE_BYTES))
        note = note_at(die.notes + number * NOTE_BYTES)
        if note.step == Step.ANSWER:
            answer = request_of(die, note.request).time
            _fill_cell(chip, note.address, np.int64(note.request), answer)
            latest = max(latest, answer + note.time)
        elif note.step == Step.COMPLETE:
            _complete(note, max(latest, note.time))
            latest = 0.0
        else:
            _wake(note)
    die.request_count = die.note_count = 0
