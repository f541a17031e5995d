"""Vector float instructions against numpy and exact fractions."""

import math
import operator
from fractions import Fraction

import numpy as np
import pytest

from tests.alu.harness import Op, Table
from tests.alu.values import LANES, bits_of, dtype_of, each_half, flushed, fma, inputs, rounded

FLOATS = ("f16", "f32", "f64")


def is_signalling(a):
    return np.isnan(a) and not int(bits_of(a)) >> np.finfo(a.dtype).nmant - 1 & 1


def by_value_then_sign(a):
    return a, not np.signbit(a)


def pick(choose, a, b):
    if is_signalling(a) or is_signalling(b):
        return a + b
    return choose([x for x in (a, b) if not np.isnan(x)] or [a], key=by_value_then_sign)


def median(a, b, c):
    if np.isnan([a, b, c]).any():
        return pick(min, pick(min, a, b), c)
    return sorted([a, b, c], key=by_value_then_sign)[1]


def fraction(a):
    return np.minimum(a - np.floor(a), np.nextafter(a.dtype.type(1), a.dtype.type(0)))


def ldexp(a, b):
    if a == 0 or not np.isfinite(a):
        return a
    return rounded(Fraction(float(a)) * Fraction(2) ** min(max(b, -3000), 3000), a.dtype)


def classify(a, b):
    if np.isnan(a):
        return b >> (0 if is_signalling(a) else 1) & 1
    size = 0 if a == 0 else 3 if np.isinf(a) else 1 if abs(a) < np.finfo(a.dtype).tiny else 2
    return b >> (5 - size if np.signbit(a) else 6 + size) & 1


RELATIONS = {name: getattr(operator, name) for name in ("lt", "eq", "le", "gt", "ge")}
RELATIONS["lg"] = lambda a, b: a < b or a > b
RELATIONS |= {f"n{name}": lambda a, b, f=f: not f(a, b) for name, f in RELATIONS.items()}
RELATIONS |= {"o": lambda a, b: a == a and b == b, "u": lambda a, b: a != a or b != b}
RELATIONS |= {"f": lambda a, b: False, "tru": lambda a, b: True}


def common(t):
    same, exponent = f"{t} -> {t}", "i16" if t == "f16" else "i32"
    yield Op(f"v_add_{t}", same, lambda a, b: a + b)
    yield Op(f"v_mul_{t}", same, lambda a, b: a * b)
    yield Op(f"v_fma_{t}", same, fma, half=0)
    yield Op(f"v_min_{t}", same, lambda a, b: pick(min, a, b))
    yield Op(f"v_max_{t}", same, lambda a, b: pick(max, a, b))
    yield Op(f"v_floor_{t}", same, lambda a: np.floor(a))
    yield Op(f"v_ceil_{t}", same, lambda a: np.ceil(a))
    yield Op(f"v_trunc_{t}", same, lambda a: np.trunc(a))
    yield Op(f"v_rndne_{t}", same, lambda a: np.rint(a))
    yield Op(f"v_fract_{t}", same, fraction)
    yield Op(f"v_frexp_mant_{t}", same, lambda a: math.frexp(a)[0])
    yield Op(f"v_frexp_exp_{exponent}_{t}", f"{t} -> {exponent}", lambda a: math.frexp(a)[1])
    yield Op(f"v_ldexp_{t}", f"{t} {exponent} -> {t}", ldexp)
    info = np.finfo(dtype_of(t)[0])
    exponents = np.frexp(np.nan_to_num(inputs(t, 0)[:, 0]))[1]
    to_denormals = info.minexp - exponents - np.arange(LANES) % info.nmant
    given = {"b": to_denormals.astype(dtype_of(exponent)[0])}
    yield Op(f"v_ldexp_{t} ; to denormals", f"{t} {exponent} -> {t}", ldexp, given=given)
    yield Op(f"v_cmp_class_{t}", f"{t} u32 -> bool", classify)
    for name, f in RELATIONS.items():
        yield Op(f"v_cmp_{name}_{t}", f"{t} -> bool", lambda a, b, f=f: f(a, b))


