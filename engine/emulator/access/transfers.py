"""Moves data between vector registers and host memory whose bounds have been checked.

Loads and stores go by rows of 16 lanes, since the rows of most accesses are contiguous or uniform
even where the wave as a whole is not.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from typing import NamedTuple

from engine.emulator.access.atomics import ATOMICS, updated
from engine.emulator.codegen.flow import (
    Variable,
    each_lane,
    first_match,
    leave,
    repeat,
    shared,
    when,
)
from engine.emulator.codegen.maths import (
    all_equal,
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
    vector_of,
    where,
)
from engine.emulator.codegen.pointers import Pointer
from engine.emulator.codegen.values import U16, U32, U64, Type, Value
from engine.emulator.handlers.mode import Denormals
from engine.emulator.handlers.wave import Wave
from engine.emulator.state import VGPR_BYTES, Access

LANES = 64  # a wave of 32 is one whose upper lanes are never active
ALL_LANES = (1 << LANES) - 1
ROW = 16
_FULL_ROW = (1 << ROW) - 1
_UNROLLED = 4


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
    moves: bool = True  # or it is only checked and observed

    @property
    def dwords(self) -> int:
        return max(self.size // 4, 1)

    @property
    def element(self) -> Type:
        return Type("u", 8 * min(self.size, 4))

    @property
    def regular_strides(self) -> list[int]:
        """The distances from lane to lane at which a row can move as one vector."""
        overlapping = [4] * (self.dwords > 1)  # where a compiler has merged a stencil's loads
        strides = {Access.LOAD: [self.size, 0, *overlapping], Access.STORE: [self.size]}
        return strides.get(self.access, [])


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
    if not transfer.moves:
        return
    if transfer.access == Access.ATOMIC:
        wave["wrote_memory"] |= _update(transfer, base, offsets, mask, registers).to(U32)
        return
    if transfer.access == Access.STORE:
        wave["wrote_memory"] = 1
    _move_rows(transfer, base, offsets, mask, registers)


def have_stride(rows: list[Pointer], stride: int) -> Value:
    """Whether the offsets within each row rise by `stride`, modulo 2 ** 32."""
    steps = U32.vector(lane * stride for lane in range(ROW))
    errors = (row.load(U32, ROW) - steps ^ row.load(U32, volatile=True) for row in rows)
    return to_mask(reduce(Value.__or__, errors) != 0) == 0


def move_regular_row(transfer: Transfer, first: Pointer, stride: int, registers: Pointer) -> None:
    element, dwords = transfer.element, transfer.dwords
    if not transfer.moves:
        return
    if stride == 16:
        _move_lanes(transfer, (first + lane * stride for lane in range(ROW)), registers)
    elif transfer.access == Access.STORE:
        first.store(interleave(_read_row(registers, dwords)).to(element))
    elif stride == transfer.size:
        _write_row(registers, deinterleave(first.load(element, ROW * dwords), dwords))
    else:
        lanes = ROW if stride else 0
        _write_row(registers, [(first + 4 * n).load(element, lanes) for n in range(dwords)])


def _move_lanes(transfer: Transfer, places: Iterable[Pointer], registers: Pointer) -> None:
    """A whole row, each lane at its own place."""
    dwords = transfer.dwords
    if transfer.access == Access.LOAD:
        _write_row(registers, _gather(transfer, places))
    elif dwords > 2:
        rows = _read_row(registers, dwords)
        quads = _transposed([*rows, rows[0]][:4])
        for lane, place in enumerate(places):
            own = quads[lane % 4].shuffle(range(lane & ~3, (lane & ~3) + dwords))
            place.store(own, volatile=True)
    else:
        for lane, place in enumerate(places):
            _store_lane(transfer, place, registers + lane * 4)


def _gather(transfer: Transfer, places: Iterable[Pointer]) -> list[Value]:
    """Plain loads, since most hosts' gather instructions are no faster."""
    dwords = transfer.dwords
    if dwords > 2:
        lanes = [
            place.load(U32, dwords, volatile=True).shuffle((0, 1, 2, dwords - 1))
            for place in places
        ]
        return _transposed([concatenate(lanes[n::4]) for n in range(4)])[:dwords]
    row = vector_of((place.load(Type("u", 8 * transfer.size)) for place in places), ROW)
    return split(row) if dwords == 2 else [row]


def _transposed(rows: list[Value]) -> list[Value]:
    """Each block of 4 by 4, in the steps that hosts are fast at."""

    def mixed(a: Value, b: Value, *order: int) -> Value:
        return a.shuffle((block + n for block in range(0, ROW, 4) for n in order), b)

    a, b, c, d = rows
    halves = [
        [mixed(x, y, n, ROW + n, n + 1, ROW + n + 1) for x, y in ((a, b), (c, d))] for n in (0, 2)
    ]
    return [mixed(x, y, n, n + 1, ROW + n, ROW + n + 1) for x, y in halves for n in (0, 2)]


