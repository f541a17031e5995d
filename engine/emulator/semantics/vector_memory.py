"""FLAT, GLOBAL, SCRATCH and untyped buffer instructions."""

from functools import partial

from engine.emulator.access.buffers import BufferDescriptor, access_buffer
from engine.emulator.access.regular import Attempt, try_near, try_scratch
from engine.emulator.access.spaces import access_flat, access_global, access_near, access_scratch
from engine.emulator.access.transfers import ALL_LANES, Transfer, staged
from engine.emulator.codegen.flow import first_match, when
from engine.emulator.codegen.maths import all_equal
from engine.emulator.codegen.pointers import Pointer
from engine.emulator.codegen.values import U32, U64, Value
from engine.emulator.handlers.context import Context
from engine.emulator.handlers.memory_operands import (
    Data,
    Space,
    atomic,
    begin_access,
    load,
    load_to_lds,
    stop_on,
    store,
)
from engine.emulator.handlers.mode import Denormals
from engine.emulator.handlers.registry import define
from engine.emulator.semantics.control import do_nothing
from engine.emulator.state import VGPR_BYTES, Access
from engine.isa.instruction import File

_DWORDS = {"dword": Data(4), "dwordx2": Data(8), "dwordx3": Data(12), "dwordx4": Data(16)}
_LOADS = _DWORDS | {
    "ubyte": Data(1),
    "sbyte": Data(1, signed=True),
    "ushort": Data(2),
    "sshort": Data(2, signed=True),
    "ubyte_d16": Data(1, half=0),
    "ubyte_d16_hi": Data(1, half=1),
    "sbyte_d16": Data(1, signed=True, half=0),
    "sbyte_d16_hi": Data(1, signed=True, half=1),
    "short_d16": Data(2, half=0),
    "short_d16_hi": Data(2, half=1),
}
_STORES = _DWORDS | {
    "byte": Data(1),
    "short": Data(2),
    "byte_d16_hi": Data(1, half=1),
    "short_d16_hi": Data(2, half=1),
}
_INTEGER_OPERATIONS = "swap cmpswap add sub smin umin smax umax and or xor inc dec"
INTEGER_ATOMICS = {
    operation + suffix: (operation, size)
    for operation in _INTEGER_OPERATIONS.split()
    for suffix, size in (("", 4), ("_x2", 8))
}
_ATOMICS = INTEGER_ATOMICS | {
    "add_f32": ("fadd", 4),
    "add_f64": ("fadd", 8),
    "min_f64": ("fmin", 8),
    "max_f64": ("fmax", 8),
    "pk_add_f16": ("pk_add_f16", 4),
    "pk_add_bf16": ("pk_add_bf16", 4),
}


def _zeros(context: Context) -> Value:
    return U32(0).splat(context.lanes)


def _flat(context: Context, transfer: Transfer, registers: Pointer) -> None:
    offset, pair, mask = context.input("offset"), context.registers("addr", 2), context.exec_mask
    fault = access_flat(transfer, context.wave, context.index, offset, pair, mask, registers)
    stop_on(context, fault)


def _global(context: Context, transfer: Transfer, registers: Pointer) -> None:
    wave, address, mask = context.wave, context.input("offset", U64), context.exec_mask
    lanes = context.registers("addr", 1 if context.has("base") else 2)
    with first_match() as case:
        if context.has("base"):
            address += context.read_address("base")
        else:
            highs = lanes + VGPR_BYTES
            with case(~all_equal(highs.load(U32, context.lanes), highs.load(U32))):
                fault = access_global(
                    transfer, wave, context.index, address, lanes, mask, registers
                )
                stop_on(context, fault)
            address += highs.load(U32).to(U64) << 32
        with when(mask == ALL_LANES):
            try_near(Attempt(case, transfer, wave, context.index), address, lanes, registers)
        stop_on(
            context, access_near(transfer, wave, context.index, address, lanes, mask, registers)
        )


def _scratch(context: Context, transfer: Transfer, registers: Pointer) -> None:
    wave, offset, mask = context.wave, context.input("offset", U32), context.exec_mask
    if context.has("base"):
        offset += context.read_scalar("base")
    lanes = context.registers("addr", 1) if context.has("addr") else staged(_zeros(context))
    with first_match() as case:
        with when(mask == ALL_LANES):
            try_scratch(Attempt(case, transfer, wave, context.index), offset, lanes, registers)
        fault = access_scratch(transfer, wave, context.index, offset, lanes, mask, registers)
        stop_on(context, fault)


def _buffer_operands(context: Context) -> list[Value]:
    """Each lane's offset and, with idxen, its index."""
    addresses = context.read_dwords("addr") if context.has("addr") else []
    offsets = addresses[-1] if context.field("offen") else _zeros(context)
    return [offsets + context.input("offset", U32), *addresses[: context.field("idxen")]]


def in_buffer(context: Context, transfer: Transfer, registers: Pointer) -> None:
    wave, mask, indexed = context.wave, context.exec_mask, bool(context.field("idxen"))
    sgprs, scalar_offset = context.registers("base", 4, File.SGPR), context.read_scalar("soffset")
    with first_match() as case:
        if context.field("offen") and not indexed and not transfer.is_typed:
            buffer = BufferDescriptor(sgprs)
            with when((mask == ALL_LANES) & buffer.is_plain):
                start = scalar_offset.to(U64) + context.input("offset")
                room = (buffer.records.to(U64) - start).signed
                attempt, lanes = (
                    Attempt(case, transfer, wave, context.index),
                    context.registers("addr", 1),
                )
                try_near(attempt, buffer.address + start, lanes, registers, room)
        operands = staged(*_buffer_operands(context))
        place = (sgprs, scalar_offset, operands, indexed)
        stop_on(context, access_buffer(transfer, wave, context.index, *place, mask, registers))


def _load(space: Space, data: Data, context: Context) -> None:
    (load_to_lds if context.field("lds") else load)(space, data, context)


def ordered_atomic(space: Space, transfer: Transfer, context: Context) -> None:
    begin_access(context, ordered=True)
    atomic(space, transfer, context)


_SPACES = {"flat": _flat, "global": _global, "scratch": _scratch, "buffer": in_buffer}
for _prefix, _space in _SPACES.items():
    for _name, _data in _LOADS.items():
        define(f"{_prefix}_load_{_name}", partial(_load, _space, _data))
        define(f"{_prefix}_load_lds_{_name}", partial(load_to_lds, _space, _data))
    for _name, _data in _STORES.items():
        define(f"{_prefix}_store_{_name}", partial(store, _space, _data))
    for _name, (_operation, _size) in _ATOMICS.items():
        _kept = Denormals.NONE if _name == "add_f32" else Denormals.KEPT
        _transfer = Transfer(Access.ATOMIC, _size, _operation, _kept)
        define(f"{_prefix}_atomic_{_name}", partial(ordered_atomic, _space, _transfer))

# Values live in one coherent memory; caches exist only in the timing model.
for _name in ("buffer_wbl2", "buffer_inv", "buffer_invl2", "buffer_wbinvl1", "buffer_wbinvl1_vol"):
    define(_name, do_nothing)
