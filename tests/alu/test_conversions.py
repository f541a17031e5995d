"""Conversions against numpy and ml_dtypes."""

import math
from fractions import Fraction

import ml_dtypes
import numpy as np

from tests.alu.harness import Op, Table
from tests.alu.values import LANES, clamped, dtype_of, signed

FNUZ = {"fp8": ml_dtypes.float8_e4m3fnuz, "bf8": ml_dtypes.float8_e5m2fnuz}
OCP = {"fp8": ml_dtypes.float8_e4m3fn, "bf8": ml_dtypes.float8_e5m2}
MX = OCP | {
    "fp6": ml_dtypes.float6_e2m3fn,
    "bf6": ml_dtypes.float6_e3m2fn,
    "fp4": ml_dtypes.float4_e2m1fn,
}


def to_integer(a, t, round=math.trunc):
    return 0 if np.isnan(a) else clamped(round(float(a)) if np.isfinite(a) else a * 2.0**64, t)


def normalised(a, t):
    unit = 0 if np.isnan(a) else min(max(float(a), -1 if t == "i16" else 0), 1)
    return round(unit * np.iinfo(dtype_of(t)[0]).max)


def toward_zero(a, dtype=np.float16):
    nearest = dtype(a)
    return np.nextafter(nearest, dtype(0)) if abs(float(nearest)) > abs(float(a)) else nearest


def replaced(old, position, *parts):
    return (*old[:position], *parts, *old[position + len(parts) :])


def plain():
    for t, integers in (("f16", ("i16", "u16")), ("f32", ("i32", "u32")), ("f64", ("i32", "u32"))):
        for i in integers:
            yield Op(f"v_cvt_{t}_{i}", f"{i} -> {t}", lambda a: float(a))
            yield Op(f"v_cvt_{i}_{t}", f"{t} -> {i}", lambda a, i=i: to_integer(np.float64(a), i))
    for target, source in (("f16", "f32"), ("f32", "f16"), ("f32", "f64"), ("f64", "f32")):
        yield Op(f"v_cvt_{target}_{source}", f"{source} -> {target}", lambda a: a)
    least_half = {"a": np.ones(LANES, np.uint16)}
    yield Op("v_cvt_f32_f16 ; 0x0001", "u16 -> f32", lambda a: 2.0**-24, given=least_half)
    for n in range(4):
        yield Op(f"v_cvt_f32_ubyte{n}", "u8x4 -> f32", lambda a, n=n: a[n])
    yield Op("v_cvt_off_f32_i4", "u32 -> f32", lambda a: signed(a, 4) / 16)
    yield Op("v_cvt_flr_i32_f32", "f32 -> i32", lambda a: to_integer(a, "i32", math.floor))
    half_up = lambda a: math.floor(a + 0.5)  # noqa: E731
    yield Op("v_cvt_rpi_i32_f32", "f32 -> i32", lambda a: to_integer(a, "i32", half_up))
    yield Op("v_cvt_pkrtz_f16_f32", "f32 -> f16x2", lambda a, b: (toward_zero(a), toward_zero(b)))
    for i in ("i16", "u16"):
        yield Op(f"v_cvt_norm_{i}_f16", f"f16 -> {i}", lambda a, i=i: normalised(a, i))
        for t in ("f16", "f32"):
            pair = lambda a, b, i=i: (normalised(a, i), normalised(b, i))  # noqa: E731
            yield Op(f"v_cvt_pknorm_{i}_{t}", f"{t} -> {i}x2", pair)

    def insert_byte(a, b, c):
        return replaced(c, b % 4, to_integer(a, "u8", round))

    signature = "f32 u32 u8x4 -> u8x4"
    yield Op("v_cvt_pk_u8_f32", signature, insert_byte)
    yield Op("v_cvt_pkaccum_u8_f32", signature, lambda a, b, old: insert_byte(a, b, old))


def decode(code, dtype):
    return float(np.array(code, np.uint8).view(dtype))


