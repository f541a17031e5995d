"""Choosing the next wave of a CU: the one that is ready first, then by priority, then the oldest.

A wave's key packs (cycle when ready, priority, age, slot), so that the least key wins. A wave that
wants the vector ALU is not ready before that is free: its gate holds the rest of its key, to be
added to that cycle. Other waves' gates are so low that they never count.
"""

from typing import Any

from engine.gpu import SIMDS
from engine.support.native import inlined
from engine.timing.records import ISSUE_CYCLES, SLOTS, SLOTS_PER_SIMD, compute_unit_at

SLOT_BITS, AGE_BITS, PRIORITY_BITS = 5, 13, 2
_PRIORITY_SHIFT = SLOT_BITS + AGE_BITS
TIME_SHIFT = _PRIORITY_SHIFT + PRIORITY_BITS
ASLEEP = 1 << 62
_RANK = (1 << TIME_SHIFT) - 1
_OPEN = -ASLEEP


@inlined
def next_key(cu: Any) -> int:
    return min(min(cu.next_keys[0], cu.next_keys[1]), min(cu.next_keys[2], cu.next_keys[3]))


@inlined
def slot_of(key: int) -> int:
    return key & (SLOTS - 1)


@inlined
def age_of(key: int) -> int:
    return key >> SLOT_BITS & ((1 << AGE_BITS) - 1)


@inlined
def is_rival(key: int, other: int) -> bool:
    """Whether two waves are ready in the same cycle, with the same priority."""
    return key >> _PRIORITY_SHIFT == other >> _PRIORITY_SHIFT


@inlined
def rank(age: int, slot: int) -> int:
    """That of a wave with the lowest priority."""
    return (age << SLOT_BITS | slot | -1 << _PRIORITY_SHIFT) & _RANK


@inlined
def set_priority(cu: Any, slot: int, priority: int) -> None:
    cu.keys[slot] = (cu.keys[slot] | 3 << _PRIORITY_SHIFT) ^ priority << _PRIORITY_SHIFT


@inlined
def schedule(cu: Any, slot: int, time: int, wants_alu: bool) -> None:
    own_rank = cu.keys[slot] & _RANK
    turn = (time + ISSUE_CYCLES - 1) & -ISSUE_CYCLES
    cu.keys[slot] = turn << TIME_SHIFT | own_rank
    cu.gates[slot] = own_rank if wants_alu else _OPEN


@inlined
def suspend(cu: Any, slot: int) -> None:
    cu.keys[slot] = ASLEEP | cu.keys[slot] & _RANK
    cu.gates[slot] = _OPEN


@inlined
def _gated(slots: Any, slot: int, free: int) -> int:
    return max(slots.keys[slot], (free << TIME_SHIFT) + slots.gates[slot])


@inlined
def gated_key(cu: Any, simd: int, slot: int) -> int:
    return _gated(cu, slot, cu.valu_free[simd])


@inlined
def _lesser_of_pair(slots: Any, slot: int, free: int) -> int:
    return min(_gated(slots, slot, free), _gated(slots, slot + 1, free))


@inlined
def update_simd(cu: Any, simd: int) -> None:
    """A tree of comparisons, since every step of a CU waits for this."""
    simd &= SIMDS - 1
    # A view in which the SIMD's slots come first, so that their offsets are constants.
    slots, free = compute_unit_at(cu.address + 8 * SLOTS_PER_SIMD * simd), cu.valu_free[simd]
    low = min(_lesser_of_pair(slots, 0, free), _lesser_of_pair(slots, 2, free))
    high = min(_lesser_of_pair(slots, 4, free), _lesser_of_pair(slots, 6, free))
    cu.next_keys[simd] = min(low, high)
