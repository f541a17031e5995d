"""Scalar ALU instructions against Python's integers."""

import operator

import numpy as np
import pytest

from tests.alu.harness import Op, Table, launch
from tests.alu.values import LANES, signed

RELATIONS = {name: getattr(operator, name) for name in ("eq", "gt", "ge", "lt", "le")}
RELATIONS["lg"] = operator.ne
LOGIC = {
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "nand": lambda a, b: ~a | ~b,
    "nor": lambda a, b: ~a & ~b,
    "xnor": lambda a, b: ~a ^ b,
    "andn2": lambda a, b: a & ~b,
    "orn2": lambda a, b: a | ~b,
    "andn1": lambda a, b: ~a & b,
    "orn1": lambda a, b: ~a | b,
}


def carry(total):
    return total, not 0 <= total < 2**32


def overflow(total):
    return total, total != signed(total, 32)


def nonzero(result, bits=32):
    return result, result % 2**bits != 0


def digits(a, bits):
    """The most significant first."""
    return f"{a % 2**bits:0{bits}b}"


def quads(a, bits):
    return ["1" in digits(a, bits)[start : start + 4] for start in range(0, bits, 4)]


def from_flags(flags, repeat=1):
    return int("".join(str(int(flag)) * repeat for flag in flags), 2)


def bit_field(a, b, bits, is_signed):
    width = b >> 16 & 127
    field = (a >> b % bits) % 2**width
    return nonzero(signed(field, width) if is_signed and width else field, bits)


def sized(n):
    u, i = f"u{n}", f"i{n}"
    rng = np.random.default_rng(n)
    fields = {"b": (rng.integers(0, 70, LANES) << 16 | rng.integers(0, 70, LANES)).astype("u4")}
    yield Op(f"s_mov_b{n}", f"{u} -> {u}", lambda a: a)
    yield Op(f"s_cmov_b{n}", f"{u} {u} bool -> {u}", lambda a, old, scc: a if scc else old)
    yield Op(f"s_cselect_b{n}", f"{u} {u} bool -> {u}", lambda a, b, scc: a if scc else b)
    yield Op(f"s_not_b{n}", f"{u} -> {u} bool", lambda a: nonzero(~a, n))
    yield Op(f"s_lshl_b{n}", f"{u} u32 -> {u} bool", lambda a, b: nonzero(a << b % n, n))
    yield Op(f"s_lshr_b{n}", f"{u} u32 -> {u} bool", lambda a, b: nonzero(a >> b % n, n))
    yield Op(f"s_ashr_{i}", f"{i} u32 -> {i} bool", lambda a, b: nonzero(a >> b % n, n))
    yield Op(
        f"s_bfe_{u}", f"{u} u32 -> {u} bool", lambda a, b: bit_field(a, b, n, False), given=fields
    )
    yield Op(
        f"s_bfe_{i}", f"{i} u32 -> {i} bool", lambda a, b: bit_field(a, b, n, True), given=fields
    )
    yield Op(f"s_bfm_b{n}", f"u32 -> {u}", lambda a, b: 2 ** (a % n) - 1 << b % n)
    yield Op(f"s_brev_b{n}", f"{u} -> {u}", lambda a: int(digits(a, n)[::-1], 2))
    yield Op(f"s_bcnt0_i32_b{n}", f"{u} -> u32 bool", lambda a: nonzero(n - a.bit_count()))
    yield Op(f"s_bcnt1_i32_b{n}", f"{u} -> u32 bool", lambda a: nonzero(a.bit_count()))
    yield Op(f"s_ff0_i32_b{n}", f"{u} -> i32", lambda a: digits(a, n)[::-1].find("0"))
    yield Op(f"s_ff1_i32_b{n}", f"{u} -> i32", lambda a: digits(a, n)[::-1].find("1"))
    yield Op(f"s_flbit_i32_b{n}", f"{u} -> i32", lambda a: digits(a, n).find("1"))
    name = "s_flbit_i32" if n == 32 else "s_flbit_i32_i64"
    yield Op(name, f"{i} -> i32", lambda a: digits(a, n).find("0" if a < 0 else "1"))
    yield Op(f"s_bitset0_b{n}", f"u32 {u} -> {u}", lambda a, old: old & ~(1 << a % n))
    yield Op(f"s_bitset1_b{n}", f"u32 {u} -> {u}", lambda a, old: old | 1 << a % n)
    yield Op(f"s_bitcmp0_b{n}", f"{u} u32 -> bool", lambda a, b: ~a >> b % n & 1)
    yield Op(f"s_bitcmp1_b{n}", f"{u} u32 -> bool", lambda a, b: a >> b % n & 1)
    yield Op(f"s_wqm_b{n}", f"{u} -> {u} bool", lambda a: (from_flags(quads(a, n), 4), a != 0))
    yield Op(f"s_quadmask_b{n}", f"{u} -> {u} bool", lambda a: (from_flags(quads(a, n)), a != 0))


