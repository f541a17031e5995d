"""A CU's LDS, as a queue."""

from typing import Any

from engine.support.native import inlined, word
from engine.timing.cu.lds_banks import CYCLE_BITS

_CROSS_LANE_CYCLES = 2  # 64 dwords through a path of 32


@inlined
def take_bank_cycles(die: Any, wave: Any) -> int:
    """Reads a trace entry."""
    cycles = word(wave.cursor, 1)
    wave.cursor += 8
    die.events.lds_bank_conflict_cycles += cycles >> CYCLE_BITS
    return cycles & ((1 << CYCLE_BITS) - 1)


@inlined
def use_lds(chip: Any, die: Any, cu: Any, bank_cycles: int, time: int) -> float:
    """When an access completes. One between lanes has no bank cycles."""
    busy = (bank_cycles or _CROSS_LANE_CYCLES) + chip.lds_issue_cycles
    cu.lds_free = max(cu.lds_free, time) + busy
    die.events.lds_cycles += busy
    return cu.lds_free + (chip.lds_latency_cycles if bank_cycles else chip.cross_lane_cycles)
