"""Conversions between integers and floats of 16 bits or more, and packing."""

from engine.emulator.codegen.floats import (
    exponent_field,
    floor,
    from_bfloat,
    nearest_integer,
    power_of_two,
    to_bfloat,
    to_half_toward_zero,
    within,
)
from engine.emulator.codegen.maths import (
    is_finite,
    is_nan,
    join,
    saturate,
    saturate_to,
    split,
    where,
)
from engine.emulator.codegen.values import F16, F32, F64, I8, I16, I32, U8, U16, U32, Type, Value
from engine.emulator.handlers.context import Context
from engine.emulator.handlers.vector_alu import finish_result, vector
from engine.emulator.semantics.integer_tools import insert, pack


def _define_conversion(target: Type, source: Type) -> None:
    name = f"v_cvt_{target}_{source}"
    rounds = target.bits <= source.bits
    if source.kind == "u" and rounds:  # some hosts make -0 of 0 when they round down
        vector(name, source, lambda a: where(a == 0, 0, a.to(target)))
    elif target.is_float:
        vector(name, source, lambda a: a.to(target), rounds=rounds)
    else:
        vector(name, source, lambda a: saturate_to(a, target))


for _float, _others in ((F16, (I16, U16, F32)), (F32, (I32, U32, F64)), (F64, (I32, U32))):
    for _other in _others:
        _define_conversion(_float, _other)
        _define_conversion(_other, _float)


def _define_byte_conversion(byte: int) -> None:
    vector(f"v_cvt_f32_ubyte{byte}", U32, lambda a: a.field(8 * byte, 8).to(F32), rounds=False)


for _byte in range(4):
    _define_byte_conversion(_byte)

vector("v_cvt_off_f32_i4", I32, lambda a: a.field(0, 4).to(F32) / 16, rounds=False)
vector("v_cvt_flr_i32_f32", F32, lambda a: saturate_to(floor(a), I32))
vector("v_cvt_rpi_i32_f32", F32, lambda a: saturate_to(floor(a.to(F64) + 0.5), I32))
vector("v_cvt_f32_bf16", U16, from_bfloat, rounds=False)


def _define_normalised(type: Type) -> None:
    """[-1, 1] or [0, 1] onto the whole range of a 16-bit type."""

    def normalise(a: Value) -> Value:
        unit = where(is_nan(a), 0, within(a, -type.is_signed, 1)).to(F32).to(F64)
        return nearest_integer(unit * (0xFFFF >> type.is_signed)).to(I32).to(type)

    def normalise_pair(a: Value, b: Value) -> Value:
        return join(normalise(a), normalise(b))

    vector(f"v_cvt_norm_{type}_f16", F16, normalise)
    for source in (F16, F32):
        vector(f"v_cvt_pknorm_{type}_{source}", source, normalise_pair)


def _define_narrowing(half: Type, byte: Type) -> None:
    def shift_pair(a: Value, b: Value, count: Value) -> Value:
        return join(saturate(a >> count, byte), saturate(b >> count, byte))

    source = Type(half.kind, 32)
    vector(
        f"v_cvt_pk_{half}_{source}", source, lambda a, b: join(*(saturate(x, half) for x in (a, b)))
    )
    vector(f"v_ashr_pk_{byte}_i32", I32, shift_pair, keeps_half=True)


for _half, _byte_type in ((I16, I8), (U16, U8)):
    _define_normalised(_half)
    _define_narrowing(_half, _byte_type)


def _insert_byte(a: Value, position: Value, others: Value) -> Value:
    return insert(others, saturate_to(nearest_integer(a), U8), 8, position & 3)


def _pack_halves(a: Value, b: Value, context: Context) -> Value:
    return join(*(finish_result(context, half) for half in (a, b)))


def _pack_nearest_halves(a: Value, b: Value, context: Context) -> Value:
    low, high = (context.mode.limit_half(x.to(F16), x) for x in (a, b))
    return _pack_halves(low, high, context)


vector("v_sat_pk_u8_i16", U32, lambda a: pack((saturate(x.signed, U8) for x in split(a)), 8))
vector("v_cvt_pk_u8_f32", (F32, U32, U32), _insert_byte)
vector("v_cvt_pkaccum_u8_f32", (F32, U32, U32), lambda a, b, old: _insert_byte(a, b, old))
vector("v_pack_b32_f16", F16, _pack_halves)
vector("v_cvt_pk_f16_f32", F32, _pack_nearest_halves)
vector(
    "v_cvt_pkrtz_f16_f32",
    F32,
    lambda a, b, context: _pack_halves(to_half_toward_zero(a), to_half_toward_zero(b), context),
)
vector("v_cvt_pk_bf16_f32", F32, lambda a, b: join(to_bfloat(a), to_bfloat(b)))


def _to_half_stochastically(a: Value, random: Value, context: Context) -> Value:
    """The top 13 random bits are a fraction of the last place, added before truncating."""
    place = within(exponent_field(a) - 127, -14, 15) - F16.mantissa_bits
    steps = floor((abs(a) * power_of_two(-place, F32)).to(F64) + (random >> 19).to(F64) / 2**13)
    magnitude = steps.to(F32) * power_of_two(place, F32)
    rounded = where(is_finite(a), where(a.signed < 0, -magnitude, magnitude), a)
    return context.mode.limit_half(rounded.to(F16), a)


vector("v_cvt_sr_f16_f32", (F32, U32), _to_half_stochastically, rounds=False, keeps_half=True)
vector("v_cvt_sr_bf16_f32", (F32, U32), lambda a, b: to_bfloat(a, b >> 16), keeps_half=True)
