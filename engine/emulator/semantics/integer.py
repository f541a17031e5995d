"""Vector moves and integer arithmetic."""

from engine.emulator.codegen.maths import maximum, minimum, where
from engine.emulator.codegen.values import BOOL, I32, I64, U32, U64, Value
from engine.emulator.handlers.vector_alu import vector


def _add_with_carry(a: Value, b: Value, carry: Value) -> tuple[Value, Value]:
    total = a + b + carry.to(U32)
    return total, where(carry, total <= a, total < a)


def _subtract_with_borrow(a: Value, b: Value, borrow: Value) -> tuple[Value, Value]:
    return a - b - borrow.to(U32), where(borrow, a <= b, a < b)


def _multiply_add_wide(a: Value, b: Value, c: Value) -> tuple[Value, Value]:
    total = a.to(U64) * b.to(U64) + c
    return total, total < c


for _name in ("v_mov_b32", "v_accvgpr_read_b32", "v_accvgpr_write_b32", "v_accvgpr_mov_b32"):
    vector(_name, U32, lambda a: a)
vector("v_mov_b64", U64, lambda a: a)
vector("v_cndmask_b32", (U32, U32, BOOL), lambda a, b, c: where(c, b, a))

vector("v_add_u32", U32, lambda a, b: a + b)
vector("v_sub_u32", U32, lambda a, b: a - b)
vector("v_subrev_u32", U32, lambda a, b: b - a)
vector("v_add3_u32", U32, lambda a, b, c: a + b + c)
vector("v_add_co_u32", U32, lambda a, b: (a + b, a + b < a))
vector("v_sub_co_u32", U32, lambda a, b: (a - b, a < b))
vector("v_addc_co_u32", (U32, U32, BOOL), _add_with_carry)
vector("v_subb_co_u32", (U32, U32, BOOL), _subtract_with_borrow)
vector("v_mul_lo_u32", U32, lambda a, b: a * b)
vector("v_mul_hi_u32", U32, lambda a, b: (a.to(U64) * b.to(U64) >> 32).to(U32))
vector("v_mul_u32_u24", U32, lambda a, b: a.field(0, 24) * b.field(0, 24))
vector("v_mad_u32_u24", U32, lambda a, b, c: a.field(0, 24) * b.field(0, 24) + c)
vector("v_mad_u64_u32", (U32, U32, U64), _multiply_add_wide)
for _type in (U32, I32):
    vector(f"v_min_{_type}", _type, lambda a, b: minimum(a, b))
    vector(f"v_max_{_type}", _type, lambda a, b: maximum(a, b))

vector("v_not_b32", U32, lambda a: ~a)
vector("v_and_b32", U32, lambda a, b: a & b)
vector("v_or_b32", U32, lambda a, b: a | b)
vector("v_xor_b32", U32, lambda a, b: a ^ b)
vector("v_or3_b32", U32, lambda a, b, c: a | b | c)
vector("v_and_or_b32", U32, lambda a, b, c: a & b | c)
vector("v_bfe_u32", U32, lambda a, b, c: a >> b & (1 << c) - 1)
vector("v_lshlrev_b32", U32, lambda a, b: b << a)
vector("v_lshrrev_b32", U32, lambda a, b: b >> a)
vector("v_ashrrev_i32", I32, lambda a, b: b >> a)
vector("v_lshlrev_b64", (U32, U64), lambda a, b: b << a)
vector("v_lshrrev_b64", (U32, U64), lambda a, b: b >> a)
vector("v_ashrrev_i64", (U32, I64), lambda a, b: b >> a)
vector("v_lshl_or_b32", U32, lambda a, b, c: a << b | c)
vector("v_lshl_add_u32", U32, lambda a, b, c: (a << b) + c)
vector("v_add_lshl_u32", U32, lambda a, b, c: a + b << c)
vector("v_lshl_add_u64", (U64, U32, U64), lambda a, b, c: (a << (b & 7)) + c)
