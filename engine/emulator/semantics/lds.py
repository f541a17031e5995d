"""DS instructions that access LDS."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from engine.emulator.access.atomics import ATOMICS
from engine.emulator.access.regular import Attempt, try_lds
from engine.emulator.access.spaces import access_lds
from engine.emulator.access.transfers import ALL_LANES, Transfer, staged
from engine.emulator.codegen.flow import first_match, when
from engine.emulator.codegen.function import Unsupported
from engine.emulator.codegen.maths import count_ones, lane_ids, where
from engine.emulator.codegen.pointers import Pointer
from engine.emulator.codegen.values import F32, F64, U32, U64, Value
from engine.emulator.handlers.context import Context
from engine.emulator.handlers.memory_operands import (
    Data,
    atomic,
    begin_access,
    load,
    plain_transfer,
    stop_on,
    store,
)
from engine.emulator.handlers.mode import Denormals
from engine.emulator.handlers.registry import REFUSALS, define, handles
from engine.emulator.semantics.control import do_nothing
from engine.emulator.state import VGPR_BYTES, Access

_DWORDS = {"b32": Data(4), "b64": Data(8), "b96": Data(12), "b128": Data(16)}
_NARROW_READS = {
    "u8": Data(1),
    "i8": Data(1, signed=True),
    "u16": Data(2),
    "i16": Data(2, signed=True),
    "u8_d16": Data(1, half=0),
    "u8_d16_hi": Data(1, half=1),
    "i8_d16": Data(1, signed=True, half=0),
    "i8_d16_hi": Data(1, signed=True, half=1),
    "u16_d16": Data(2, half=0),
    "u16_d16_hi": Data(2, half=1),
}
_WRITES = _DWORDS | {
    "b8": Data(1),
    "b16": Data(2),
    "b8_d16_hi": Data(1, half=1),
    "b16_d16_hi": Data(2, half=1),
}
# By the mnemonic's stem and the letter of its type.
_ATOMICS = {
    **{(name, "u"): name for name in ("add", "sub", "rsub", "inc", "dec")},
    **{(name, "b"): name for name in ("and", "or", "xor", "mskor", "cmpst", "wrap")},
    **{(name, "f"): f"f{name}" for name in ("add", "min", "max", "cmpst")},
    **{(name, "i"): f"s{name}" for name in ("min", "max")},
    **{(name, "u"): f"u{name}" for name in ("min", "max")},
    ("wrxchg", "b"): "swap",
}


Parts = list[tuple[Value, Pointer]]  # each is an offset from the addresses, and its registers


class WholeRead(NamedTuple):
    """A read that fills its registers, from the addresses in `addr`."""

    size: int
    parts: Callable[[Context], Parts]


WHOLE_READS: dict[str, WholeRead] = {}


def _access(context: Context, transfer: Transfer, addresses: Pointer, parts: Parts) -> None:
    if context.field("gds"):
        raise Unsupported("this GPU has no global data share")
    wave, mask = context.wave, context.exec_mask
    with first_match() as case:
        with when(mask == ALL_LANES):
            try_lds(Attempt(case, transfer, wave, context.index), addresses, parts)
        if len(parts) > 1:  # the first part of a read may overwrite the addresses
            addresses = staged(addresses.load(U32, context.lanes))
        for offset, registers in parts:
            fault = access_lds(transfer, wave, context.index, offset, addresses, mask, registers)
            stop_on(context, fault)


def at_address(context: Context, transfer: Transfer, registers: Pointer) -> None:
    parts = [(context.input("offset", U32), registers)]
    _access(context, transfer, context.registers("addr", 1), parts)


def _m0_offset(context: Context) -> Value:
    return (context.m0 & 0xFFFF) + context.input("offset", U32)


def _at_lane(context: Context, transfer: Transfer, registers: Pointer) -> None:
    _access(
        context, transfer, staged(lane_ids(context.lanes) * 4), [(_m0_offset(context), registers)]
    )


def _two_parts(context: Context, unit: int, places: list[Pointer]) -> Parts:
    offsets = [context.input(name, U32) * unit for name in ("offset0", "offset1")]
    return list(zip(offsets, places, strict=True))


def _access_twice(context: Context, transfer: Transfer, unit: int, places: list[Pointer]) -> None:
    begin_access(context)
    _access(context, transfer, context.registers("addr", 1), _two_parts(context, unit, places))


def _one_result(size: int, context: Context) -> Parts:
    return [(context.input("offset", U32), context.registers("dst", size // 4))]


def _two_results(size: int, unit: int, context: Context) -> Parts:
    first = context.registers("dst", size // 2)
    return _two_parts(context, unit, [first, first + size // 4 * VGPR_BYTES])


def _read_dwords(read: WholeRead, context: Context) -> None:
    begin_access(context)
    transfer = plain_transfer(context, Access.LOAD, read.size)
    _access(context, transfer, context.registers("addr", 1), read.parts(context))


def _write_two(size: int, unit: int, context: Context) -> None:
    first, second = (context.registers(role, size // 4) for role in ("data", "data1"))
    is_one_write = context.input("offset0") == context.input("offset1")
    second = Pointer.at(where(is_one_write, first.address, second.address))
    _access_twice(context, plain_transfer(context, Access.STORE, size), unit, [first, second])


def _exchange_two(size: int, unit: int, context: Context) -> None:
    places = [staged(*context.read_dwords(role)) for role in ("data", "data1")]
    _access_twice(context, Transfer(Access.ATOMIC, size, "swap"), unit, places)
    old = [dword for place in places for dword in context.load_registers(place, size // 4)]
    context.write_dwords("dst", old)


def _atomic(operation: str, size: int, context: Context) -> None:
    begin_access(context)
    transfer = Transfer(Access.ATOMIC, size, operation)
    type = F32 if context.form.name.endswith("f32") else F64  # halves share the mode of f64
    heeds_mode = ATOMICS[operation].is_float and (operation, size) != ("fadd", 8)
    with first_match() as case:
        if heeds_mode and context.mode.may_flush(type):
            for kept in (Denormals.NONE, Denormals.INPUTS, Denormals.OUTPUTS):
                with case(context.mode.denormals(type) == kept):
                    atomic(at_address, transfer._replace(denormals=kept), context)
        atomic(at_address, transfer, context)


@handles("ds_condxchg32_rtn_b64")
def _exchange_flagged_dwords(context: Context) -> None:
    begin_access(context)
    addresses = staged(context.read("addr") + context.input("offset", U32) & ~7)
    registers = staged(*context.read_dwords("data"))
    _access(context, Transfer(Access.ATOMIC, 8, "swap_flagged"), addresses, [(U32(0), registers)])
    context.write_dwords("dst", context.load_registers(registers, 2))


def _count_active_lanes(operation: str, context: Context) -> None:
    """One atomic for the whole wave, whose old value every lane gets."""
    begin_access(context)
    count = staged(count_ones(context.exec_mask).to(U32))
    transfer, first_lane = Transfer(Access.ATOMIC, 4, operation), U64(1)
    offset, zeros = _m0_offset(context), staged(U32(0))
    fault = access_lds(transfer, context.wave, context.index, offset, zeros, first_lane, count)
    stop_on(context, fault)
    context.write("dst", count.load(U32))


for _name, _data in _NARROW_READS.items():
    define(f"ds_read_{_name}", partial(load, at_address, _data))
for _name, _data in _WRITES.items():
    define(f"ds_write_{_name}", partial(store, at_address, _data))
define("ds_read_addtid_b32", partial(load, _at_lane, Data(4)))
define("ds_write_addtid_b32", partial(store, _at_lane, Data(4)))

for _size in (4, 8):
    for _form, _unit in (("2", _size), ("2st64", 64 * _size)):
        _parts = partial(_two_results, _size, _unit)
        WHOLE_READS[f"ds_read{_form}_b{8 * _size}"] = WholeRead(_size, _parts)
        define(f"ds_write{_form}_b{8 * _size}", partial(_write_two, _size, _unit))
        define(f"ds_wrxchg{_form}_rtn_b{8 * _size}", partial(_exchange_two, _size, _unit))

for _name, _data in _DWORDS.items():
    WHOLE_READS[f"ds_read_{_name}"] = WholeRead(_data.size, partial(_one_result, _data.size))
for _name, _read in WHOLE_READS.items():
    define(_name, partial(_read_dwords, _read))

for _returns in ("", "_rtn"):
    for (_stem, _letter), _operation in _ATOMICS.items():
        for _size in (4, 8):
            _name = f"ds_{_stem}{_returns}_{_letter}{8 * _size}"
            define(_name, partial(_atomic, _operation, _size))
    for _type in ("f16", "bf16"):
        define(f"ds_pk_add{_returns}_{_type}", partial(_atomic, f"pk_add_{_type}", 4))

define("ds_append", partial(_count_active_lanes, "add"))
define("ds_consume", partial(_count_active_lanes, "sub"))
define("ds_nop", do_nothing)
REFUSALS["ds_gws_"] = "the global wave sync unit is not modelled"
