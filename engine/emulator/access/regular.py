"""The fast path of untimed loads and stores, short enough to be part of each handler.

It takes a whole wave whose rows are all contiguous or all uniform. The first lane of each row then
tells whether the access is in bounds. Each function adds cases to the caller's `first_match`.
"""

from collections.abc import Sequence
from functools import reduce

from engine.emulator.access.spaces import extent_at
from engine.emulator.access.transfers import (
    ALL_LANES,
    LANES,
    ROW,
    Transfer,
    have_stride,
    move_regular_row,
)
from engine.emulator.codegen.flow import Case, when
from engine.emulator.codegen.maths import maximum, minimum, to_mask
from engine.emulator.codegen.pointers import Pointer
from engine.emulator.codegen.values import I64, U32, U64, Value
from engine.emulator.handlers.wave import Wave
from engine.emulator.state import ARENA_BASE, VGPR_BYTES, Access


def may_be_regular(wave: Wave, mask: Value) -> Value:
    return (mask == ALL_LANES) & ~wave.is_traced


def try_lds(
    case: Case,
    transfer: Transfer,
    wave: Wave,
    offsets: Pointer,
    parts: Sequence[tuple[Value, Pointer]],
) -> None:
    """Each part is a displacement from the same offsets, and its registers."""
    end = wave["lds_bytes"] - reduce(maximum, (displacement for displacement, _ in parts)).to(I64)
    lds = Pointer.at(wave["lds"])
    places = [(lds + displacement, registers) for displacement, registers in parts]
    _try_strides(case, transfer, wave, offsets, places, None, end)


def try_near(
    case: Case, transfer: Transfer, wave: Wave, address: Value, offsets: Pointer, registers: Pointer
) -> None:
    base = (address - ARENA_BASE).signed
    start, end = extent_at(wave, base + offsets.load(U32).to(I64))
    places = [(Pointer.at(wave["arena"]) + base, registers)]
    _try_strides(case, transfer, wave, offsets, places, start - base, minimum(end - base, 1 << 32))


def try_global(
    case: Case, transfer: Transfer, wave: Wave, address: Value, offsets: Pointer, registers: Pointer
) -> None:
    """As `try_near`, but `offsets` is a pair of registers."""
    highs = offsets + VGPR_BYTES
    high = highs.load(U32)
    differences = [(highs + 4 * lane).load(U32, ROW) ^ high for lane in range(0, LANES, ROW)]
    with when(to_mask(reduce(Value.__or__, differences) != 0) == 0):
        try_near(case, transfer, wave, address + (high.to(U64) << 32), offsets, registers)


def _try_strides(
    case: Case,
    transfer: Transfer,
    wave: Wave,
    offsets: Pointer,
    places: Sequence[tuple[Pointer, Pointer]],
    start: Value | None,
    end: Value,
) -> None:
    """`start` and `end` bound the memory that is there, in bytes from each place's base."""
    starts = range(0, 4 * LANES, 4 * ROW)
    first_step = (offsets + 4).load(U32) - offsets.load(U32)
    for stride in transfer.regular_strides:
        with when(first_step == stride), when(have_stride([offsets + n for n in starts], stride)):
            firsts = [(offsets + n).load(U32) for n in starts]
            fits = reduce(maximum, firsts).to(I64) + ((ROW - 1) * stride + transfer.size) <= end
            if start is not None:
                fits &= reduce(minimum, firsts).to(I64) >= start
            with case(fits):
                if transfer.access == Access.STORE:
                    wave["wrote_memory"] = 1
                for base, registers in places:
                    for n, first in zip(starts, firsts, strict=True):
                        move_regular_row(transfer, base + first, stride, registers + n)
