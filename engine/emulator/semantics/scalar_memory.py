"""SMEM instructions. They ignore EXEC and the low two bits of an address."""

from collections.abc import Callable
from functools import partial

from engine.emulator.access.buffers import BufferDescriptor
from engine.emulator.access.spaces import Extent, access_near, extent_at
from engine.emulator.access.transfers import Transfer, staged
from engine.emulator.codegen.flow import first_match, repeat, when
from engine.emulator.codegen.pointers import Pointer
from engine.emulator.codegen.values import U32, U64, Value
from engine.emulator.handlers.context import Context
from engine.emulator.handlers.memory_operands import begin_access, stop_on
from engine.emulator.handlers.registry import define
from engine.emulator.semantics.control import do_nothing
from engine.emulator.semantics.vector_memory import INTEGER_ATOMICS
from engine.emulator.state import ARENA_BASE, VGPR_BYTES, Access, Stop
from engine.isa.instruction import File

# The address, and how many bytes from it pass the range check, if there is one.
Location = tuple[Value, Value | None]
Locator = Callable[[Context], Location]

_PADDING = 64  # compilers widen scalar loads past the end of an object, within its cache line


def _offset(context: Context, scalar_unit: int = 1) -> Value:
    offset = context.input("offset")
    if context.has("soffset"):
        offset += context.read_scalar("soffset").to(U64) * scalar_unit
    return offset


def _by_pointer(context: Context) -> Location:
    return context.read_address("base") + _offset(context), None


def _in_scratch(context: Context) -> Location:
    return context.read_address("base") + _offset(context, scalar_unit=64), None


def _in_buffer(context: Context) -> Location:
    buffer = BufferDescriptor(context.registers("base", 4, File.SGPR))
    offset = _offset(context).to(U32).to(U64) & ~3
    size = buffer.records.to(U64) * (buffer.stride | (buffer.stride == 0).to(U32)).to(U64)
    return buffer.address + offset, (size - offset).signed


def _checked(context: Context, address: Value, size: int) -> Pointer:
    wave = context.wave
    offset = ((address & ~3) - ARENA_BASE).signed
    start, end = extent_at(wave, offset)
    with when(~Extent(start, end + (_PADDING - 1) & -_PADDING).holds(offset, size), rarely=True):
        wave["fault_address"] = address
        wave["fault_lane"] = -1
        context.stop(Stop.MEMORY_FAULT)
    return Pointer.at(wave["arena"]) + offset


def _observe_load(context: Context, address: Value, size: int, sgprs: Pointer) -> None:
    with when(context.wave.is_traced):
        context.wave.addresses.store((address & ~3) - ARENA_BASE)
        context.wave.observe(context.index, Access.SCALAR_LOAD, U64(1), size, sgprs)


def load_sgprs(locate: Locator, dwords: int, context: Context) -> None:
    begin_access(context)
    address, room = locate(context)
    sgprs = context.registers("dst", dwords, File.SGPR)
    with first_match() as case:
        if room is not None:
            with case(room < 4 * dwords):
                _load_part(context, address, room, sgprs, dwords)
        source = _checked(context, address, 4 * dwords)
        _observe_load(context, address, 4 * dwords, sgprs)
        sgprs.store(source.load(U32, dwords))


def _load_part(context: Context, address: Value, room: Value, sgprs: Pointer, dwords: int) -> None:
    sgprs.store(U32(0).splat(dwords))
    with repeat(dwords) as dword, when((dword * 4).to(room.type) < room):
        source = _checked(context, address + dword.to(U64) * 4, 4)
        (sgprs + dword * 4).store(source.load(U32))
    with when(room > 0):
        _observe_load(context, address, 4, sgprs)


def _access_as_one_lane(locate: Locator, transfer: Transfer, context: Context) -> Pointer:
    begin_access(context, transfer.access == Access.ATOMIC)
    dwords = context.shape("data").dwords
    data = context.registers("data", dwords, File.SGPR)
    registers = staged(*((data + 4 * n).load(U32) for n in range(dwords)))
    address, room = locate(context)
    mask = U64(1) if room is None else (room >= transfer.size).to(U64)
    wave, offsets = context.wave, staged(U32(0))
    fault = access_near(transfer, wave, context.index, address & ~3, offsets, mask, registers)
    stop_on(context, fault)
    with when(mask == 0):
        for n in range(transfer.dwords):
            (registers + n * VGPR_BYTES).store(U32(0))
    return registers


def _store(locate: Locator, dwords: int, context: Context) -> None:
    _access_as_one_lane(locate, Transfer(Access.STORE, 4 * dwords), context)


def _atomic(locate: Locator, operation: str, size: int, context: Context) -> None:
    transfer = Transfer(Access.ATOMIC, size, operation)
    old = _access_as_one_lane(locate, transfer, context)
    if context.field("glc"):
        data = context.registers("data", transfer.dwords, File.SGPR)
        for n in range(transfer.dwords):
            (data + 4 * n).store((old + n * VGPR_BYTES).load(U32))


_LOCATORS = {"s": _by_pointer, "s_buffer": _in_buffer, "s_scratch": _in_scratch}
for _prefix, _locate in _LOCATORS.items():
    for _dwords in (1, 2, 3, 4, 8, 16):
        _name = "dword" if _dwords == 1 else f"dwordx{_dwords}"
        define(f"{_prefix}_load_{_name}", partial(load_sgprs, _locate, _dwords))
        define(f"{_prefix}_store_{_name}", partial(_store, _locate, _dwords))
    for _name, (_operation, _size) in INTEGER_ATOMICS.items():
        define(f"{_prefix}_atomic_{_name}", partial(_atomic, _locate, _operation, _size))

for _name in ("inv", "inv_vol", "wb", "wb_vol", "discard", "discard_x2"):
    define(f"s_dcache_{_name}", do_nothing)
define("s_atc_probe", do_nothing)
define("s_atc_probe_buffer", do_nothing)
