"""MODE's rounding, FP16_OVFL and IEEE bits, against exact fractions."""

import math
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest

from tests.alu.harness import Op, Table
from tests.alu.test_conversions import FNUZ, OCP, decode, encode, stochastic
from tests.alu.values import LANES, dtype_of, each_half, flushed, fma, inputs, rounded

DIRECTIONS = {1: math.ceil, 2: math.floor, 3: math.trunc}
CLAMP_OVERFLOW = "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 23, 1), 1"
LARGEST_HALF = 65504


def check(ops, prelude, arch="gfx942", denormals=3):
    table = Table(list(ops), arch, denormals, prelude)
    for op in table.ops:
        try:
            table.check(op)
        except pytest.fail.Exception as failure:
            pytest.fail(f"{op.text}: {failure}")


def rounded_sum(t, direction, *terms):
    """Each term is a tuple of factors."""
    dtype = dtype_of(t)[0]
    if not all(math.isfinite(factor) for term in terms for factor in term):
        special = [term for term in terms if not all(map(math.isfinite, term))]
        return dtype.type(sum(math.prod(map(float, term)) for term in special))
    if exact := sum(math.prod(Fraction(float(factor)) for factor in term) for term in terms):
        return rounded(exact, dtype, direction)
    signs = [sum(map(np.signbit, term)) % 2 for term in terms]
    return dtype.type(-0.0 if (any if direction is math.floor else all)(signs) else 0.0)


def arithmetic(t, direction):
    def add(a, b):
        return rounded_sum(t, direction, (a,), (b,))

    def multiply(a, b):
        return rounded_sum(t, direction, (a, b))

    def fused(a, b, c):
        return rounded_sum(t, direction, (a, b), (c,))

    def ldexp(a, b):
        if a == 0 or not np.isfinite(a):
            return a
        power = Fraction(2) ** min(max(b, -3000), 3000)
        return rounded(Fraction(float(a)) * power, a.dtype, direction)

    def fraction(a):
        return np.minimum(add(a, -np.floor(a)), np.nextafter(a.dtype.type(1), a.dtype.type(0)))

    same, pair = f"{t} -> {t}", f"{t}x2 -> {t}x2"
    yield Op(f"v_add_{t}", same, add)
    yield Op(f"v_mul_{t}", same, multiply)
    yield Op(f"v_fma_{t}", same, fused, half=0)
    yield Op(f"v_fract_{t}", same, fraction)
    yield Op(f"v_ldexp_{t}", f"{t} {'i16' if t == 'f16' else 'i32'} -> {t}", ldexp)
    for source in {"f16": ("i16", "u16", "f32"), "f32": ("i32", "u32", "f64"), "f64": ("u32",)}[t]:
        yield Op(f"v_cvt_{t}_{source}", f"{source} -> {t}", lambda a: multiply(a, 1))
    if t != "f64":
        yield Op(f"v_sub_{t}", same, lambda a, b: add(a, -b))
        yield Op(f"v_pk_fma_{t}", pair, each_half(fused))
    if t == "f16":
        yield Op("v_pk_fmac_f16", pair, each_half(lambda a, b, old: fused(a, b, old)))
    if t == "f32":
        yield Op("v_fma_mix_f32 op_sel_hi:[1,1,0]", "f16 f16 f32 -> f32", fused)


@pytest.mark.parametrize("single", DIRECTIONS, ids=["up", "down", "toward zero"])
def test_directed_rounding(single):
    others = single % 3 + 1
    ops = [*arithmetic("f32", DIRECTIONS[single])]
    ops += [op for t in ("f16", "f64") for op in arithmetic(t, DIRECTIONS[others])]
    ops += [Op("v_cvt_pk_f16_f32 ; always to nearest", "f32 -> f16x2", lambda a, b: (a, b))]
    check(ops, f"s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 4), {single | others << 2}", "gfx950")


