"""Vector moves, logic, shifts and bit fields."""

from engine.emulator.codegen.maths import count_ones, where
from engine.emulator.codegen.values import BOOL, I32, I64, U16, U32, U64, Value, intrinsic
from engine.emulator.handlers.context import Context
from engine.emulator.handlers.registry import handles
from engine.emulator.handlers.vector_alu import packed, vector
from engine.emulator.semantics.integer_tools import (
    extract,
    leading_sign_bits,
    lowest_one,
    pack,
    unpack,
    wide_left_shift,
    wide_right_shift,
    zeros_before_highest_one,
)

for _name in ("v_mov_b32", "v_accvgpr_read_b32", "v_accvgpr_write_b32", "v_accvgpr_mov_b32"):
    vector(_name, U32, lambda a: a)
vector("v_mov_b64", U64, lambda a: a)
vector("v_cndmask_b32", (U32, U32, BOOL), lambda a, b, c: where(c, b, a))


@handles("v_pk_mov_b32")
def _move_pair(context: Context) -> None:
    picked = [context.read_dwords(f"src{n}")[context.field("op_sel") >> n & 1] for n in range(2)]
    context.write_dwords("dst", picked)


@handles("v_swap_b32")
def _swap(context: Context) -> None:
    first, second = context.read("dst"), context.read("src0")
    context.write("dst", second)
    context.write("src0", first)


vector("v_not_b32", U32, lambda a: ~a)
vector("v_and_b32", U32, lambda a, b: a & b)
vector("v_or_b32", U32, lambda a, b: a | b)
vector("v_xor_b32", U32, lambda a, b: a ^ b)
vector("v_xnor_b32", U32, lambda a, b: ~(a ^ b))
vector("v_or3_b32", U32, lambda a, b, c: a | b | c)
vector("v_and_or_b32", U32, lambda a, b, c: a & b | c)
vector("v_lshl_or_b32", U32, lambda a, b, c: a << b | c)
vector("v_bfi_b32", U32, lambda a, b, c: a & b | ~a & c)


def _truth_table(a: Value, b: Value, c: Value, context: Context) -> Value:
    result = a.type(0)
    for row in range(8):
        if context.field("bitop3") >> row & 1:
            result |= (a if row & 4 else ~a) & (b if row & 2 else ~b) & (c if row & 1 else ~c)
    return result.splat(context.lanes)


vector("v_bitop3_b32", U32, _truth_table)
vector("v_bitop3_b16", U16, _truth_table, keeps_half=True)

for _type in (U16, U32):
    for _name, _shifted, _meaning in (
        (f"lshlrev_b{_type.bits}", _type, lambda a, b: b << a),
        (f"lshrrev_b{_type.bits}", _type, lambda a, b: b >> a),
        (f"ashrrev_i{_type.bits}", _type.signed, lambda a, b: b >> a),
    ):
        vector(f"v_{_name}", (_type, _shifted), _meaning)
        if _type == U16:
            packed(f"v_pk_{_name}", (_type, _shifted), _meaning)

vector("v_lshlrev_b64", (U32, U64), lambda a, b: wide_left_shift(b, a))
vector("v_lshrrev_b64", (U32, U64), lambda a, b: wide_right_shift(b, a))
vector("v_ashrrev_i64", (U32, I64), lambda a, b: wide_right_shift(b, a))
vector("v_alignbit_b32", (U32, U32, U16), lambda a, b, c: intrinsic("fshr", a, b, c.to(U32)))
vector("v_alignbyte_b32", (U32, U32, U16), lambda a, b, c: intrinsic("fshr", a, b, c.to(U32) * 8))
vector("v_bfe_u32", U32, lambda a, b, c: a >> b & (1 << c) - 1)
vector("v_bfe_i32", I32, lambda a, b, c: extract(a, b, c & 31))
vector("v_bfm_b32", U32, lambda a, b: (1 << a) - 1 << b)
vector("v_bfrev_b32", U32, lambda a: intrinsic("bitreverse", a))
vector("v_bcnt_u32_b32", U32, lambda a, b: count_ones(a) + b)
vector("v_ffbl_b32", U32, lowest_one)
vector("v_ffbh_u32", U32, zeros_before_highest_one)
vector("v_ffbh_i32", I32, leading_sign_bits)


def _permute_bytes(a: Value, b: Value, selectors: Value) -> Value:
    """Selectors 0 to 7 are bytes, 8 to 11 the signs of words, 12 is zero and the rest are ones."""
    picked = []
    for selector in unpack(selectors, 8):
        byte = where(selector < 4, b, a) >> selector * 8
        sign = (where(selector < 10, b, a).signed << (~selector & 1) * 16 >> 31).bits
        constant = where(selector == 12, U32(0), 0xFF)
        picked.append(where(selector < 8, byte, where(selector < 12, sign, constant)))
    return pack(picked, 8)


def next_random(state: Value) -> Value:
    """One step of the shift register behind v_prng_b32 and stochastic rounding."""
    return state << 1 ^ where(state.signed < 0, U32(197), 0)


vector("v_perm_b32", U32, _permute_bytes)
vector("v_prng_b32", U32, next_random)
