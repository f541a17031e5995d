"""Access through a buffer descriptor. Out of range, loads give 0 and stores and atomics vanish."""

from engine.emulator.access.spaces import access_near, pass_on
from engine.emulator.access.transfers import LANES, Transfer, clear_lanes, staged
from engine.emulator.codegen.flow import leave, repeat, shared, when
from engine.emulator.codegen.maths import join, lane_ids, to_mask, where
from engine.emulator.codegen.pointers import Pointer
from engine.emulator.codegen.values import U32, U64, Value, intrinsic
from engine.emulator.handlers.wave import Wave
from engine.emulator.state import VGPR_BYTES, Access

_ALL_LANES = (1 << LANES) - 1


class BufferDescriptor:
    """The four SGPRs that describe a buffer."""

    def __init__(self, sgprs: Pointer) -> None:
        low, high, self.records, self.flags = (
            (sgprs + 4 * n).load(U32, volatile=True) for n in range(4)
        )
        self.address = join(low, high & 0xFFFF)
        self.stride = high.field(16, 14)
        self.swizzles = high.bit(31)
        self.adds_lane = self.flags.bit(23)

    def starts_inside(self, offsets: Value, scalar_offset: Value) -> Value:
        """The lanes that pass the range check of a raw buffer."""
        return to_mask(offsets < intrinsic("usub.sat", self.records, scalar_offset))


def _access_inside(
    transfer: Transfer,
    wave: Wave,
    index: Value,
    address: Value,
    offsets: Pointer,
    mask: Value,
    inside: Value,
    registers: Pointer,
) -> Value:
    if transfer.access != Access.STORE:
        with when(mask & ~inside != 0):
            clear_lanes(registers, transfer.dwords, mask & ~inside)
    return access_near(transfer, wave, index, address, offsets, mask & inside, registers)


@shared
def access_buffer(
    transfer: Transfer,
    wave: Wave,
    index: Value,
    sgprs: Pointer,
    scalar_offset: Value,
    operands: Pointer,
    indexed: bool,
    mask: Value,
    registers: Pointer,
) -> Value:
    """`operands` holds each lane's offset and then, if `indexed`, its index."""
    if not indexed:
        buffer, offsets = BufferDescriptor(sgprs), operands.load(U32, LANES)
        inside = buffer.starts_inside(offsets, scalar_offset)
        wholly_inside = buffer.starts_inside(offsets + 4 * (transfer.dwords - 1), scalar_offset)
        is_plain = ~(buffer.swizzles | buffer.adds_lane) & ((inside ^ wholly_inside) & mask == 0)
        with when(is_plain):
            address = buffer.address + scalar_offset.to(U64)
            leave(_access_inside(transfer, wave, index, address, operands, mask, inside, registers))
    return _access_any_buffer(
        transfer, wave, index, sgprs, scalar_offset, operands, indexed, mask, registers
    )


@shared
def _access_any_buffer(
    transfer: Transfer,
    wave: Wave,
    index: Value,
    sgprs: Pointer,
    scalar_offset: Value,
    operands: Pointer,
    indexed: bool,
    mask: Value,
    registers: Pointer,
) -> None:
    """Goes dword by dword where a lane's dwords lie apart, or only some are in range."""
    buffer, offsets = BufferDescriptor(sgprs), staged(U32(0).splat(LANES))
    address = buffer.address + scalar_offset.to(U64)

    def locate(dword: Value) -> Value:
        return _locate(sgprs, scalar_offset, operands, indexed, dword, offsets)

    wholly_inside = locate(U32(transfer.dwords - 1))
    inside = locate(U32(0))
    if transfer.access != Access.ATOMIC and transfer.dwords > 1:
        with when(buffer.swizzles | ((inside ^ wholly_inside) & mask != 0)):
            piece = Transfer(transfer.access, 4)
            with repeat(transfer.dwords) as dword:
                lanes, register = locate(dword), registers + dword * VGPR_BYTES
                pass_on(_access_inside(piece, wave, index, address, offsets, mask, lanes, register))
            leave(U64(0))
    inside &= wholly_inside
    pass_on(_access_inside(transfer, wave, index, address, offsets, mask, inside, registers))


@shared
def _locate(
    sgprs: Pointer,
    scalar_offset: Value,
    operands: Pointer,
    indexed: bool,
    dword: Value,
    located: Pointer,
) -> Value:
    """Write each lane's offset from the base to `located`, and return the lanes in range."""
    buffer = BufferDescriptor(sgprs)
    offsets = operands.load(U32, LANES) + dword * 4
    records = where(buffer.adds_lane, lane_ids(LANES), 0)
    inside = buffer.starts_inside(offsets, scalar_offset)
    if indexed:
        records += (operands + VGPR_BYTES).load(U32, LANES)
        inside = where(buffer.stride != 0, to_mask(records < buffer.records), inside)
    else:
        inside = where(buffer.adds_lane, _ALL_LANES, inside)
    group = 8 << buffer.flags.field(21, 2)  # this many records are interleaved, dword by dword
    within_group = records & group - 1
    swizzled = (records - within_group) * buffer.stride + (offsets & ~3) * group
    swizzled += within_group * 4 + offsets % 4
    located.store(where(buffer.swizzles, swizzled, records * buffer.stride + offsets))
    return inside
