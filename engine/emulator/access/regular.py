"""The fast path of loads and stores, short enough to be part of each handler.

It takes a whole wave whose rows all have one stride. The first lane of each row then tells whether
the access is in bounds. Each function adds cases to the caller's `first_match`, and is for a wave
with all lanes active.
"""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import NamedTuple

from engine.emulator.access.spaces import extent_at, observe_lds, observe_near
from engine.emulator.access.transfers import (
    ALL_LANES,
    LANES,
    ROW,
    Transfer,
    have_stride,
    move_regular_row,
)
from engine.emulator.codegen.flow import Case, repeat, when
from engine.emulator.codegen.maths import all_equal, maximum, minimum
from engine.emulator.codegen.pointers import Pointer
from engine.emulator.codegen.values import I64, U32, U64, Value
from engine.emulator.handlers.wave import Wave
from engine.emulator.state import ARENA_BASE, VGPR_BYTES, Access

_HOST_LINE_BYTES = 64


class Attempt(NamedTuple):
    """An access, and where its cases go."""

    case: Case
    transfer: Transfer
    wave: Wave
    observed_as: Value | None  # the instruction's index, if the wave may be traced


def try_lds(attempt: Attempt, offsets: Pointer, parts: Sequence[tuple[Value, Pointer]]) -> None:
    """Each part is a displacement from the same offsets, and its registers."""
    transfer, wave = attempt.transfer, attempt.wave
    end = wave["lds_bytes"] - reduce(maximum, (displacement for displacement, _ in parts)).to(I64)
    lds = Pointer.at(wave["lds"])

    def observe(index: Value) -> None:
        for displacement, registers in parts:
            addresses = offsets.load(U32, LANES) + displacement
            observe_lds(transfer, wave, index, addresses, U64(ALL_LANES), registers)

    places = [(lds + displacement, registers) for displacement, registers in parts]
    _try_strides(attempt, offsets, places, None, end, observe)


def try_near(
    attempt: Attempt,
    address: Value,
    offsets: Pointer,
    registers: Pointer,
    room: Value | int = 1 << 32,
) -> None:
    """No lane may reach more than `room` bytes past the address."""
    transfer, wave = attempt.transfer, attempt.wave
    base = (address - ARENA_BASE).signed
    start, end = extent_at(wave, base + offsets.load(U32).to(I64))

    def observe(index: Value) -> None:
        observe_near(transfer, wave, index, base, offsets, U64(ALL_LANES), registers)

    places = [(Pointer.at(wave["arena"]) + base, registers)]
    _try_strides(attempt, offsets, places, start - base, minimum(end - base, room), observe)


def try_scratch(
    attempt: Attempt, displacement: Value, offsets: Pointer, registers: Pointer
) -> None:
    """Where all lanes use one place, each dword of theirs makes a row of memory."""
    case, transfer, wave, _ = attempt
    if transfer.size < 4 or transfer.access == Access.ATOMIC:
        return
    address = (offsets.load(U32) + displacement).to(I64)
    fits = (address & 3 == 0) & (address + transfer.size <= wave["scratch_bytes"])
    with when(fits & ~wave.is_traced), case(all_equal(offsets.load(U32, LANES), offsets.load(U32))):
        first = Pointer.at(wave["arena"]) + (wave["scratch"] + address * LANES)
        source, destination = first, registers
        if transfer.access == Access.STORE:
            source, destination, wave["wrote_memory"] = registers, first, 1
        for start in range(0, transfer.dwords * VGPR_BYTES, VGPR_BYTES):
            (destination + start).store((source + start).load(U32, LANES))


def _try_strides(
    attempt: Attempt,
    offsets: Pointer,
    places: Sequence[tuple[Pointer, Pointer]],
    start: Value | None,
    end: Value,
    observe: Callable[[Value], None],
) -> None:
    """`start` and `end` bound the memory that is there, in bytes from each place's base."""
    case, transfer, wave, index = attempt
    starts = range(0, 4 * LANES, 4 * ROW)
    first_step = (offsets + 4).load(U32) - offsets.load(U32)
    for stride in transfer.regular_strides:
        with when(first_step == stride), when(have_stride([offsets + n for n in starts], stride)):
            firsts = [(offsets + n).load(U32) for n in starts]
            fits = reduce(maximum, firsts).to(I64) + ((ROW - 1) * stride + transfer.size) <= end
            if start is not None:
                fits &= reduce(minimum, firsts).to(I64) >= start
            with case(fits):
                if index is not None:
                    with when(wave.is_traced, rarely=True):
                        observe(index)
                if transfer.access == Access.STORE:
                    wave["wrote_memory"] = 1
                if start is not None and transfer.moves:  # of global memory
                    _fetch_ahead(places[0][0], firsts, stride)
                if len(places) > 2:  # only reads come so many at once, and their order is free
                    with repeat(4 * LANES, 4 * ROW, U64) as n:
                        _move_parts(transfer, places, stride, [(n, (offsets + n).load(U32))])
                else:
                    _move_parts(transfer, places, stride, list(zip(starts, firsts, strict=True)))


def _fetch_ahead(base: Pointer, firsts: list[Value], stride: int) -> None:
    """The waves that come next mostly go on where this one ends, too late for the host to guess."""
    for first in firsts:
        for line in range(0, ROW * stride, _HOST_LINE_BYTES):
            (base + first + (2 * LANES * stride + line)).prefetch()


def _move_parts(
    transfer: Transfer,
    places: Sequence[tuple[Pointer, Pointer]],
    stride: int,
    rows: Sequence[tuple[Value | int, Value]],
) -> None:
    """A row is given by its start within a register, and its first lane's offset."""
    for base, registers in places:
        for start, first in rows:
            move_regular_row(transfer, base + first, stride, registers + start)
