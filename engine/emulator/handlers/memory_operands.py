"""The data side of vector memory instructions, whatever space their addresses are in."""

from collections.abc import Callable
from typing import NamedTuple

from engine.emulator.access.atomics import ATOMICS
from engine.emulator.access.spaces import access_lds
from engine.emulator.access.transfers import Transfer, staged, staging
from engine.emulator.codegen.maths import lane_ids
from engine.emulator.codegen.pointers import Pointer
from engine.emulator.codegen.values import U32, Value
from engine.emulator.handlers.context import Context
from engine.emulator.handlers.pace import await_turn
from engine.emulator.state import Access, Stop

_DEVICE_SCOPE = 2  # of gfx1251

# Carries out a transfer between the instruction's addresses and these registers.
Space = Callable[[Context, Transfer, Pointer], None]


class Data(NamedTuple):
    """What one lane loads or stores. A `half` is 0 or 1 for the d16 forms."""

    size: int
    signed: bool = False
    half: int | None = None


def begin_access(context: Context, ordered: bool = False) -> None:
    """Yield if the trace is full, and wait for a turn if other waves can tell the order."""
    context.stop_if(context.wave["trace"] > context.wave["trace_limit"], Stop.YIELD)
    await_turn(context)
    is_coherent = context.field("sc1") or context.field("glc")
    if ordered or is_coherent or context.field("scope") >= _DEVICE_SCOPE:
        context.spend_sync_credit()


def stop_on(context: Context, fault: Value) -> None:
    context.stop_if(fault != 0, fault)


def plain_transfer(context: Context, access: Access, size: int) -> Transfer:
    return Transfer(access, size, moves=size <= 4 or not context.form.setting.skips_values)


def _loaded(space: Space, data: Data, context: Context) -> list[Value]:
    transfer = plain_transfer(context, Access.LOAD, data.size)
    registers = staging(transfer.dwords)
    space(context, transfer, registers)
    dwords = context.load_registers(registers, transfer.dwords)
    if data.signed:
        dwords[0] = dwords[0].signed.field(0, 8 * data.size).bits
    if data.half is not None:  # with ECC on, as it is on these chips, the other half is zeroed
        dwords[0] = (dwords[0] & 0xFFFF) << 16 * data.half
    return dwords


def load(space: Space, data: Data, context: Context) -> None:
    begin_access(context)
    transfer = plain_transfer(context, Access.LOAD, data.size)
    if data.signed or data.half:
        context.write_dwords("dst", _loaded(space, data, context))
    else:
        space(context, transfer, context.registers("dst", transfer.dwords))


def load_to_lds(space: Space, data: Data, context: Context) -> None:
    begin_access(context)
    write_to_lds(context, _loaded(space, data, context))


def write_to_lds(context: Context, dwords: list[Value]) -> None:
    """Lanes write side by side from M0: a dword each, or 16 bytes for the wide forms."""
    transfer = plain_transfer(context, Access.STORE, 4 * len(dwords))
    start = context.m0.field(0, 16 if context.arch == "gfx942" else 18) + context.input(
        "offset", U32
    )
    offsets = staged(lane_ids(context.lanes) * (4 if len(dwords) == 1 else 16))
    mask, data = context.exec_mask, staged(*dwords)
    stop_on(context, access_lds(transfer, context.wave, context.index, start, offsets, mask, data))


def store(space: Space, data: Data, context: Context) -> None:
    begin_access(context)
    transfer = plain_transfer(context, Access.STORE, data.size)
    if data.half:
        space(context, transfer, staged(context.read("data") >> 16))
    else:
        space(context, transfer, context.registers("data", transfer.dwords))


def atomic(space: Space, transfer: Transfer, context: Context) -> None:
    """The caller begins the access."""
    roles = [role for role in ("data", "data1") if context.has(role)]
    operands = [dword for role in roles for dword in context.read_dwords(role)]
    assert len(operands) == ATOMICS[transfer.operation].operands * transfer.dwords
    registers = staged(*operands)
    space(context, transfer, registers)
    if context.has("dst"):
        context.write_dwords("dst", context.load_registers(registers, transfer.dwords))
