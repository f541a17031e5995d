"""Moves data between vector registers and host memory whose bounds have been checked.

Loads and stores go by rows of 16 lanes, since the rows of most accesses are contiguous or uniform
even where the wave as a whole is not.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from engine.emulator.access.atomics import ATOMICS, updated
from engine.emulator.codegen.flow import Variable, each_lane, first_match, repeat, shared, when
from engine.emulator.codegen.maths import (
    concatenate,
    deinterleave,
    interleave,
    join,
    split,
    to_conditions,
    to_mask,
    trailing_zeros,
    where,
)
from engine.emulator.codegen.pointers import Pointer
from engine.emulator.codegen.values import BOOL, U16, U32, U64, Type, Value
from engine.emulator.handlers.wave import Wave
from engine.emulator.state import VGPR_BYTES, Access

LANES = 64  # a wave of 32 is one whose upper lanes are never active
_ROW = 16
_FULL_ROW = (1 << _ROW) - 1
_SIGN = 1 << 31


class Transfer(NamedTuple):
    """What happens at each lane's address.

    Loads of less than a dword are zero-extended. The registers of an atomic hold its operands one
    after the other, and the old value replaces the first.
    """

    access: Access  # LOAD, STORE or ATOMIC
    size: int  # bytes
    operation: str = ""  # a key of ATOMICS

    @property
    def dwords(self) -> int:
        return max(self.size // 4, 1)

    @property
    def element(self) -> Type:
        return Type("u", 8 * min(self.size, 4))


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


class _Row:
    """Sixteen lanes of a transfer."""

    def __init__(self, transfer: Transfer, offsets: Pointer, mask: Value, registers: Pointer):
        self.transfer = transfer
        self.offsets = offsets
        self.mask = mask
        self.registers = [registers + n * VGPR_BYTES for n in range(transfer.dwords)]

    def offset(self, lane: Value | int) -> Value:
        return (self.offsets + lane * 4).load(U32)

    def has_stride(self, stride: int) -> Value:
        """Whether the offsets rise by `stride` from lane to lane, without wrapping round."""
        first = self.offset(0)
        expected = first + U32.vector(range(_ROW)) * stride
        matches = to_mask(self.offsets.load(U32, _ROW) == expected) == _FULL_ROW
        return matches & (first <= 0xFFFF_FFFF - _ROW * stride) if stride else matches

    def read(self) -> Value:
        """The data in the order that it has in memory."""
        dwords = [register.load(U32, _ROW) for register in self.registers]
        return interleave(dwords).to(self.transfer.element)

    def write(self, dwords: list[Value]) -> None:
        for register, dword in zip(self.registers, dwords, strict=True):
            register.store(dword.to(U32).splat(_ROW))


@contextmanager
def _each_row(
    transfer: Transfer, offsets: Pointer, mask: Value, registers: Pointer
) -> Iterator[_Row]:
    with repeat(LANES // _ROW) as number:
        start = number * (4 * _ROW)
        row_mask = (mask >> number * _ROW).to(U16)
        with when(row_mask != 0):
            yield _Row(transfer, offsets + start, row_mask, registers + start)


@shared
def _load(
    transfer: Transfer, base: Pointer, offsets: Pointer, mask: Value, registers: Pointer
) -> None:
    element, dwords = transfer.element, transfer.dwords
    with _each_row(transfer, offsets, mask, registers) as row, first_match() as case:
        with case(row.mask != _FULL_ROW):
            _load_partial_row(row, base)
        first = base + row.offset(0)
        with case(row.has_stride(transfer.size)):
            row.write(deinterleave(first.load(element, _ROW * dwords), dwords))
        with case(row.has_stride(0)):
            row.write([(first + 4 * n).load(element) for n in range(dwords)])
        row.write(_gather(transfer, base, row.offsets))


def _load_partial_row(row: _Row, base: Pointer) -> None:
    """Inactive lanes read where the first active one does."""
    active = to_conditions(row.mask, _ROW)
    safe = row.offset(trailing_zeros(row.mask))
    offsets = Pointer.on_stack(4 * _ROW)
    offsets.store(where(active, row.offsets.load(U32, _ROW), safe))
    loaded = zip(_gather(row.transfer, base, offsets), row.registers, strict=True)
    row.write([where(active, new.to(U32), old.load(U32, _ROW)) for new, old in loaded])


def _gather(transfer: Transfer, base: Pointer, offsets: Pointer) -> list[Value]:
    if transfer.size in (4, 8):
        signed_offsets = (offsets.load(U32, _ROW) ^ _SIGN).signed
        loaded = (base + _SIGN).gather(Type("u", 8 * transfer.size), signed_offsets)
        return [loaded] if transfer.size == 4 else split(loaded)
    addresses = [base + (offsets + 4 * lane).load(U32, volatile=True) for lane in range(_ROW)]
    lanes = [address.load(transfer.element, transfer.dwords) for address in addresses]
    return deinterleave(concatenate(lanes), transfer.dwords)


@shared
def _store(
    transfer: Transfer, base: Pointer, offsets: Pointer, mask: Value, registers: Pointer
) -> None:
    dwords = transfer.dwords
    with _each_row(transfer, offsets, mask, registers) as row, first_match() as case:
        with case(row.mask != _FULL_ROW), each_lane(row.mask) as lane:
            _store_lane(row, base, lane)
        with case(row.has_stride(transfer.size)):
            (base + row.offset(0)).store(row.read())
        data = row.read()
        for number in range(_ROW):
            if dwords == 1:
                _store_lane(row, base, number)
            else:
                own = data.shuffle(range(number * dwords, (number + 1) * dwords))
                (base + row.offset(number)).store(own)


def _store_lane(row: _Row, base: Pointer, lane: Value | int) -> None:
    address = base + row.offset(lane)
    for n, register in enumerate(row.registers):
        (address + 4 * n).store((register + lane * 4).load(row.transfer.element))


@shared
def _update(
    transfer: Transfer, base: Pointer, offsets: Pointer, mask: Value, registers: Pointer
) -> Value:
    """Apply an atomic, lowest lane first, and return whether it changed memory."""
    type, width = Type("u", 8 * transfer.size), transfer.dwords
    changed = Variable(BOOL(0))
    with each_lane(mask) as lane:
        count = ATOMICS[transfer.operation].operands * width
        slots = [registers + lane * 4 + n * VGPR_BYTES for n in range(count)]
        operands = [slot.load(U32) for slot in slots]
        if type == U64:
            operands = [join(*operands[n : n + 2]) for n in range(0, count, 2)]
        address = base + (offsets + lane * 4).load(U32)
        old = address.load(type)
        new = updated(transfer.operation, old, operands)
        address.store(new)
        changed.set(changed.get() | (new != old))
        for slot, dword in zip(slots, split(old) if type == U64 else [old], strict=False):
            slot.store(dword)
    return changed.get()
