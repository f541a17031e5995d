"""Vector float arithmetic."""

from collections.abc import Callable

from engine.emulator.codegen.floats import (
    FLOATS,
    floor,
    frexp,
    fused,
    is_signalling,
    ldexp,
    nearest_integer,
    quieted,
)
from engine.emulator.codegen.maths import is_nan, join, split, where
from engine.emulator.codegen.values import F16, F32, F64, I16, I32, U32, Value, intrinsic
from engine.emulator.handlers.context import Context
from engine.emulator.handlers.mode import flush_denormals
from engine.emulator.handlers.vector_alu import finish_result, packed, prepare_source, vector


def _unfused(a: Value, b: Value, c: Value) -> Value:
    return flush_denormals(a * b) + c


def _packed_accumulate(a: Value, b: Value, old: Value, context: Context) -> Value:
    halves = (
        context.mode.rounded(fused, *(prepare_source(context, half.view(F16)) for half in sources))
        for sources in zip(split(a), split(b), split(old), strict=True)
    )
    return join(*(finish_result(context, half) for half in halves))


def _fraction(a: Value) -> Value:
    fraction = a - floor(a)
    return where(fraction >= 1, 1 - 2.0 ** -(a.type.mantissa_bits + 1), fraction)


for _type in FLOATS:
    vector(f"v_add_{_type}", _type, lambda a, b: a + b)
    vector(f"v_mul_{_type}", _type, lambda a, b: a * b)
    vector(f"v_fma_{_type}", _type, fused, keeps_half=True)
    vector(f"v_ldexp_{_type}", (_type, I16 if _type == F16 else I32), ldexp)
    vector(f"v_fract_{_type}", _type, _fraction)
    vector(f"v_floor_{_type}", _type, floor, rounds=False)
    vector(f"v_ceil_{_type}", _type, lambda a: intrinsic("ceil", a), rounds=False)
    vector(f"v_trunc_{_type}", _type, lambda a: intrinsic("trunc", a), rounds=False)
    vector(f"v_rndne_{_type}", _type, nearest_integer, rounds=False)
    vector(f"v_frexp_mant_{_type}", _type, lambda a: frexp(a)[0], rounds=False)

for _type in (F16, F32):
    vector(f"v_sub_{_type}", _type, lambda a, b: a - b)
    vector(f"v_subrev_{_type}", _type, lambda a, b: b - a)
    packed(f"v_pk_add_{_type}", _type, lambda a, b: a + b)
    packed(f"v_pk_mul_{_type}", _type, lambda a, b: a * b)
    packed(f"v_pk_fma_{_type}", _type, fused)

for _type in (F32, F64):
    vector(f"v_fmac_{_type}", _type, lambda a, b, old: fused(a, b, old))
    vector(f"v_frexp_exp_i32_{_type}", _type, lambda a: frexp(a)[1])

vector("v_frexp_exp_i16_f16", F16, lambda a: frexp(a)[1].to(I16))
vector("v_fmaak_f32", F32, fused)
vector("v_fmamk_f32", F32, fused)
vector("v_fma_legacy_f16", F16, fused)
vector("v_pk_fmac_f16", U32, _packed_accumulate)
vector("v_mul_legacy_f32", F32, lambda a, b: where((a == 0) | (b == 0), 0, a * b))
vector("v_mad_f16", F16, _unfused, flush="always", keeps_half=True)
vector("v_mac_f16", F16, lambda a, b, old: _unfused(a, b, old), flush="always")
for _name in ("v_mad_legacy_f16", "v_madak_f16", "v_madmk_f16"):
    vector(_name, F16, _unfused, flush="always")


def _smaller(a: Value, b: Value) -> Value:
    """-0 is below +0. If either is NaN, `a`."""
    return where(a == b, (a.bits | b.bits).view(a.type), where(b < a, b, a))


def _larger(a: Value, b: Value) -> Value:
    return where(a == b, (a.bits & b.bits).view(a.type), where(b > a, b, a))


def _choose_number(chosen: Value, a: Value, b: Value, context: Context) -> Value:
    """A NaN loses, except that in IEEE mode a signalling one comes back quieted."""
    chosen = where(is_nan(a), b, chosen)
    for source in (b, a):
        chosen = where(context.mode.ieee & is_signalling(source), quieted(source), chosen)
    return chosen


def _min(a: Value, b: Value, context: Context) -> Value:
    return _choose_number(_smaller(a, b), a, b, context)


def _max(a: Value, b: Value, context: Context) -> Value:
    return _choose_number(_larger(a, b), a, b, context)


def _min3(a: Value, b: Value, c: Value, context: Context) -> Value:
    return _min(_min(a, b, context), c, context)


def _max3(a: Value, b: Value, c: Value, context: Context) -> Value:
    return _max(_max(a, b, context), c, context)


def _median(a: Value, b: Value, c: Value, context: Context) -> Value:
    median = _larger(_smaller(a, b), _smaller(_larger(a, b), c))
    return where(is_nan(a) | is_nan(b) | is_nan(c), _min3(a, b, c, context), median)


def _nan_wins(choose: Callable[[Value, Value], Value]) -> Callable[[Value, Value, Value], Value]:
    def meaning(a: Value, b: Value, c: Value) -> Value:
        chosen = choose(choose(a, b), c)
        for source in (c, b, a):
            chosen = where(is_nan(source), quieted(source), chosen)
        return chosen

    return meaning


for _name, _of_two, _of_three, _ordering in (
    ("min", _min, _min3, _smaller),
    ("max", _max, _max3, _larger),
):
    for _type in FLOATS:
        vector(f"v_{_name}_{_type}", _type, _of_two, rounds=False)
    for _type in (F16, F32):
        vector(f"v_{_name}3_{_type}", _type, _of_three, rounds=False, keeps_half=True)
    packed(f"v_pk_{_name}_f16", F16, _of_two, rounds=False)
    vector(f"v_{_name}imum3_f32", F32, _nan_wins(_ordering), rounds=False)
    packed(f"v_pk_{_name}imum3_f16", F16, _nan_wins(_ordering), rounds=False)

for _type in (F16, F32):
    vector(f"v_med3_{_type}", _type, _median, rounds=False, keeps_half=True)


def _define_cube(name: str, choices: Callable[[Value, Value, Value], tuple[Value, ...]]) -> None:
    """`choices` gives the result for each axis that may be the longest."""

    def meaning(x: Value, y: Value, z: Value) -> Value:
        along_x, along_y, along_z = choices(x, y, z)
        z_is_longest = (abs(z) >= abs(x)) & (abs(z) >= abs(y))
        return where(z_is_longest, along_z, where(abs(y) >= abs(x), along_y, along_x))

    vector(f"v_cube{name}_f32", F32, meaning, rounds=False)


_define_cube("id", lambda x, y, z: ((x < 0).to(F32), (y < 0).to(F32) + 2, (z < 0).to(F32) + 4))
_define_cube("sc", lambda x, y, z: (where(x < 0, z, -z), x, where(z < 0, -x, x)))
_define_cube("tc", lambda x, y, z: (-y, where(y < 0, -z, z), -y))
_define_cube("ma", lambda x, y, z: (2 * x, 2 * y, 2 * z))