def narrow(t):
    same, pair = f"{t} -> {t}", f"{t}x2 -> {t}x2"
    yield Op(f"v_sub_{t}", same, lambda a, b: a - b)
    yield Op(f"v_subrev_{t}", same, lambda a, b: b - a)
    yield Op(f"v_min3_{t}", same, lambda a, b, c: pick(min, pick(min, a, b), c), half=0)
    yield Op(f"v_max3_{t}", same, lambda a, b, c: pick(max, pick(max, a, b), c), half=0)
    yield Op(f"v_med3_{t}", same, median, half=0)
    yield Op(f"v_pk_add_{t}", pair, each_half(lambda a, b: a + b))
    yield Op(f"v_pk_mul_{t}", pair, each_half(lambda a, b: a * b))
    yield Op(f"v_pk_fma_{t}", pair, each_half(fma))
    yield Op(
        f"v_pk_add_{t} op_sel:[1,0] op_sel_hi:[0,0] neg_hi:[0,1]",
        pair,
        lambda a, b: (a[1] + b[0], a[0] - b[0]),
    )
    yield Op(
        f"v_pk_fma_{t} op_sel_hi:[1,1,0] neg_lo:[1,0,0]",
        pair,
        lambda a, b, c: (fma(-a[0], b[0], c[0]), fma(a[1], b[1], c[0])),
    )


def mad(a, b, c):
    return flushed(flushed(flushed(a) * flushed(b)) + flushed(c))


def unit_interval(a):
    return min(a, 1) if a > 0 else 0


def mixed(a, b, c):
    return fma(np.float32(a), np.float32(b), np.float32(c))


def cube(a, b, c):
    """The face, its two coordinates and twice the major axis."""
    if abs(c) >= abs(a) and abs(c) >= abs(b):
        return (5, -a, -b, 2 * c) if c < 0 else (4, a, -b, 2 * c)
    if abs(b) >= abs(a):
        return (3, a, -c, 2 * b) if b < 0 else (2, a, c, 2 * b)
    return (1, c, -b, 2 * a) if a < 0 else (0, -c, -b, 2 * a)


def others():
    f16, f32, halves = "f16 -> f16", "f32 -> f32", "f16x2 -> f16x2"
    for t in ("f32", "f64"):
        yield Op(f"v_fmac_{t}", f"{t} -> {t}", lambda a, b, old: fma(a, b, old))
    yield Op("v_fmaak_f32 {d}, {a}, {b}, 3.5", f32, lambda a, b: fma(a, b, 3.5))
    yield Op("v_fmamk_f32 {d}, {a}, 3.5, {b}", f32, lambda a, b: fma(a, 3.5, b))
    yield Op("v_mul_legacy_f32", f32, lambda a, b: a * b if a and b else 0)
    yield Op("v_add_f32 {d}, -{a}, |{b}| clamp", f32, lambda a, b: unit_interval(abs(b) - a))
    yield Op("v_fma_legacy_f16", f16, fma)
    # The exact sum is just below a tie of f16, which rounding to f32 first would land on.
    near_ties = {"a": 1 + 2.0**-10, "b": 1.5, "c": -(2.0**-24)}
    given = {name: np.full(LANES, value, np.float16) for name, value in near_ties.items()}
    yield Op("v_fma_f16 ; rounds once", f16, fma, half=0, given=given)
    yield Op("v_mad_f16", f16, mad, half=0)
    yield Op("v_mad_legacy_f16", f16, mad)
    yield Op("v_mac_f16", "f16 f16 f16x2 -> f16", lambda a, b, old: mad(a, b, old[0]))
    yield Op("v_madak_f16 {d}, {a}, {b}, 3.5", f16, lambda a, b: mad(a, b, np.float16(3.5)))
    yield Op("v_madmk_f16 {d}, {a}, 3.5, {b}", f16, lambda a, b: mad(a, np.float16(3.5), b))
    yield Op("v_pk_min_f16", halves, each_half(lambda a, b: pick(min, a, b)))
    yield Op("v_pk_max_f16", halves, each_half(lambda a, b: pick(max, a, b)))
    yield Op("v_pk_fmac_f16", halves, each_half(lambda a, b, old: fma(a, b, old)))
    yield Op("v_pk_add_f16 {d}, {a}, 1.0", halves, lambda a: (a[0] + 1, a[1] + 0))
    yield Op("v_pk_add_f16 {d}, {a}, 1.0 op_sel_hi:[1,0]", halves, lambda a: (a[0] + 1, a[1] + 1))
    yield Op("v_pack_b32_f16 op_sel:[1,0,0]", halves, lambda a, b: (a[1], b[0]))
    yield Op("v_fma_mix_f32", f32, fma)
    yield Op(
        "v_fma_mix_f32 {d}, -{a}, |{b}|, {c} op_sel:[1,0,0] op_sel_hi:[1,1,0]",
        "f16x2 f16x2 f32 -> f32",
        lambda a, b, c: mixed(-a[1], abs(b[0]), c),
    )
    yield Op("v_fma_mixlo_f16 op_sel_hi:[1,0,1]", "f16 f32 f16 -> f16", mixed, half=0)
    yield Op("v_fma_mixhi_f16 op_sel_hi:[0,1,1]", "f32 f16 f16 -> f16", mixed, half=1)
    for n, name in enumerate(("id", "sc", "tc", "ma")):
        yield Op(f"v_cube{name}_f32", f32, lambda a, b, c, n=n: cube(a, b, c)[n])