def _store_lane(transfer: Transfer, place: Pointer, register: Pointer) -> None:
    for n in range(transfer.dwords):
        (place + 4 * n).store((register + n * VGPR_BYTES).load(transfer.element))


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

    def places(self) -> Iterator[Pointer]:
        """Each is worked out when it is needed, or the host would run out of registers."""
        return (self.base + self.offset(lane) for lane in range(ROW))

    def stays_below_wrap(self, first: Value) -> Value:
        return first <= 0xFFFF_FFFF - ROW * self.transfer.size


@shared
def _move_rows(
    transfer: Transfer, base: Pointer, offsets: Pointer, mask: Value, registers: Pointer
) -> None:
    with repeat(LANES, ROW, U64) as lane:
        start, row_mask = lane * 4, (mask >> lane).to(U16)
        row = _Row(transfer, base, offsets + start, row_mask, registers + start)
        with first_match() as case:
            with case(row_mask == _FULL_ROW):
                _move_full_row(row)
            with when(row_mask != 0):
                _move_partial_row(row)


def _move_full_row(row: _Row) -> None:
    transfer, first = row.transfer, row.offset(0)
    step = row.offset(1) - first
    with first_match() as case:
        for stride in transfer.regular_strides:
            with (
                when(step == stride),
                case(have_stride([row.offsets], stride) & row.stays_below_wrap(first)),
            ):
                move_regular_row(transfer, row.base + first, stride, row.registers)
        _move_lanes(transfer, row.places(), row.registers)


def _move_partial_row(row: _Row) -> None:
    transfer, active = row.transfer, to_conditions(row.mask, ROW)
    leader = trailing_zeros(row.mask).to(U32)
    offsets, led = row.offsets.load(U32, ROW), row.offset(leader)
    with first_match() as case:
        if 4 in transfer.regular_strides:
            first = led - leader * 4
            strays = where(active, offsets ^ first + lane_ids(ROW) * 4, 0)
            with case(row.stays_below_wrap(first) & ~any_lane(strays != 0)):
                _move_active_lanes(transfer, row.base + first, active, row.registers)
        if transfer.access == Access.STORE:
            with each_lane(row.mask) as lane:
                _store_lane(transfer, row.base + row.offset(lane), row.registers + lane * 4)
        else:
            safe = row._replace(offsets=Pointer.on_stack(4 * ROW))
            safe.offsets.store(where(active, offsets, led))  # where the first active lane reads
            for n, dword in enumerate(_gather(transfer, safe.places())):
                (row.registers + n * VGPR_BYTES).blend(active, dword.to(U32))


def _move_active_lanes(
    transfer: Transfer, first: Pointer, active: Value, registers: Pointer
) -> None:
    """They lie a dword apart. The memory of the others may not exist, or be another thread's."""
    for n in range(transfer.dwords):
        place, register = first + 4 * n, registers + n * VGPR_BYTES
        if transfer.access == Access.STORE:
            place.store_where(active, register.load(U32, ROW))
        else:
            register.blend(active, place.load_where(active, U32))


@shared
def _update(
    transfer: Transfer, base: Pointer, offsets: Pointer, mask: Value, registers: Pointer
) -> Value:
    """Apply an atomic, lowest lane first, and return whether it changed memory."""
    first, type = offsets.load(U32), Type("u", 8 * transfer.size)
    changes = Variable(type(0))

    def update_lane(lane: Value, old: Value) -> Value:
        new = _updated(transfer, old, registers + lane * 4)
        changes.set(changes.get() | new ^ old)
        return new

    def update_memory(lane: Value) -> None:
        address = base + (offsets + lane * 4).load(U32)
        address.store(update_lane(lane, address.load(type)))

    with first_match() as case:
        with case(mask != ALL_LANES), each_lane(mask) as lane:
            update_memory(lane)
        step = (offsets + 4).load(U32) - first
        is_rising = (step == transfer.size) & (first <= 0xFFFF_FFFF - LANES * transfer.size)
        steps = U32.vector(range(0, LANES * transfer.size, transfer.size))
        with when(is_rising), when(all_equal(offsets.load(U32, LANES) - steps, first)):
            old = (base + first).load(type, LANES)
            (base + first).store(new := _updated(transfer, old, registers))
            leave((~all_equal(new, old)).to(U64))
        with when(step == 0), case(all_equal(offsets.load(U32, LANES), first)):
            held = Variable((base + first).load(type))
            _for_all_lanes(lambda lane: held.set(update_lane(lane, held.get())))
            (base + first).store(held.get())
        _for_all_lanes(update_memory)
    return changes.get() != 0


def _for_all_lanes(write: Callable[[Value], None]) -> None:
    with repeat(LANES, _UNROLLED, U64) as first:
        for n in range(_UNROLLED):
            write(first + n)


def _updated(transfer: Transfer, old: Value, registers: Pointer) -> Value:
    """For one lane or for all. `old` takes the place of the first operand."""
    count = ATOMICS[transfer.operation].operands * transfer.dwords
    slots = [registers + n * VGPR_BYTES for n in range(count)]
    operands = [slot.load(U32, old.lanes) for slot in slots]
    if old.type == U64:
        operands = [join(*operands[n : n + 2]) for n in range(0, count, 2)]
    for slot, dword in zip(slots, split(old) if old.type == U64 else [old], strict=False):
        slot.store(dword)
    return updated(transfer.operation, transfer.denormals, old, operands)
