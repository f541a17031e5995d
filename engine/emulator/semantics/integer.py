"""Vector integer arithmetic."""

import operator
from collections.abc import Callable

from engine.emulator.codegen.maths import join, maximum, minimum, split, where
from engine.emulator.codegen.values import BOOL, I16, I32, I64, U16, U32, U64, Type, Value
from engine.emulator.handlers.context import Context
from engine.emulator.handlers.vector_alu import packed, vector
from engine.emulator.semantics.integer_tools import wide_left_shift, wide_sum


def _multiply_add(a: Value, b: Value, c: Value) -> Value:
    return a.to(c.type) * b.to(c.type) + c


for _type in (U16, I16, U32, I32):
    # The signed ones exist only as VOP3, where a 16-bit result keeps the other half.
    vector(f"v_add_{_type}", _type, operator.add, keeps_half=_type.is_signed, saturates=True)
    vector(f"v_sub_{_type}", _type, operator.sub, keeps_half=_type.is_signed, saturates=True)
    vector(f"v_min_{_type}", _type, minimum)
    vector(f"v_max_{_type}", _type, maximum)
    for _name, _meaning in {
        "min3": lambda a, b, c: minimum(minimum(a, b), c),
        "max3": lambda a, b, c: maximum(maximum(a, b), c),
        "med3": lambda a, b, c: maximum(minimum(a, b), minimum(maximum(a, b), c)),
    }.items():
        vector(f"v_{_name}_{_type}", _type, _meaning, keeps_half=True)

for _type in (U16, U32):
    vector(f"v_subrev_{_type}", _type, lambda a, b: b - a, saturates=True)
    vector(f"v_mul_lo_{_type}", _type, lambda a, b: a * b)

for _type, _wide in ((U16, U32), (I16, I32)):
    vector(f"v_mad_{_type}", _type, _multiply_add, keeps_half=True, saturates=True)
    vector(f"v_mad_legacy_{_type}", _type, _multiply_add, saturates=True)
    vector(f"v_mad_{_wide}_{_type}", (_type, _type, _wide), _multiply_add, saturates=True)
    packed(f"v_pk_add_{_type}", _type, operator.add, saturates=True)
    packed(f"v_pk_sub_{_type}", _type, operator.sub, saturates=True)
    packed(f"v_pk_mad_{_type}", _type, _multiply_add, saturates=True)
    packed(f"v_pk_min_{_type}", _type, minimum)
    packed(f"v_pk_max_{_type}", _type, maximum)

packed("v_pk_mul_lo_u16", U16, lambda a, b: a * b)
vector("v_add3_u32", U32, lambda a, b, c: a + b + c)
vector("v_xad_u32", U32, lambda a, b, c: (a ^ b) + c)
vector("v_lshl_add_u32", U32, lambda a, b, c: (a << b) + c)
vector("v_add_lshl_u32", U32, lambda a, b, c: a + b << c)


def _shift_and_add(a: Value, b: Value, c: Value) -> Value:
    return wide_sum(wide_left_shift(a, where(b & 7 > 4, 0, b & 7)), c)


vector("v_lshl_add_u64", (U64, U32, U64), _shift_and_add)


def _wide_product(a: Value, b: Value) -> Value:
    wide = Type(a.type.kind, 64)
    return a.to(wide) * b.to(wide)


def _high_product(a: Value, b: Value) -> Value:
    return (_wide_product(a, b) >> 32).to(a.type)


def _low24(a: Value) -> Value:
    return a.field(0, 24)


for _type in (U32, I32):
    _types = f"{_type}_{_type.kind}24"
    vector(f"v_mul_hi_{_type}", _type, _high_product)
    vector(f"v_mul_hi_{_types}", _type, lambda a, b: _high_product(_low24(a), _low24(b)))
    vector(f"v_mul_{_types}", _type, lambda a, b: _low24(a) * _low24(b), saturates=True)
    vector(f"v_mad_{_types}", _type, lambda a, b, c: _low24(a) * _low24(b) + c, saturates=True)


def _with_carry(
    context: Context, result: Value, carry: Value, saturated: Value | int
) -> tuple[Value, Value]:
    return where(carry, saturated, result) if context.field("clamp") else result, carry


def _add_with_carry(a: Value, b: Value, carry: Value, context: Context) -> tuple[Value, Value]:
    total = a + b + carry.to(U32)
    return _with_carry(context, total, where(carry, total <= a, total < a), -1)


def _subtract_with_borrow(
    a: Value, b: Value, borrow: Value, context: Context
) -> tuple[Value, Value]:
    return _with_carry(context, a - b - borrow.to(U32), where(borrow, a <= b, a < b), 0)


def _define_carry_pair(first: str, chained: str, meaning: Callable[..., tuple[Value, ...]]) -> None:
    vector(f"v_{first}_co_u32", U32, lambda a, b, context: meaning(a, b, BOOL(0), context))
    vector(f"v_{chained}_co_u32", (U32, U32, BOOL), meaning)


_define_carry_pair("add", "addc", _add_with_carry)
_define_carry_pair("sub", "subb", _subtract_with_borrow)
_define_carry_pair(
    "subrev", "subbrev", lambda a, b, c, context: _subtract_with_borrow(b, a, c, context)
)


def _unsigned_multiply_add(a: Value, b: Value, c: Value, context: Context) -> tuple[Value, Value]:
    """The product adds less than 2^32 to the high half, so that half alone shows a carry."""
    total = wide_sum(join(a * b, _high_product(a, b)), c)
    return _with_carry(context, total, split(total)[1] < split(c)[1], -1)


def _signed_multiply_add(a: Value, b: Value, c: Value, context: Context) -> tuple[Value, Value]:
    """The flag is the sign of the exact, 65-bit sum."""
    product = _wide_product(a, b)
    total = product + c
    overflows = (total ^ product) & (total ^ c) < 0
    result, _ = _with_carry(context, total, overflows, c >> 63 ^ (1 << 63) - 1)
    return result, (total < 0) ^ overflows


vector("v_mad_u64_u32", (U32, U32, U64), _unsigned_multiply_add)
vector("v_mad_i64_i32", (I32, I32, I64), _signed_multiply_add)
