"""Moves data between vector registers and host memory whose bounds have been checked.

Loads and stores go by rows of 16 lanes, since the rows of most accesses are contiguous or uniform
even where the wave as a whole is not.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import reduce
from typing import NamedTuple

from engine.emulator.access.atomics import ATOMICS, updated
from engine.emulator.codegen.flow import (
    Case,
    Variable,
    each_lane,
    first_match,
    leave,
    repeat,
    shared,
    when,
)
from engine.emulator.codegen.maths import (
    any_lane,
    concatenate,
    deinterleave,
    interleave,
    join,
    lane_ids,
    split,
    to_conditions,
    to_mask,
    trailing_zeros,
    where,
)
from engine.emulator.codegen.pointers import Pointer
from engine.emulator.codegen.values import BOOL, U16, U32, U64, Type, Value
from engine.emulator.handlers.mode import Denormals
from engine.emulator.handlers.wave import Wave
from engine.emulator.state import VGPR_BYTES, Access

LANES = 64  # a wave of 32 is one whose upper lanes are never active
ALL_LANES = (1 << LANES) - 1
ROW = 16
_FULL_ROW = (1 << ROW) - 1
_SIGN = 1 << 31


class Transfer(NamedTuple):
    """What happens at each lane's address.

    Loads of less than a dword are zero-extended. The registers of an atomic hold its operands one
    after the other, and the old value replaces the first.
    """

    access: Access  # LOAD, STORE or ATOMIC
    size: int  # bytes
    operation: str = ""  # a key of ATOMICS
    denormals: Denormals = Denormals.KEPT  # for a float atomic
    is_typed: bool = False  # it moves one element of a buffer's format

    @property
    def dwords(self) -> int:
        return max(self.size // 4, 1)

    @property
    def element(self) -> Type:
        return Type("u", 8 * min(self.size, 4))

    @property
    def regular_strides(self) -> list[int]:
        """The distances from lane to lane at which a row can move as one vector."""
        return {Access.LOAD: [self.size, 0], Access.STORE: [self.size]}.get(self.access, [])


def staging(dwords: int) -> Pointer:
    """Room for vector registers that belong to no wave."""
    return Pointer.on_stack(dwords * VGPR_BYTES)


def staged(*dwords: Value) -> Pointer:
    registers = staging(len(dwords))
    for n, dword in enumerate(dwords):
        (registers + n * VGPR_BYTES).store(dword)
    return registers


@shared
def clear_lanes(registers: Pointer, dwords: int, mask: Value) -> None:
    cleared = to_conditions(mask, LANES)
    for n in range(dwords):
        register = registers + n * VGPR_BYTES
        register.store(where(cleared, 0, register.load(U32, LANES)))


def move(
    transfer: Transfer, wave: Wave, base: Pointer, offsets: Pointer, mask: Value, registers: Pointer
) -> None:
    """Each lane in `mask` accesses `base` plus its u32 in `offsets`, which a load may overwrite."""
    if transfer.access == Access.LOAD:
        _load(transfer, base, offsets, mask, registers)
    elif transfer.access == Access.STORE:
        wave["wrote_memory"] = 1
        _store(transfer, base, offsets, mask, registers)
    else:
        wave["wrote_memory"] |= _update(transfer, base, offsets, mask, registers).to(U32)


def have_stride(rows: list[Pointer], stride: int) -> Value:
    """Whether the offsets within each row rise by `stride`, modulo 2 ** 32."""
    steps = U32.vector(lane * stride for lane in range(ROW))
    errors = (row.load(U32, ROW) - steps ^ row.load(U32, volatile=True) for row in rows)
    return to_mask(reduce(Value.__or__, errors) != 0) == 0


def move_regular_row(transfer: Transfer, first: Pointer, stride: int, registers: Pointer) -> None:
    element, dwords = transfer.element, transfer.dwords
    if transfer.access == Access.STORE:
        first.store(interleave(_read_row(registers, dwords)).to(element))
    elif stride:
        _write_row(registers, deinterleave(first.load(element, ROW * dwords), dwords))
    else:
        _write_row(registers, [(first + 4 * n).load(element) for n in range(dwords)])


def _read_row(registers: Pointer, dwords: int) -> list[Value]:
    return [(registers + n * VGPR_BYTES).load(U32, ROW) for n in range(dwords)]


def _write_row(registers: Pointer, dwords: list[Value]) -> None:
    for n, dword in enumerate(dwords):
        (registers + n * VGPR_BYTES).store(dword.to(U32).splat(ROW))


class _Row(NamedTuple):
    """Sixteen lanes of a transfer."""

    transfer: Transfer
    base: Pointer
    offsets: Pointer
    mask: Value
    registers: Pointer

    def offset(self, lane: Value | int) -> Value:
        return (self.offsets + lane * 4).load(U32)


@contextmanager
def _irregular_rows(
    transfer: Transfer, base: Pointer, offsets: Pointer, mask: Value, registers: Pointer
) -> Iterator[tuple[_Row, Case]]:
    """Moves the regular rows, and leaves the others to the caller."""
    with repeat(LANES // ROW) as number:
        start = number * (4 * ROW)
        row_mask = (mask >> number * ROW).to(U16)
        row = _Row(transfer, base, offsets + start, row_mask, registers + start)
        with when(row_mask != 0), first_match() as case:
            first = row.offset(0)
            with when((row_mask == _FULL_ROW) & (first <= 0xFFFF_FFFF - ROW * transfer.size)):
                step = row.offset(1) - first
                for stride in transfer.regular_strides:
                    with when(step == stride), case(have_stride([row.offsets], stride)):
                        move_regular_row(transfer, base + first, stride, row.registers)
            yield row, case


@shared
def _load(
    transfer: Transfer, base: Pointer, offsets: Pointer, mask: Value, registers: Pointer
) -> None:
    with _irregular_rows(transfer, base, offsets, mask, registers) as (row, case):
        with case(row.mask != _FULL_ROW):
            _load_partial_row(row)
        _write_row(row.registers, _gather(transfer, base, row.offsets))


def _load_partial_row(row: _Row) -> None:
    """Inactive lanes read where the first active one does."""
    active = to_conditions(row.mask, ROW)
    safe = row.offset(trailing_zeros(row.mask))
    offsets = Pointer.on_stack(4 * ROW)
    offsets.store(where(active, row.offsets.load(U32, ROW), safe))
    loaded = _gather(row.transfer, row.base, offsets)
    pairs = zip(loaded, _read_row(row.registers, len(loaded)), strict=True)
    _write_row(row.registers, [where(active, new.to(U32), old) for new, old in pairs])


def _gather(transfer: Transfer, base: Pointer, offsets: Pointer) -> list[Value]:
    if transfer.size in (4, 8):
        signed_offsets = (offsets.load(U32, ROW) ^ _SIGN).signed
        loaded = (base + _SIGN).gather(Type("u", 8 * transfer.size), signed_offsets)
        return [loaded] if transfer.size == 4 else split(loaded)
    addresses = [base + (offsets + 4 * lane).load(U32, volatile=True) for lane in range(ROW)]
    lanes = [address.load(transfer.element, transfer.dwords) for address in addresses]
    return deinterleave(concatenate(lanes), transfer.dwords)


@shared
def _store(
    transfer: Transfer, base: Pointer, offsets: Pointer, mask: Value, registers: Pointer
) -> None:
    dwords = transfer.dwords
    with _irregular_rows(transfer, base, offsets, mask, registers) as (row, case):
        with case(row.mask != _FULL_ROW), each_lane(row.mask) as lane:
            _store_lane(row, lane)
        data = interleave(_read_row(row.registers, dwords))
        for number in range(ROW):
            if dwords == 1:
                _store_lane(row, number)
            else:
                own = data.shuffle(range(number * dwords, (number + 1) * dwords))
                (base + row.offset(number)).store(own)


def _store_lane(row: _Row, lane: Value | int) -> None:
    address, first = row.base + row.offset(lane), row.registers + lane * 4
    for n in range(row.transfer.dwords):
        (address + 4 * n).store((first + n * VGPR_BYTES).load(row.transfer.element))


@shared
def _update(
    transfer: Transfer, base: Pointer, offsets: Pointer, mask: Value, registers: Pointer
) -> Value:
    """Apply an atomic, lowest lane first, and return whether it changed memory."""
    first = offsets.load(U32)
    with when((mask == ALL_LANES) & (first <= 0xFFFF_FFFF - LANES * transfer.size)):
        consecutive = first + lane_ids(LANES) * transfer.size
        with when(~any_lane(offsets.load(U32, LANES) != consecutive)):
            leave(_update_at(transfer, base + first, registers, LANES).to(U64))
    changed = Variable(BOOL(0))
    with each_lane(mask) as lane:
        address = base + (offsets + lane * 4).load(U32)
        changed.set(changed.get() | _update_at(transfer, address, registers + lane * 4))
    return changed.get()


def _update_at(transfer: Transfer, address: Pointer, registers: Pointer, lanes: int = 0) -> Value:
    """One value, or a vector of `lanes` that lie end to end."""
    type = Type("u", 8 * transfer.size)
    count = ATOMICS[transfer.operation].operands * transfer.dwords
    slots = [registers + n * VGPR_BYTES for n in range(count)]
    operands = [slot.load(U32, lanes) for slot in slots]
    if type == U64:
        operands = [join(*operands[n : n + 2]) for n in range(0, count, 2)]
    old = address.load(type, lanes)
    new = updated(transfer.operation, transfer.denormals, old, operands)
    address.store(new)
    for slot, dword in zip(slots, split(old) if type == U64 else [old], strict=False):
        slot.store(dword)
    return any_lane(new != old)
