"""Letting a policy choose among the waves of a SIMD that are ready in the same cycle."""

from typing import Any

from engine.support.native import call_with_two, internal
from engine.timing.cu.issue import ASLEEP, TIME_SHIFT, age_of, gated_key, is_rival, slot_of
from engine.timing.cu.wait_counters import vm_time
from engine.timing.cu.workgroups import wave_in
from engine.timing.records import (
    READY_WAVE_BYTES,
    SLOTS_PER_SIMD,
    VM_RING,
    ready_wave_at,
)


@internal
def choose_wave(chip: Any, die: Any, cu: Any, first_key: int) -> int:
    """The slot of the wave that goes next. `first_key` is that of the oldest that could."""
    simd, now = slot_of(first_key) // SLOTS_PER_SIMD, first_key >> TIME_SHIFT
    first, count, key = simd * SLOTS_PER_SIMD, 0, first_key
    while is_rival(key, first_key):
        slot, ready = slot_of(key), ready_wave_at(die.ready_waves + count * READY_WAVE_BYTES)
        wave = wave_in(cu, slot)
        ready.slot, ready.workgroup, ready.pc = slot - first, age_of(key), wave.pc
        ready.instructions, ready.last_issue = wave.instructions, wave.last_issue
        ready.issued_last = wave.instructions > 0 and cu.last_slots[simd] == slot
        ready.accesses = 0
        while ready.accesses < VM_RING - 1 and vm_time(wave, ready.accesses) > now:
            ready.accesses += 1
        count, passed, key = count + 1, key, ASLEEP
        for other in range(first, first + SLOTS_PER_SIMD):
            if gated_key(cu, simd, other) > passed:
                key = min(key, gated_key(cu, simd, other))
    chosen = call_with_two((chip.choose_wave, die.ready_waves, count)) if count > 1 else 0
    if not 0 <= chosen < count:
        chip.wave_scheduling_failed, chosen = 1, 0
    return first + ready_wave_at(die.ready_waves + chosen * READY_WAVE_BYTES).slot


@internal
def note_turn(cu: Any, slot: int, now: int, instructions: int) -> None:
    if instructions:
        wave = wave_in(cu, slot)
        wave.instructions += instructions
        wave.last_issue, cu.last_slots[slot // SLOTS_PER_SIMD] = now, slot