def stochastic(a, random, dtype):
    """Away from zero if the random fraction of a step carries the value past the next one."""
    info = ml_dtypes.finfo(dtype)
    if a == 0 or not math.isfinite(a):
        return a
    step = Fraction(2) ** (max(math.frexp(a)[1] - 1, info.minexp) - info.nmant)
    used_bits = 23 - info.nmant
    steps = math.floor(abs(Fraction(a)) / step + Fraction(random >> 32 - used_bits, 2**used_bits))
    return math.copysign(steps * step, a)


def encode(a, dtype, random=None):
    a = float(a) if random is None else stochastic(float(a), random, dtype)
    return int(np.array(a, np.float32).astype(dtype).view(np.uint8))


def in_range(t, dtype, seed):
    """Mostly values that a small format can hold, ties among them, and no NaNs."""
    wide, count = dtype_of(t)
    info, rng = ml_dtypes.finfo(dtype), np.random.default_rng(seed)
    exponents = rng.integers(info.minexp - 10, min(info.maxexp - 3, 10), (LANES, count))
    return np.ldexp(rng.integers(-64, 64, (LANES, count)), exponents).astype(wide)


def unscaled(name, dtype):
    def pair(a, b):
        return encode(a, dtype) | encode(b, dtype) << 8

    def random_byte(a, b, old):
        return replaced(old, 2, encode(a, dtype, b))

    codes = {"a": np.arange(4 * LANES).reshape(4, LANES).T.astype(np.uint8)}
    given = {"a": in_range("f32", dtype, 0)}
    yield Op(f"v_cvt_f32_{name}", "u8x4 -> f32", lambda a: decode(a[0], dtype), given=codes)
    yield Op(f"v_cvt_f32_{name}_sdwa src0_sel:BYTE_3", "u8x4 -> f32", lambda a: decode(a[3], dtype))
    yield Op(
        f"v_cvt_pk_f32_{name}_sdwa src0_sel:WORD_1",
        "u8x4 -> f32x2",
        lambda a: (decode(a[2], dtype), decode(a[3], dtype)),
    )
    yield Op(f"v_cvt_pk_{name}_f32", "f32 -> u16", pair, half=0, given=given)
    yield Op(f"v_cvt_pk_{name}_f32 op_sel:[0,0,1]", "f32 -> u16", pair, half=1)
    signature = "f32 u32 u8x4 -> u8x4"
    yield Op(f"v_cvt_sr_{name}_f32 op_sel:[0,0,0,1]", signature, random_byte, given=given)


def next_random(a):
    return (2 * a ^ (197 if a >= 2**31 else 0)) % 2**32


def power(scale):
    return 2.0 ** (math.frexp(scale)[1] - 1)


SCALES = np.random.default_rng(0).uniform(0.1, 9, LANES).astype(np.float32)


def widening(name, dtype, t):
    bits = ml_dtypes.finfo(dtype).bits

    def values(a, scale, first, count):
        string = int.from_bytes(bytes(a), "little")
        codes = ((string >> bits * n) % 2**bits for n in range(first, first + count))
        return tuple(decode(code, dtype) * power(scale) for code in codes)

    def op(prefix, source, result, modifiers, first, count, **options):
        text = f"v_cvt_scalef32_{prefix}{t}_{name} {modifiers}"
        oracle = lambda a, b: values(a, b, first, count)  # noqa: E731
        return Op(text, f"{source} f32 -> {result}", oracle, given={"b": SCALES}, **options)

    if bits == 6:
        yield op("pk32_", "u8x24", f"{t}x32", "", 0, 32)
    else:
        yield op("pk_", "u8x4", f"{t}x2", "op_sel:[1,0,0]", 2, 2)
    if bits == 8 and t != "bf16":
        yield op("", "u8x4", t, f"op_sel:[0,1,{int(t == 'f16')}]", 2, 1, half=1)