def dot_products(t):
    def add_products(a, b, c):
        a, b = ([flushed(np.float32(x)) for x in pair] for pair in (a, b))
        return mixed(a[1], b[1], mixed(a[0], b[0], c))

    def c_first(a, b, old):
        return flushed(add_products(a, b, flushed(old)))

    def dot(a, b, c):
        return c_first(a, b, c) if t == "f16" else flushed(add_products(a, b, -0.0) + flushed(c))

    signature = f"{t}x2 {t}x2 f32 -> f32"
    yield Op(f"v_dot2_f32_{t}", signature, dot)
    yield Op(f"v_dot2c_f32_{t}", signature, c_first)
    yield Op(
        f"v_dot2_f32_{t} neg_lo:[1,0,1] neg_hi:[0,1,0]",
        signature,
        lambda a, b, c: dot((-a[0], a[1]), (b[0], -b[1]), -c),
    )


def nan_wins(choose):
    def oracle(a, b, c):
        return math.nan if np.isnan([a, b, c]).any() else choose(a, b, c, key=by_value_then_sign)

    yield Op(f"v_{choose.__name__}imum3_f32", "f32 -> f32", oracle)
    yield Op(f"v_pk_{choose.__name__}imum3_f16", "f16x2 -> f16x2", each_half(oracle))


TABLE = Table(
    [
        *(op for t in FLOATS for op in common(t)),
        *narrow("f16"),
        *narrow("f32"),
        *others(),
        *dot_products("f16"),
    ]
)
GFX950 = Table([*dot_products("bf16"), *nan_wins(min), *nan_wins(max)], "gfx950")


@TABLE.parametrize
def test_instruction(op):
    TABLE.check(op)


@GFX950.parametrize
def test_gfx950_instruction(op):
    GFX950.check(op)


@pytest.mark.parametrize("mode", [0, 1, 2], ids=["flush both", "flush outputs", "flush inputs"])
def test_denormal_mode(mode):
    def source(a):
        return a if mode & 1 else flushed(a)

    def result(a):
        return a if mode & 2 else flushed(a)

    def product(a, b):
        return result(source(a) * source(b))

    ops = [Op("v_pk_mul_f16", "f16x2 -> f16x2", each_half(product))]
    ops += [Op("v_cvt_f32_f64", "f64 -> f32", lambda a: result(np.float32(source(a))))]
    for t in FLOATS:
        ops += [
            Op(f"v_mul_{t}", f"{t} -> {t}", product),
            Op(f"v_add_{t}", f"{t} -> {t}", lambda a, b: result(source(a) + source(b))),
            Op(f"v_cmp_eq_{t}", f"{t} -> bool", lambda a, b: source(a) == source(b)),
            Op(f"v_cmp_class_{t}", f"{t} u32 -> bool", classify),
        ]
    table = Table(ops, denormals=mode)
    for op in ops:
        table.check(op)
