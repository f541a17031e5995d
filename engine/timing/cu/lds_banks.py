"""How many cycles the LDS banks take for one instruction's addresses."""

from typing import Any

import numpy as np

from engine.emulator.state import Access
from engine.support.native import (
    clear_bytes,
    i64_at,
    inlined,
    internal,
    lowest_bit,
    record_viewer,
    u32_at,
    word,
)
from engine.support.vectors import pattern_hash
from engine.timing.memory.hashing import scramble

_REMEMBERED_PATTERNS = 4096
LDS_BANKS = np.dtype(
    [
        ("banks", np.int64),
        ("depths", np.uint8, 64),
        ("dwords", np.uint32, (64, 64)),
        ("patterns", np.int64, (_REMEMBERED_PATTERNS, 2)),
    ]
)
_DEPTHS = LDS_BANKS.fields["depths"][1]  # type: ignore[index]
_DWORDS = LDS_BANKS.fields["dwords"][1]  # type: ignore[index]
_PATTERNS = LDS_BANKS.fields["patterns"][1]  # type: ignore[index]
_banks_at = record_viewer(LDS_BANKS)
CYCLE_BITS = 16


@inlined
def bank_cycles(state: int, addresses: int, access: int, lanes: int, lane_bytes: int) -> int:
    """The cycles taken, and above CYCLE_BITS those of them that are due to conflicts.

    Moving all addresses by whole dwords changes nothing, so loops meet few distinct patterns.
    """
    origin = word(addresses, lowest_bit((lanes,))) & ~3
    key = pattern_hash((addresses, origin, lanes)) << 16 | lane_bytes << 4 | access
    key ^= lanes * 0x2545_F491_4F6C_DD1D
    slot = scramble(key ^ key >> 24) & (_REMEMBERED_PATTERNS - 1)
    remembered = i64_at(state + _PATTERNS + 16 * slot)
    if remembered[0] != key:
        remembered[0] = key
        remembered[1] = _count_cycles(state, addresses, access, lanes, lane_bytes)
    return remembered[1]


@internal
def _count_cycles(state: int, addresses: int, access: int, lanes: int, lane_bytes: int) -> int:
    banks: Any = _banks_at(state)
    dwords = 1 if lane_bytes <= 4 else 2 if lane_bytes <= 8 else 4
    is_read = access == Access.LDS_READ
    # Extra banks speed up reads only.
    is_wide = is_read and lane_bytes != 12
    width = (banks.banks if is_wide else min(banks.banks, 32)) // dwords
    bank_count = width * dwords
    seen = u32_at(state + _DWORDS)
    cycles = phases = 0
    for first in range(0, 64, width):
        clear_bytes((state + _DEPTHS, 64))
        deepest = 1
        for place in range(first, min(first + width, 64)):
            lane = place
            if is_read and dwords == 4:
                lane = _paired_lane(place) if width == 8 else _wide_phase_lane(place)
            if not lanes >> lane & 1:
                continue
            for part in range((lane_bytes + 3) // 4):
                dword = (word(addresses, lane) >> 2) + part
                bank = dword % bank_count
                depth: Any = np.int64(banks.depths[bank])
                is_new = True
                if access != Access.LDS_ATOMIC:  # which alone serialise on one address
                    for earlier in range(depth):
                        is_new &= seen[bank * 64 + earlier] != dword
                if is_new:
                    seen[bank * 64 + depth] = dword
                    banks.depths[bank] = depth + 1
                    deepest = max(deepest, depth + 1)
        cycles += deepest
        phases += 1
    # Addresses and written data reach the LDS through a port that two SIMDs share.
    port_cycles = 2 if is_read else 2 + 2 * dwords
    return max(cycles, port_cycles) | (cycles - phases) << CYCLE_BITS


@inlined
def _paired_lane(place: int) -> int:
    """A 16-byte read serves lanes 0-3 with 20-23, 4-7 with 16-19, and so on."""
    quad = place >> 3 & 3
    partner = 4 + (quad ^ 1) if place & 4 else quad
    return place & 32 | partner << 2 | place & 3


@inlined
def _wide_phase_lane(place: int) -> int:
    """With 64 banks it serves lanes 0-3, 12-15 and 20-27 together, then the others below 32."""
    quad = 0x7421_6530 >> 4 * (place >> 2 & 7) & 7
    return place & 32 | quad << 2 | place & 3
