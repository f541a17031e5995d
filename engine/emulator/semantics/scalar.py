"""Scalar arithmetic, logic and comparisons."""

import operator
from collections.abc import Callable

from engine.emulator.codegen.maths import where
from engine.emulator.codegen.values import I32, I64, U32, U64, Type, Value
from engine.emulator.handlers.context import Context
from engine.emulator.handlers.scalar_alu import scalar

Binary = Callable[[Value, Value], Value]


def _nonzero(result: Value) -> tuple[Value, Value]:
    return result, result != 0


def _with_carry(wide: Value) -> tuple[Value, Value]:
    return wide.to(U32), wide >> 32 != 0


def _with_overflow(wide: Value) -> tuple[Value, Value]:
    return wide.to(I32), wide != wide.to(I32).to(I64)


scalar("s_add_u32", U64, lambda a, b: _with_carry(a + b))
scalar("s_sub_u32", U64, lambda a, b: _with_carry(a - b))
scalar("s_addc_u32", U64, lambda a, b, context: _with_carry(a + b + context.scc.to(U64)))
scalar("s_subb_u32", U64, lambda a, b, context: _with_carry(a - b - context.scc.to(U64)))
scalar("s_add_i32", I32, lambda a, b: _with_overflow(a.to(I64) + b.to(I64)))
scalar("s_sub_i32", I32, lambda a, b: _with_overflow(a.to(I64) - b.to(I64)))
scalar("s_addk_i32", I32, lambda old, simm16: _with_overflow(old.to(I64) + simm16.to(I64)))
scalar("s_mul_i32", I32, lambda a, b: a * b)
scalar("s_mulk_i32", I32, lambda old, simm16: old * simm16)
scalar("s_mul_hi_u32", U64, lambda a, b: a * b >> 32)
scalar("s_mul_hi_i32", I32, lambda a, b: a.to(I64) * b.to(I64) >> 32)
scalar("s_movk_i32", I32, lambda simm16: simm16)

for _type in (U32, I32):
    scalar(f"s_min_{_type}", _type, lambda a, b: (where(a < b, a, b), a < b))
    scalar(f"s_max_{_type}", _type, lambda a, b: (where(a > b, a, b), a > b))

for _type in (U32, U64):
    _bits = _type.bits
    scalar(f"s_mov_b{_bits}", _type, lambda a: a)
    scalar(f"s_not_b{_bits}", _type, lambda a: _nonzero(~a))
    scalar(f"s_cselect_b{_bits}", _type, lambda a, b, context: where(context.scc, a, b))
    scalar(f"s_lshl_b{_bits}", (_type, U32), lambda a, b: _nonzero(a << b))
    scalar(f"s_lshr_b{_bits}", (_type, U32), lambda a, b: _nonzero(a >> b))
    scalar(f"s_ashr_i{_bits}", (_type.signed, U32), lambda a, b: _nonzero(a >> b))


def _define_logic(name: str, operation: Binary) -> None:
    def save_exec(a: Value, context: Context) -> tuple[Value, Value]:
        saved = context.exec_mask
        mask = operation(a, saved)
        context.set_exec(mask)
        return saved, mask != 0

    for type in (U32, U64):
        scalar(f"s_{name}_b{type.bits}", type, lambda a, b: _nonzero(operation(a, b)))
    scalar(f"s_{name}_saveexec_b64", U64, save_exec)


_define_logic("and", operator.and_)
_define_logic("or", operator.or_)
_define_logic("xor", operator.xor)
_define_logic("andn2", lambda a, b: a & ~b)
_define_logic("orn2", lambda a, b: a | ~b)
_define_logic("nand", lambda a, b: ~(a & b))
_define_logic("nor", lambda a, b: ~(a | b))
_define_logic("xnor", lambda a, b: ~(a ^ b))


def _define_comparison(name: str, type: Type, relation: Binary) -> None:
    scalar(f"s_cmp_{name}_{type}", type, lambda a, b: relation(a, b))
    scalar(f"s_cmpk_{name}_{type}", type, lambda a, simm16: relation(a, simm16))


for _type in (U32, I32):
    for _name in ("eq", "lg", "gt", "ge", "lt", "le"):
        _define_comparison(_name, _type, getattr(operator, _name.replace("lg", "ne")))
scalar("s_cmp_eq_u64", U64, lambda a, b: a == b)
scalar("s_cmp_lg_u64", U64, lambda a, b: a != b)
