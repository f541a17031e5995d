"""The anatomy of floats, and the rounding steps that several families share."""

from engine.emulator.codegen.maths import fma, is_finite, is_nan, maximum, minimum, where
from engine.emulator.codegen.values import F16, F32, F64, I32, U16, U32, Type, Value, intrinsic

FLOATS = (F16, F32, F64)


def bias(type: Type) -> int:
    return (1 << type.bits - type.mantissa_bits - 2) - 1


def sign_bit(type: Type) -> int:
    return 1 << type.bits - 1


def quiet_bit(type: Type) -> int:
    return 1 << type.mantissa_bits - 1


def exponent_field(a: Value) -> Value:
    return (abs(a).bits >> a.type.mantissa_bits).to(I32)


def is_signalling(a: Value) -> Value:
    return is_nan(a) & (a.bits & quiet_bit(a.type) == 0)


def quieted(a: Value) -> Value:
    return (a.bits | quiet_bit(a.type)).view(a.type)


def floor(a: Value) -> Value:
    return intrinsic("floor", a)


def nearest_integer(a: Value) -> Value:
    return intrinsic("roundeven", a)


def within(a: Value, low: float, high: float) -> Value:
    """Clamp to a range. NaN gives `low`."""
    return minimum(maximum(a, low), high)


def power_of_two(exponent: Value, type: Type) -> Value:
    """The exponent must be that of a normal number."""
    return ((exponent + bias(type)).to(type.signed) << type.mantissa_bits).view(type)


def ldexp(a: Value, exponent: Value) -> Value:
    """a * 2^exponent, rounded once."""
    exponent = exponent.to(I32)
    if a.type != F64:
        wider = F32 if a.type == F16 else F64
        reach = 4 * bias(a.type)
        return (a.to(wider) * power_of_two(within(exponent, -reach, reach), wider)).to(a.type)
    for _ in range(2):
        # A step down stops 53 bits short, so that only the last multiplication can round.
        step = where(exponent > 1023, I32(1023), where(exponent < -1022, I32(53 - 1022), 0))
        a, exponent = a * power_of_two(step, F64), exponent - step
    return a * power_of_two(within(exponent, -1022, 1023), F64)


def frexp(a: Value) -> tuple[Value, Value]:
    """A mantissa in [0.5, 1) and its exponent. Zeros, infinities and NaNs give themselves and 0."""
    type = a.type
    is_denormal = exponent_field(a) == 0
    normal = where(is_denormal, a * 2.0**type.mantissa_bits, a)
    exponent = exponent_field(normal) - where(is_denormal, I32(type.mantissa_bits), 0)
    kept = sign_bit(type) | (1 << type.mantissa_bits) - 1
    mantissa = (normal.bits & kept | type(0.5).bits).view(type)
    is_ordinary = is_finite(a) & (a != 0)
    return where(is_ordinary, mantissa, a), where(is_ordinary, exponent - bias(type) + 1, 0)


def fused(a: Value, b: Value, c: Value) -> Value:
    """a * b + c, rounded once."""
    if a.type != F16:
        return fma(a, b, c)
    # The product is exact in f32. Rounding the sum to odd makes the second rounding harmless.
    product, addend = a.to(F32) * b.to(F32), c.to(F32)
    total = product + addend
    # Taking the larger term away first is exact in every rounding mode.
    error = where(abs(product) > abs(addend), product - total + addend, addend - total + product)
    truncated = total.bits - (error * total < 0).to(U32)
    return where(abs(error) > 0, truncated | 1, total.bits).view(F32).to(F16)


def to_half_toward_zero(a: Value) -> Value:
    nearest = a.to(F16)
    return (nearest.bits - (abs(nearest.to(F32)) > abs(a)).to(U16)).view(F16)


def from_bfloat(bits: Value) -> Value:
    return (bits.to(U32) << 16).view(F32)


def to_bfloat(a: Value, increment: Value | None = None) -> Value:
    """Round to nearest even, or else truncate after adding `increment` to the bits."""
    if increment is None:
        increment = 0x7FFF + (a.bits >> 16 & 1)
    return (where(is_nan(a), quieted(a).bits, a.bits + increment) >> 16).to(U16)