def logic(name, f):
    def new_exec(result, a, exec):
        return result, *nonzero(f(a, exec), 64)

    signature = "u64 -> u64 exec bool"
    yield Op(f"s_{name}_saveexec_b64", signature, lambda a, exec: new_exec(exec, a, exec))
    if name.startswith("andn"):
        yield Op(f"s_{name}_wrexec_b64", signature, lambda a, exec: new_exec(f(a, exec), a, exec))
    if not name.endswith("n1"):
        yield Op(f"s_{name}_b32", "u32 -> u32 bool", lambda a, b: nonzero(f(a, b)))
        yield Op(f"s_{name}_b64", "u64 -> u64 bool", lambda a, b: nonzero(f(a, b), 64))


def comparisons(name, f):
    for type in ("u32", "i32", "u64") if name in ("eq", "lg") else ("u32", "i32"):
        yield Op(f"s_cmp_{name}_{type}", f"{type} -> bool", lambda a, b: f(a, b))
    yield Op(f"s_cmpk_{name}_u32 {{a}}, 0x8000", "u32 -> bool", lambda a: f(a, 0x8000))
    yield Op(f"s_cmpk_{name}_i32 {{a}}, 0xff80", "i32 -> bool", lambda a: f(a, -128))


def arithmetic():
    yield Op("s_add_u32", "u32 -> u32 bool", lambda a, b: carry(a + b))
    yield Op("s_sub_u32", "u32 -> u32 bool", lambda a, b: carry(a - b))
    yield Op("s_addc_u32", "u32 u32 bool -> u32 bool", lambda a, b, scc: carry(a + b + scc))
    yield Op("s_subb_u32", "u32 u32 bool -> u32 bool", lambda a, b, scc: carry(a - b - scc))
    yield Op("s_add_i32", "i32 -> i32 bool", lambda a, b: overflow(a + b))
    yield Op("s_sub_i32", "i32 -> i32 bool", lambda a, b: overflow(a - b))
    yield Op("s_mul_i32", "i32 -> i32", lambda a, b: a * b)
    yield Op("s_abs_i32", "i32 -> i32 bool", lambda a: nonzero(abs(a)))
    yield Op("s_absdiff_i32", "i32 -> i32 bool", lambda a, b: nonzero(abs(signed(a - b, 32))))
    for t in ("u32", "i32"):
        yield Op(f"s_mul_hi_{t}", f"{t} -> {t}", lambda a, b: a * b >> 32)
        yield Op(f"s_min_{t}", f"{t} -> {t} bool", lambda a, b: (min(a, b), a < b))
        yield Op(f"s_max_{t}", f"{t} -> {t} bool", lambda a, b: (max(a, b), a >= b))
    for n in range(1, 5):
        yield Op(f"s_lshl{n}_add_u32", "u32 -> u32 bool", lambda a, b, n=n: carry((a << n) + b))
    yield Op("s_movk_i32 {d}, 0xfffd", "-> i32", lambda: -3)
    yield Op("s_cmovk_i32 {d}, 0xfffd", "i32 bool -> i32", lambda old, scc: -3 if scc else old)
    yield Op("s_addk_i32 {d}, 0xfffd", "i32 -> i32 bool", lambda old: overflow(old - 3))
    yield Op("s_mulk_i32 {d}, 0xfffd", "i32 -> i32", lambda old: old * -3)
    yield Op("s_sext_i32_i8", "u32 -> i32", lambda a: signed(a, 8))
    yield Op("s_sext_i32_i16", "u32 -> i32", lambda a: signed(a, 16))
    yield Op("s_pack_ll_b32_b16", "u16x2 -> u16x2", lambda a, b: (a[0], b[0]))
    yield Op("s_pack_lh_b32_b16", "u16x2 -> u16x2", lambda a, b: (a[0], b[1]))
    yield Op("s_pack_hh_b32_b16", "u16x2 -> u16x2", lambda a, b: (a[1], b[1]))
    yield Op("s_bitreplicate_b64_b32", "u32 -> u64", lambda a: from_flags(digits(a, 32), 2))