def narrowing(name, dtype, t):
    bits = ml_dtypes.finfo(dtype).bits

    def packed(elements, scale, old, first_byte, random=None):
        string = 0
        for n, element in enumerate(elements):
            string |= encode(float(element) / power(scale), dtype, random) << bits * n
            random = random and next_random(random)
        return replaced(old, first_byte, *string.to_bytes(len(elements) * bits // 8, "little"))

    def op(prefix, sources, modifiers, oracle):
        result = "u8x24" if bits == 6 else "u8x4"
        types = dict(zip("abc", sources.split(), strict=False))
        given = {n: in_range(x, dtype, ord(n)) for n, x in types.items() if x != "u32"}
        given[max(types)] = SCALES
        text = f"v_cvt_scalef32_{prefix}_{name}_{t} {modifiers}"
        return Op(text, f"{sources} {result} -> {result}", oracle, given=given)

    def interleaved(a, b, c, old):
        return packed(np.stack([a, b], axis=-1).ravel(), c, old, byte)

    def whole(a, b, old):
        return packed(a, b, old, byte)

    def random(a, b, c, old):
        return packed(np.ravel(a), c, old, byte, b)

    byte = 0 if bits == 6 else 2
    third_byte = "" if bits == 6 else "op_sel:[0,0,0,1]"
    group, count = ("pk32", 32) if bits == 6 else ("pk", 2)
    if t == "f32":
        prefix, source = ("2xpk16", "f32x16") if bits == 6 else ("pk", "f32")
        yield op(prefix, f"{source} {source} f32", third_byte, interleaved)
    else:
        yield op(group, f"{t}x{count} f32", "op_sel:[0,0,1]" if bits == 8 else third_byte, whole)
    if bits == 8:
        yield op("sr", f"{t} u32 f32", third_byte, random)
    else:
        yield op(f"sr_{group}", f"{t}x{count} u32 f32", third_byte, random)


def truth_table(a, b, c):
    rows = (4 * (a >> n & 1) + 2 * (b >> n & 1) + (c >> n & 1) for n in range(32))
    return sum((0xD2 >> row & 1) << n for n, row in enumerate(rows))


def added_by_gfx950():
    yield Op("v_prng_b32", "u32 -> u32", next_random)
    yield Op("v_bitop3_b32 bitop3:0xd2", "u32 -> u32", truth_table)
    yield Op("v_bitop3_b16 bitop3:0xd2", "u16 -> u16", truth_table, half=0)
    yield Op("v_cvt_f32_bf16", "bf16 -> f32", lambda a: float(a))
    for t in ("f16", "bf16"):
        yield Op(f"v_cvt_pk_{t}_f32", f"f32 -> {t}x2", lambda a, b: (a, b))
        oracle = lambda a, b, t=t: stochastic(float(a), b, dtype_of(t)[0])  # noqa: E731
        yield Op(f"v_cvt_sr_{t}_f32 op_sel:[0,0,1]", f"f32 u32 -> {t}", oracle, half=1)
    for t in ("i8", "u8"):

        def shifted(a, b, c, t=t):
            return clamped(a >> c % 32, t) % 256 | clamped(b >> c % 32, t) << 8

        yield Op(f"v_ashr_pk_{t}_i32", "i32 -> u16", shifted, half=0)


GFX942 = Table([*plain(), *(op for item in FNUZ.items() for op in unscaled(*item))])
GFX950 = Table(
    [*added_by_gfx950(), *(op for item in OCP.items() for op in unscaled(*item))], "gfx950"
)
SCALED = Table(
    [
        op
        for direction in (widening, narrowing)
        for item in MX.items()
        for t in ("f32", "f16", "bf16")
        for op in direction(*item, t)
    ],
    "gfx950",
)


@GFX942.parametrize
def test_gfx942_instruction(op):
    GFX942.check(op)


@GFX950.parametrize
def test_gfx950_instruction(op):
    GFX950.check(op)


@SCALED.parametrize
def test_scaled_conversion(op):
    SCALED.check(op)
