"""Access through a buffer descriptor. Out of range, loads give 0 and stores and atomics vanish."""

from engine.emulator.access.spaces import access_near, pass_on
from engine.emulator.access.transfers import ALL_LANES, LANES, Transfer, clear_lanes, staged
from engine.emulator.codegen.flow import leave, repeat, shared, when
from engine.emulator.codegen.maths import join, lane_ids, to_mask, where
from engine.emulator.codegen.pointers import Pointer
from engine.emulator.codegen.values import U32, U64, Value, intrinsic
from engine.emulator.handlers.wave import Wave
from engine.emulator.state import VGPR_BYTES, Access


class BufferDescriptor:
    """The four SGPRs that describe a buffer."""

    def __init__(self, sgprs: Pointer) -> None:
        low, high, self.records, self.flags = (
            (sgprs + 4 * n).load(U32, volatile=True) for n in range(4)
        )
        self.address = join(low, high & 0xFFFF)
        self.stride = high.field(16, 14)
        self.data_format = self.flags.field(15, 4)
        self.adds_lane = self.flags.bit(23)
        self.is_plain = ~self.adds_lane & (self.data_format != 0)
        self.swizzles = high.bit(31) & self.adds_lane

    def ends_inside(self, offsets: Value, scalar_offset: Value, size: Value | int) -> Value:
        """The lanes whose `size` bytes pass the range check of a raw buffer."""
        room = intrinsic("usub.sat", self.records, scalar_offset)
        return to_mask(offsets < intrinsic("usub.sat", room, size - 1))


def _piece_size(transfer: Transfer) -> int:
    """The bytes that are in or out of range together."""
    is_whole = transfer.is_typed or transfer.access == Access.ATOMIC
    return transfer.size if is_whole else min(transfer.size, 4)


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
    if transfer.access != Access.STORE and transfer.moves:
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
        inside = buffer.ends_inside(offsets, scalar_offset, _piece_size(transfer))
        wholly_inside = buffer.ends_inside(offsets, scalar_offset, transfer.size)
        with when(buffer.is_plain & ((inside ^ wholly_inside) & mask == 0)):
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

    def locate(dword: Value, size: int) -> Value:
        place = (sgprs, scalar_offset, operands, indexed, transfer.is_typed)
        return _locate(*place, dword * 4, U32(size), offsets)

    piece_size = _piece_size(transfer)
    inside, partly_inside = locate(U32(0), transfer.size), locate(U32(0), piece_size)
    if transfer.access != Access.ATOMIC and transfer.dwords > 1:
        with when(buffer.swizzles | ((inside ^ partly_inside) & mask != 0)):
            piece = Transfer(transfer.access, 4)
            with repeat(transfer.dwords) as dword:
                lanes, register = locate(dword, 4), registers + dword * VGPR_BYTES
                lanes = inside if transfer.is_typed else lanes
                pass_on(_access_inside(piece, wave, index, address, offsets, mask, lanes, register))
            leave(U64(0))
    pass_on(_access_inside(transfer, wave, index, address, offsets, mask, inside, registers))


@shared
def _locate(
    sgprs: Pointer,
    scalar_offset: Value,
    operands: Pointer,
    indexed: bool,
    is_typed: bool,
    start: Value,
    size: Value,
    located: Pointer,
) -> Value:
    """Find `size` bytes from `start` of each lane's data. Write their offset from the base to
    `located`, and return the lanes where they are in range."""
    buffer = BufferDescriptor(sgprs)
    offsets, stride = operands.load(U32, LANES), buffer.stride
    if not is_typed:  # these have no use for the format, so it may lengthen the stride
        stride |= where(buffer.adds_lane, buffer.data_format << 14, 0)
    inside = buffer.ends_inside(offsets, scalar_offset, start + size)
    records = where(buffer.swizzles if indexed else buffer.adds_lane, lane_ids(LANES), 0)
    if indexed:
        records += (operands + VGPR_BYTES).load(U32, LANES)
        inside = where(stride != 0, to_mask(records < buffer.records), inside)
    else:
        inside = where(buffer.adds_lane, ALL_LANES, inside)
    offsets += start
    group = 8 << buffer.flags.field(21, 2)  # this many records are interleaved, dword by dword
    within_group = records & group - 1
    swizzled = (records - within_group) * stride + (offsets & ~3) * group
    swizzled += within_group * 4 + offsets % 4
    located.store(where(buffer.swizzles, swizzled, records * stride + offsets))
    is_unbound = (buffer.data_format == 0) & ~buffer.adds_lane
    return inside if is_typed else where(is_unbound, 0, inside)