TABLE = Table(
    [
        *arithmetic(),
        *sized(32),
        *sized(64),
        *(op for item in LOGIC.items() for op in logic(*item)),
        *(op for item in RELATIONS.items() for op in comparisons(*item)),
    ]
)


@TABLE.parametrize
def test_instruction(op):
    TABLE.check(op)


def v1_after(code):
    lines = ["v_mov_b32 v1, 0", code, "s_mov_b64 exec, -1", "global_store_dword v0, v1, s[4:5]"]
    return launch(lines, np.zeros((1, 64), np.uint32))[0].tolist()


def test_relative_moves_follow_m0():
    code = """
        s_mov_b32 m0, 4
        s_movreld_b64 s[20:21], -2
        s_movreld_b32 s22, 40
        s_movrels_b64 s[30:31], s[20:21]
        s_mov_b32 m0, 6
        s_movrels_b32 s32, s20
        v_writelane_b32 v1, s24, 0
        v_writelane_b32 v1, s31, 1
        v_writelane_b32 v1, s32, 2
    """
    assert v1_after(code)[:3] == [2**32 - 2, 2**32 - 1, 40]


def test_relative_moves_stay_in_the_register_file():
    code = """
        s_mov_b32 s0, 77
        s_mov_b32 m0, 0x7fffffff
        s_movreld_b32 s20, 5
        s_movrels_b32 s21, s20
        v_mov_b32 v1, s21
    """
    assert v1_after(code) == [77] * 64


def test_vskip_skips_vector_instructions_only():
    code = """
        s_setvskip 4, 2
        v_add_u32 v1, 1, v1
        s_mov_b32 s20, 10
        s_setvskip 4, 0
        v_add_u32 v1, s20, v1
    """
    assert v1_after(code) == [10] * 64


FORK_TO_ADDRESS = """
    s_getpc_b64 s[22:23]
    s_add_u32 s22, s22, 20
    s_addc_u32 s23, s23, 0
    s_cbranch_g_fork vcc, s[22:23]
"""


@pytest.mark.parametrize("fork", ["s_cbranch_i_fork vcc, 1f", FORK_TO_ADDRESS], ids=["i", "g"])
def test_fork_and_join_run_both_sides(fork):
    for taken in (0, 5, 50, 64):
        code = f"""
            v_cmp_gt_u32 vcc, {4 * taken}, v0
            s_getreg_b32 s20, hwreg(HW_REG_MODE, 29, 3)
            {fork}
            v_add_u32 v1, 2, v1
            s_branch 2f
        1:  v_add_u32 v1, 1, v1
        2:  s_cbranch_join s20
        """
        assert v1_after(code) == [1] * taken + [2] * (64 - taken)
