"""Scalar moves, logic, shifts and bit fields."""

import operator
from collections.abc import Callable

from engine.emulator.codegen.maths import count_ones, minimum, where
from engine.emulator.codegen.pointers import Pointer
from engine.emulator.codegen.values import BOOL, I32, I64, U32, U64, Type, Value, intrinsic
from engine.emulator.handlers.context import Context
from engine.emulator.handlers.registry import handles
from engine.emulator.handlers.scalar_alu import scalar
from engine.emulator.semantics.integer_tools import (
    extract,
    leading_sign_bits,
    lowest_one,
    zeros_before_highest_one,
)
from engine.emulator.state import VCC
from engine.isa.instruction import File


def nonzero(result: Value) -> tuple[Value, Value]:
    """A result, and the SCC that most instructions set with it."""
    return result, result != 0


def _bit(type: Type, position: Value) -> Value:
    return type(1) << position


def _active_quads(a: Value) -> Value:
    """Bit 0 of each group of four says whether any of them is set."""
    return (a | a >> 1 | a >> 2 | a >> 3) & ((1 << a.type.bits) - 1) // 15


def _quad_mask(a: Value) -> Value:
    quads = _active_quads(a).view(BOOL).shuffle(range(0, a.type.bits, 4))
    return quads.view(Type("u", quads.lanes))


def _bit_field(a: Value, b: Value) -> tuple[Value, Value]:
    return nonzero(extract(a, b, minimum(b.field(16, 7), a.type.bits)))


def _define_sized(type: Type) -> None:
    size = type.bits
    scalar(f"s_mov_b{size}", type, lambda a: a)
    scalar(f"s_cmov_b{size}", type, lambda a, old, context: where(context.scc, a, old))
    scalar(f"s_cselect_b{size}", type, lambda a, b, context: where(context.scc, a, b))
    scalar(f"s_not_b{size}", type, lambda a: nonzero(~a))
    scalar(f"s_lshl_b{size}", (type, U32), lambda a, b: nonzero(a << b))
    scalar(f"s_lshr_b{size}", (type, U32), lambda a, b: nonzero(a >> b))
    scalar(f"s_ashr_i{size}", (type.signed, U32), lambda a, b: nonzero(a >> b))
    scalar(f"s_bfe_u{size}", (type, U32), _bit_field)
    scalar(f"s_bfe_i{size}", (type.signed, U32), _bit_field)
    scalar(f"s_bfm_b{size}", U32, lambda a, b: _bit(type, a) - 1 << b)
    scalar(f"s_brev_b{size}", type, lambda a: intrinsic("bitreverse", a))
    scalar(f"s_bcnt0_i32_b{size}", type, lambda a: nonzero(count_ones(~a)))
    scalar(f"s_bcnt1_i32_b{size}", type, lambda a: nonzero(count_ones(a)))
    scalar(f"s_ff0_i32_b{size}", type, lambda a: lowest_one(~a))
    scalar(f"s_ff1_i32_b{size}", type, lowest_one)
    scalar(f"s_flbit_i32_b{size}", type, zeros_before_highest_one)
    scalar(f"s_bitset0_b{size}", (U32, type), lambda a, old: old & ~_bit(type, a))
    scalar(f"s_bitset1_b{size}", (U32, type), lambda a, old: old | _bit(type, a))
    scalar(f"s_bitcmp0_b{size}", (type, U32), lambda a, b: ~a.bit(b))
    scalar(f"s_bitcmp1_b{size}", (type, U32), lambda a, b: a.bit(b))
    scalar(f"s_wqm_b{size}", type, lambda a: nonzero(_active_quads(a) * 15))
    scalar(f"s_quadmask_b{size}", type, lambda a: nonzero(_quad_mask(a)))


_define_sized(U32)
_define_sized(U64)
scalar("s_movk_i32", I32, lambda simm16: simm16)
scalar("s_cmovk_i32", I32, lambda old, simm16, context: where(context.scc, simm16, old))
scalar("s_flbit_i32", I32, leading_sign_bits)
scalar("s_flbit_i32_i64", I64, leading_sign_bits)
scalar("s_sext_i32_i8", I32, lambda a: a.field(0, 8))
scalar("s_sext_i32_i16", I32, lambda a: a.field(0, 16))
scalar("s_pack_ll_b32_b16", U32, lambda a, b: a & 0xFFFF | b << 16)
scalar("s_pack_lh_b32_b16", U32, lambda a, b: a & 0xFFFF | b & 0xFFFF_0000)
scalar("s_pack_hh_b32_b16", U32, lambda a, b: a >> 16 | b & 0xFFFF_0000)
scalar(
    "s_bitreplicate_b64_b32",
    U32,
    lambda a: a.view(BOOL).shuffle(n // 2 for n in range(64)).view(U64),
)

_LOGIC: dict[str, Callable[[Value, Value], Value]] = {
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "nand": lambda a, b: ~(a & b),
    "nor": lambda a, b: ~(a | b),
    "xnor": lambda a, b: ~(a ^ b),
    "andn2": lambda a, b: a & ~b,
    "orn2": lambda a, b: a | ~b,
    "andn1": lambda a, b: ~a & b,
    "orn1": lambda a, b: ~a | b,
}


def _define_logic(name: str) -> None:
    operation = _LOGIC[name]

    def write_exec(a: Value, context: Context) -> tuple[Value, Value]:
        context.set_exec(operation(a, context.exec_mask))
        return nonzero(context.exec_mask)

    def save_exec(a: Value, context: Context) -> tuple[Value, Value]:
        saved = context.exec_mask
        return saved, write_exec(a, context)[1]

    scalar(f"s_{name}_saveexec_b64", U64, save_exec)
    if name.startswith("andn"):
        scalar(f"s_{name}_wrexec_b64", U64, write_exec)
    if not name.endswith("n1"):
        for type in (U32, U64):
            scalar(f"s_{name}_b{type.bits}", type, lambda a, b: nonzero(operation(a, b)))


for _name in _LOGIC:
    _define_logic(_name)


def _relative_register(context: Context, role: str, otherwise: Pointer) -> Pointer:
    """The SGPRs that lie M0 past an operand, if they exist."""
    dwords = context.shape(role).dwords
    moved = context.registers(role, dwords, File.SGPR).address + context.m0.to(U64) * 4
    exists = moved + 4 * dwords <= context.wave.sgpr(VCC).address
    return Pointer.at(where(exists, moved, otherwise.address))


@handles("s_movrels_b32", "s_movrels_b64")
def _move_from_relative(context: Context) -> None:
    source = _relative_register(context, "src0", otherwise=context.wave.sgpr(0))
    context.write_scalar("dst", source.load(Type("u", 32 * context.shape("dst").dwords)))


@handles("s_movreld_b32", "s_movreld_b64")
def _move_to_relative(context: Context) -> None:
    destination = _relative_register(context, "dst", otherwise=Pointer.on_stack(8))
    destination.store(context.read_scalar("src0"))
