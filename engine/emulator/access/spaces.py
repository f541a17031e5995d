"""Checked access to global memory, LDS and scratch.

Each routine tells the observer of the addresses before any data moves, and returns the Stop of a
fault, or 0.
"""

from typing import NamedTuple

from engine.emulator.access.transfers import LANES, Transfer, clear_lanes, move, staged, staging
from engine.emulator.codegen.flow import (
    Variable,
    each_lane,
    leave,
    repeat,
    shared,
    when,
    while_nonzero,
)
from engine.emulator.codegen.maths import (
    any_lane,
    folded,
    join,
    lane_ids,
    maximum,
    minimum,
    to_conditions,
    to_mask,
    trailing_zeros,
    where,
)
from engine.emulator.codegen.pointers import Pointer
from engine.emulator.codegen.values import I64, U32, U64, Value
from engine.emulator.handlers.wave import Wave
from engine.emulator.state import (
    ARENA_BASE,
    ARENA_BYTES,
    PAGE_SHIFT,
    PRIVATE_APERTURE,
    SHARED_APERTURE,
    VGPR_BYTES,
    Access,
    Stop,
)

_IN_LDS = {
    Access.LOAD: Access.LDS_READ,
    Access.STORE: Access.LDS_WRITE,
    Access.ATOMIC: Access.LDS_ATOMIC,
}


class Extent(NamedTuple):
    """The arena offsets of an allocation: zeros where there is none."""

    start: Value
    end: Value

    def holds(self, offset: Value, size: int) -> Value:
        return (offset >= self.start) & (offset <= self.end - size)


def extent_at(wave: Wave, offset: Value) -> Extent:
    page = minimum(offset.bits, ARENA_BYTES - 1) >> PAGE_SHIFT
    entry = Pointer.at(wave["extents"]) + page * 16
    return Extent(entry.load(I64), (entry + 8).load(I64))


def _fault(wave: Wave, reason: Stop, address: Value, lane: Value) -> None:
    wave["fault_address"] = address
    wave["fault_lane"] = lane
    leave(U64(reason))


def pass_on(fault: Value) -> None:
    with when(fault != 0, rarely=True):
        leave(fault)


def _leave_if_idle(mask: Value) -> None:
    with when(mask == 0, rarely=True):
        leave(U64(0))


def _lane(register: Pointer, lane: Value) -> Value:
    return (register + lane * 4).load(U32)


@shared
def _check_each_lane(size: int, wave: Wave, mask: Value) -> None:
    """Check the arena offsets in the wave's `addresses`."""
    with each_lane(mask) as lane:
        offset = (wave.addresses + lane * 8).load(I64)
        with when(~extent_at(wave, offset).holds(offset, size), rarely=True):
            _fault(wave, Stop.MEMORY_FAULT, offset + ARENA_BASE, lane)


@shared
def _list_addresses(wave: Wave, base: Value, offsets: Pointer) -> None:
    wave.addresses.store(base + offsets.load(U32, LANES).to(I64))


def observe_near(
    transfer: Transfer,
    wave: Wave,
    index: Value,
    base: Value,
    offsets: Pointer,
    mask: Value,
    registers: Pointer,
) -> None:
    _list_addresses(wave, base, offsets)
    wave.observe(index, transfer.access, mask, transfer.size, registers)


def observe_lds(
    transfer: Transfer, wave: Wave, index: Value, addresses: Value, mask: Value, registers: Pointer
) -> None:
    wave.addresses.store(addresses)
    wave.observe(index, _IN_LDS[transfer.access], mask, transfer.size, registers)


def _lanes_beyond(values: Value, most: Value, mask: Value) -> Value:
    """Those of `mask`. Mostly there is none in the whole wave, which is quicker to see."""
    found = Variable(U64(0))
    with when(any_lane(folded(maximum, values) > most)):
        found.set(to_mask(values > most) & mask)
    return found.get()


@shared
def access_near(
    transfer: Transfer,
    wave: Wave,
    index: Value,
    address: Value,
    offsets: Pointer,
    mask: Value,
    registers: Pointer,
) -> None:
    """Global memory, at one 64-bit address plus a u32 for each lane."""
    _leave_if_idle(mask)
    base = (address - ARENA_BASE).signed
    first = base + _lane(offsets, trailing_zeros(mask)).to(I64)
    extent = extent_at(wave, first)
    lowest = maximum(extent.start - base, 0).to(U32)
    highest = minimum(extent.end - transfer.size - base, 0xFFFF_FFFF).to(U32)
    strays = _lanes_beyond(offsets.load(U32, LANES) - lowest, highest - lowest, mask)
    with when(~extent.holds(first, transfer.size) | (strays != 0), rarely=True):
        _list_addresses(wave, base, offsets)
        pass_on(_check_each_lane(transfer.size, wave, mask))
    with when(wave.is_traced):
        observe_near(transfer, wave, index, base, offsets, mask, registers)
    move(transfer, wave, Pointer.at(wave["arena"]) + base, offsets, mask, registers)


@shared
def access_global(
    transfer: Transfer,
    wave: Wave,
    index: Value,
    displacement: Value,
    pair: Pointer,
    mask: Value,
    registers: Pointer,
) -> Value:
    """Global memory, at the 64-bit addresses in a pair of registers plus a displacement."""
    _leave_if_idle(mask)
    high, peers = _share_high_half(pair, mask)
    with when(peers != mask, rarely=True):
        leave(_access_far(transfer, wave, index, displacement, pair, mask, registers))
    return access_near(transfer, wave, index, high + displacement, pair, mask, registers)