def test_a_quotient_out_of_range_follows_the_rounding_mode():
    signs = np.resize(np.float32([1, -1]), LANES)
    info, infinities = np.finfo(np.float32), np.full(LANES, np.inf, np.float32)
    huge, tiny = np.full(LANES, 2.0**100, np.float32), signs * np.float32(2.0**-100)

    def fix_up(b, c, positive, negative):
        oracle = lambda a, b, c: positive if b * c > 0 else negative  # noqa: E731
        return Op("v_div_fixup_f32", "f32 -> f32", oracle, given=dict(a=infinities, b=b, c=c))

    ops = [fix_up(tiny, huge, np.inf, -info.max), fix_up(huge, tiny, info.smallest_subnormal, -0.0)]
    check(ops, "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 2), 1")


def limited(oracle):
    def clamping(*sources):
        half = np.float16(oracle(*sources))
        is_true_infinity = any(np.isinf(float(source)) for source in sources)
        return half if is_true_infinity else np.clip(half, -LARGEST_HALF, LARGEST_HALF)

    clamping.__wrapped__ = oracle
    return clamping


def test_fp16_overflow_mode_clamps_halves_but_keeps_infinities():
    same, pair, convert = "f16 -> f16", "f16x2 -> f16x2", limited(lambda a: a)
    scales = {"b": np.exp2(np.arange(LANES) % 128, dtype=np.float32)}

    def reciprocal(a):
        return 1 / a if a == 0 else convert(1 / np.float64(a))

    def mixed(a, b, c):
        return fma(a, b, np.float32(c))

    ops = [
        Op("v_add_f16", same, limited(lambda a, b: a + b)),
        Op("v_fma_f16", same, limited(fma), half=0),
        Op("v_pk_mul_f16", pair, each_half(limited(lambda a, b: a * b))),
        Op("v_pk_fmac_f16", pair, each_half(limited(lambda a, b, old: fma(a, b, old)))),
        Op("v_max_f16 {d}, {a}, 1.0", same, lambda a: a, given={"a": np.full(LANES, np.inf, "f2")}),
        Op("v_rcp_f16", same, reciprocal),
        Op("v_exp_f16", same, limited(lambda a: np.exp2(np.float64(a))), ulps=1),
        Op("v_fma_mixlo_f16 op_sel_hi:[0,0,1]", "f32 f32 f16 -> f16", limited(mixed), half=0),
        Op("v_cvt_f16_f32", "f32 -> f16", convert),
        Op("v_cvt_f16_u16", "u16 -> f16", convert),
        Op("v_cvt_pk_f16_f32", "f32 -> f16x2", lambda a, b: (convert(a), convert(b))),
        Op(
            "v_cvt_sr_f16_f32",
            "f32 u32 -> f16",
            limited(lambda a, b: stochastic(float(a), b, np.float16)),
            half=0,
        ),
        Op(
            "v_cvt_scalef32_f16_bf8",
            "u8x4 f32 -> f16",
            lambda a, b: convert(decode(a[0], OCP["bf8"]) * float(b)),
            half=0,
            given=scales,
        ),
        Op("v_mul_f32 ; is not clamped", "f32 -> f32", lambda a, b: a * b),
    ]
    check(ops, CLAMP_OVERFLOW, "gfx950")


@pytest.mark.parametrize(("arch", "dtypes"), [("gfx942", FNUZ), ("gfx950", OCP)])
def test_fp16_overflow_mode_saturates_8_bit_floats_and_their_infinities(arch, dtypes):
    def op(name, dtype):
        largest = float(ml_dtypes.finfo(dtype).max)
        saturated = lambda a: encode(np.clip(a, -largest, largest), dtype)  # noqa: E731
        return Op(f"v_cvt_pk_{name}_f32 {{d}}, {{a}}, 0", "f32 -> u16", saturated, half=0)

    check([op(*item) for item in dtypes.items()], CLAMP_OVERFLOW, arch)


def test_an_output_modifier_applies_outside_ieee_mode_and_leaves_no_negative_zero():
    given = {"a": inputs("f32", 1)}
    halved = Op(
        "v_mul_f32 {d}, {a}, 1.0 div:2", "f32 -> f32", lambda a: flushed(a / 2) + 0, given=given
    )
    check([halved], "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 9, 1), 0", denormals=0)
    ignored = Op("v_mul_f32 {d}, {a}, 1.0 div:2", "f32 -> f32", flushed, given=given)
    check([ignored], "", denormals=0)
