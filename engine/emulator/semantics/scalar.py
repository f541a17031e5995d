"""Scalar arithmetic and comparisons."""

import operator
from collections.abc import Callable

from engine.emulator.codegen.maths import where
from engine.emulator.codegen.values import I32, I64, U32, U64, Type, Value
from engine.emulator.handlers.scalar_alu import scalar
from engine.emulator.semantics.scalar_bits import nonzero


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
scalar("s_abs_i32", I32, lambda a: nonzero(abs(a)))
scalar("s_absdiff_i32", I32, lambda a, b: nonzero(abs(a - b)))


def _define_shifted_add(shift: int) -> None:
    scalar(f"s_lshl{shift}_add_u32", U64, lambda a, b: _with_carry((a << shift) + b))


for _shift in range(1, 5):
    _define_shifted_add(_shift)


def _define_comparison(name: str, type: Type, relation: Callable[[Value, Value], Value]) -> None:
    scalar(f"s_cmp_{name}_{type}", type, lambda a, b: relation(a, b))
    scalar(f"s_cmpk_{name}_{type}", type, lambda a, simm16: relation(a, simm16))


for _type in (U32, I32):
    scalar(f"s_min_{_type}", _type, lambda a, b: (where(a < b, a, b), a < b))
    scalar(f"s_max_{_type}", _type, lambda a, b: (where(a >= b, a, b), a >= b))
    for _name in ("eq", "lg", "gt", "ge", "lt", "le"):
        _define_comparison(_name, _type, getattr(operator, _name.replace("lg", "ne")))
scalar("s_cmp_eq_u64", U64, lambda a, b: a == b)
scalar("s_cmp_lg_u64", U64, lambda a, b: a != b)