def _share_high_half(pair: Pointer, mask: Value) -> tuple[Value, Value]:
    """The high half of the first lane's address, in place, and the lanes that have the same."""
    highs = pair + VGPR_BYTES
    high = _lane(highs, trailing_zeros(mask))
    return high.to(U64) << 32, to_mask(highs.load(U32, LANES) == high) & mask


@shared
def _access_far(
    transfer: Transfer,
    wave: Wave,
    index: Value,
    displacement: Value,
    pair: Pointer,
    mask: Value,
    registers: Pointer,
) -> None:
    """Lanes that lie on both sides of a multiple of 4 GiB."""
    addresses = join(pair.load(U32, LANES), (pair + VGPR_BYTES).load(U32, LANES))
    wave.addresses.store(addresses + (displacement - ARENA_BASE))
    pass_on(_check_each_lane(transfer.size, wave, mask))
    with when(wave.is_traced):
        wave.observe(index, transfer.access, mask, transfer.size, registers)
    remaining = Variable(mask)
    with while_nonzero(remaining) as lanes:
        high, peers = _share_high_half(pair, lanes)
        base = Pointer.at(wave["arena"]) + (high + displacement - ARENA_BASE)
        move(transfer, wave, base, pair, peers, registers)
        remaining.set(lanes & ~peers)


@shared
def access_lds(
    transfer: Transfer,
    wave: Wave,
    index: Value,
    displacement: Value,
    offsets: Pointer,
    mask: Value,
    registers: Pointer,
) -> None:
    """Beyond the workgroup's LDS, reads give 0 and writes vanish. Having none is a fault."""
    with when((wave["lds_bytes"] == 0) & (mask != 0), rarely=True):
        leave(U64(Stop.NO_LDS))
    addresses = offsets.load(U32, LANES) + displacement
    last = wave["lds_bytes"] - transfer.size
    inside = where(last < 0, 0, mask & ~_lanes_beyond(addresses, last.to(U32), mask))
    listed = staged(addresses)
    with when(wave.is_traced & (mask != 0)):
        observe_lds(transfer, wave, index, listed.load(U32, LANES), mask, registers)
    if transfer.access != Access.STORE:
        with when(inside != mask, rarely=True):
            clear_lanes(registers, transfer.dwords, mask & ~inside)
    move(transfer, wave, Pointer.at(wave["lds"]), listed, inside, registers)


@shared
def access_scratch(
    transfer: Transfer,
    wave: Wave,
    index: Value,
    displacement: Value,
    offsets: Pointer,
    mask: Value,
    registers: Pointer,
) -> None:
    """Each lane's private bytes, whose dwords are interleaved with those of the other lanes."""
    _leave_if_idle(mask)
    addresses = offsets.load(U32, LANES) + displacement
    listed = staged(addresses)
    starts = maximum(wave["scratch_bytes"] - (transfer.size - 1), 0).to(U32)
    # The hardware has no atomics on private memory.
    outside = mask if transfer.access == Access.ATOMIC else to_mask(addresses >= starts) & mask
    with when(outside != 0, rarely=True):
        lane = trailing_zeros(outside)
        _fault(wave, Stop.SCRATCH_FAULT, _lane(listed, lane), lane)
    if transfer.access == Access.ATOMIC:
        return
    piece = Transfer(transfer.access, min(transfer.size, 4))
    straddles = to_mask(addresses & 3 > 4 - piece.size) & mask != 0
    scratch = Pointer.at(wave["arena"]) + wave["scratch"]
    swizzled = staged(_swizzle(addresses))
    with repeat(transfer.dwords) as dword:
        start = dword * VGPR_BYTES
        with when(wave.is_traced):
            base = wave["scratch"] + start.to(I64)
            observe_near(piece, wave, index, base, swizzled, mask, registers + start)
        with when(~straddles):
            move(piece, wave, scratch + start, swizzled, mask, registers + start)
        with when(straddles, rarely=True):
            _move_scratch_bytes(piece, wave, scratch + start, listed, mask, registers + start)


def _swizzle(addresses: Value) -> Value:
    return addresses // 4 * VGPR_BYTES + lane_ids(LANES) * 4 + addresses % 4


@shared
def _move_scratch_bytes(
    piece: Transfer, wave: Wave, base: Pointer, addresses: Pointer, mask: Value, register: Pointer
) -> None:
    """An unaligned value lies in two of its lane's dwords, which are far apart."""
    byte, one_byte = staging(1), Transfer(piece.access, 1)
    if piece.access == Access.LOAD:
        clear_lanes(register, 1, mask)
    with repeat(piece.size) as n:
        data = register.load(U32, LANES)
        byte.store(data >> n * 8)
        move(one_byte, wave, base, staged(_swizzle(addresses.load(U32, LANES) + n)), mask, byte)
        if piece.access == Access.LOAD:
            merged = data | byte.load(U32, LANES) << n * 8
            register.store(where(to_conditions(mask, LANES), merged, data))


@shared
def access_flat(
    transfer: Transfer,
    wave: Wave,
    index: Value,
    displacement: Value,
    pair: Pointer,
    mask: Value,
    registers: Pointer,
) -> Value:
    """LDS, scratch or global memory, as each lane's aperture says."""
    highs = (pair + VGPR_BYTES).load(U32, LANES)
    in_lds = to_mask(highs == SHARED_APERTURE >> 32) & mask
    in_scratch = to_mask(highs == PRIVATE_APERTURE >> 32) & mask
    narrow = displacement.to(U32)
    with when(in_lds != 0):
        pass_on(access_lds(transfer, wave, index, narrow, pair, in_lds, registers))
    with when(in_scratch != 0):
        pass_on(access_scratch(transfer, wave, index, narrow, pair, in_scratch, registers))
    elsewhere = mask & ~(in_lds | in_scratch)
    return access_global(transfer, wave, index, displacement, pair, elsewhere, registers)
