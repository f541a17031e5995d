"""Scalar loads and FLAT, GLOBAL and SCRATCH accesses as gfx1251 addresses them.

With scale_offset, a register's offset counts in units of the access.
"""

from functools import partial

from engine.emulator.access.spaces import access_flat, access_global, access_scratch
from engine.emulator.access.transfers import Transfer, staged
from engine.emulator.codegen.maths import split, where
from engine.emulator.codegen.pointers import Pointer
from engine.emulator.codegen.values import I32, U32, U64, Value
from engine.emulator.handlers.context import Context
from engine.emulator.handlers.memory_operands import (
    Data,
    load,
    stop_on,
    store,
)
from engine.emulator.handlers.registry import define
from engine.emulator.semantics.scalar_memory import load_sgprs
from engine.emulator.semantics.vector_memory import ordered_atomic
from engine.emulator.state import FLAT_SCRATCH_BASE, PRIVATE_APERTURE, Access

_WHOLE = {f"b{8 * size}": Data(size) for size in (4, 8, 12, 16)}
_PARTS = {f"{kind}{8 * size}": Data(size, kind == "i") for kind in "ui" for size in (1, 2)}
_INTEGER_ATOMICS = {
    **{f"{name}_b": name for name in ("swap", "cmpswap", "and", "or", "xor")},
    **{f"{name}_u": name for name in ("add", "sub", "inc", "dec")},
    **{f"{name}_u": f"u{name}" for name in ("min", "max")},
    **{f"{name}_i": f"s{name}" for name in ("min", "max")},
}
_ATOMICS = _INTEGER_ATOMICS | {f"{name}_f": f"f{name}" for name in ("add", "min", "max")}
_SCRATCH_WINDOW_BITS = 58  # below this bit are the lane and the offset


def _unit(context: Context, size: int) -> int:
    return size if context.field("scale_offset") else 1


def _addresses(context: Context, size: int) -> Value:
    lanes = context.read("addr")
    if not context.has("base"):
        return lanes
    return context.read_address("base") + lanes.signed.to(U64) * _unit(context, size)


def _global(context: Context, transfer: Transfer, registers: Pointer) -> None:
    pair = staged(*split(_addresses(context, transfer.size)))
    place = (context.wave, context.index, context.input("offset"), pair, context.exec_mask)
    stop_on(context, access_global(transfer, *place, registers))


def _flat(context: Context, transfer: Transfer, registers: Pointer) -> None:
    """Private addresses carry a lane number here. Each lane is taken to reach its own bytes."""
    addresses = _addresses(context, transfer.size)
    is_private = (addresses ^ FLAT_SCRATCH_BASE) >> _SCRATCH_WINDOW_BITS == 0
    addresses = where(is_private, addresses.field(0, 32) | PRIVATE_APERTURE, addresses)
    pair = staged(*split(addresses))
    place = (context.wave, context.index, context.input("offset"), pair, context.exec_mask)
    stop_on(context, access_flat(transfer, *place, registers))


def _scratch(context: Context, transfer: Transfer, registers: Pointer) -> None:
    start = context.input("offset", U32)
    if context.has("base"):
        start += context.read_scalar("base")
    lanes = context.read("addr") if context.has("addr") else U32(0).splat(context.lanes)
    offsets = staged(lanes * _unit(context, transfer.size))
    place = (context.wave, context.index, start, offsets, context.exec_mask)
    stop_on(context, access_scratch(transfer, *place, registers))


for _prefix, _space in {"global": _global, "flat": _flat, "scratch": _scratch}.items():
    for _name, _data in (_WHOLE | _PARTS).items():
        define(f"{_prefix}_load_{_name}", partial(load, _space, _data))
    for _name, _data in (_WHOLE | {"b8": Data(1), "b16": Data(2)}).items():
        define(f"{_prefix}_store_{_name}", partial(store, _space, _data))

for _prefix, _space in {"global": _global, "flat": _flat}.items():
    for _name, _operation in _ATOMICS.items():
        for _size in (4, 8):
            define(
                f"{_prefix}_gfx12_atomic_{_name}{8 * _size}",
                partial(ordered_atomic, _space, Transfer(Access.ATOMIC, _size, _operation)),
            )


def _scalar_load(data: Data, context: Context) -> None:
    address = context.read_address("base") + context.input("offset")
    if context.has("soffset"):
        address += context.read_scalar("soffset").to(U64) * _unit(context, data.size)
    load_sgprs(lambda _: (address, None), max(data.size // 4, 1), context)
    if data.size < 4:
        part = (context.read_scalar("dst") >> address * 8).view(I32 if data.signed else U32)
        context.write_scalar("dst", part.field(0, 8 * data.size))


for _name, _data in (_WHOLE | _PARTS | {"b256": Data(32), "b512": Data(64)}).items():
    define(f"s_load_{_name}", partial(_scalar_load, _data))
