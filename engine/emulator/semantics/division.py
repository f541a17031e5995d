"""The helpers from which compilers build correctly rounded division.

v_div_scale moves the operands into a range where Newton's iteration is safe, v_div_fmas takes the
last step and undoes that scaling, and v_div_fixup settles the special cases.
"""

import math
from typing import NamedTuple

from engine.emulator.codegen.floats import (
    bias,
    exponent_field,
    quieted,
    sign_bit,
)
from engine.emulator.codegen.flow import Variable, when
from engine.emulator.codegen.maths import (
    fma,
    is_finite,
    is_infinite,
    is_nan,
    to_conditions,
    to_mask,
    where,
)
from engine.emulator.codegen.values import F16, F32, F64, U64, Value, intrinsic
from engine.emulator.handlers.context import Context
from engine.emulator.handlers.mode import Rounding
from engine.emulator.handlers.vector_alu import vector


class Limits(NamedTuple):
    """All but the scale are in terms of exponent fields."""

    scale: float
    wide_gap: int
    huge_denominator: int
    tiny_numerator: int


_LIMITS = {F32: Limits(2.0**64, 96, 253, 24), F64: Limits(2.0**128, 768, 2045, 53)}


def _are_moderate(denominator: Value, numerator: Value) -> Value:
    low, high = 2.0**-40, 2.0**40
    below, above = abs(denominator), abs(numerator)
    return (below > low) & (below < high) & (above > low) & (above < high)


def _any_is_extreme(denominator: Value, numerator: Value, context: Context) -> Value:
    """Whether an active lane may need scaling or fixing. Most divisions skip that work."""
    return ~to_mask(_are_moderate(denominator, numerator)) & context.exec_mask != 0


def _scale(
    value: Value, denominator: Value, numerator: Value, context: Context
) -> tuple[Value, Value]:
    """`value` is one of the other two. The flag says that the quotient changes scale."""
    result, flags = Variable(value), Variable(U64(0))
    with when(_any_is_extreme(denominator, numerator, context)):
        scaled, changes_scale = _scale_extremes(value, denominator, numerator)
        # Even a signalling NaN must not show whether another lane is extreme.
        result.set(where(_are_moderate(denominator, numerator), value, scaled))
        flags.set(to_mask(changes_scale))
    return result.get(), to_conditions(flags.get(), context.lanes)


def _scale_extremes(value: Value, denominator: Value, numerator: Value) -> tuple[Value, Value]:
    limits = _LIMITS[value.type]
    up, down, same = (value.type(factor) for factor in (limits.scale, 1 / limits.scale, 1))
    below, above = exponent_field(denominator), exponent_field(numerator)
    overflows, underflows = above - below >= limits.wide_gap, below - above >= limits.wide_gap
    is_huge = below >= limits.huge_denominator
    is_denominator = value == denominator
    cases = [
        (overflows, where(is_denominator, up, same)),
        (below == 0, up),
        (is_huge & underflows, where(is_denominator, down, same)),
        (is_huge, down),
        (underflows, where(is_denominator, same, up)),
        (above <= limits.tiny_numerator, up),
    ]
    factor = same
    for condition, choice in reversed(cases):
        factor = where(condition, choice, factor)
    has_zero = (denominator == 0) | (numerator == 0)
    return where(has_zero, math.nan, value * factor), overflows | underflows


def _scale_down(total: Value, error: Value, context: Context) -> Value:
    """(total + error) / scale, rounded once, where `error` is what rounding `total` lost."""
    type, scale = total.type, _LIMITS[total.type].scale
    least_denormal = 2.0 ** (1 - bias(type) - type.mantissa_bits)
    rounded = total * (1 / scale)
    dropped = total - rounded * scale
    was_tie = abs(dropped) == least_denormal * scale / 2
    lies_beyond = where(dropped > 0, error > 0, error < 0)
    lies_beyond &= context.mode.rounding(type) == Rounding.NEAREST
    step = intrinsic("copysign", least_denormal, dropped)
    return where(was_tie & lies_beyond, rounded + step, rounded)


def _final_step(a: Value, b: Value, c: Value, context: Context) -> Value:
    total = fma(a, b, c)
    result = Variable(total)
    with when(context.vcc_mask != 0, rarely=True):
        scaled_up = total * _LIMITS[a.type].scale
        scaled_down = _scale_down(total, fma(a, b, c - total), context)
        scaled = where(exponent_field(c) > bias(a.type), scaled_up, scaled_down)
        result.set(where(to_conditions(context.vcc_mask, context.lanes), scaled, total))
    return result.get()


def _fix_up(quotient: Value, denominator: Value, numerator: Value, context: Context) -> Value:
    sign = (numerator.bits ^ denominator.bits).view(quotient.type)
    result = Variable(intrinsic("copysign", where(is_nan(quotient), math.inf, quotient), sign))
    with when(_any_is_extreme(denominator, numerator, context)):
        result.set(_fix_up_extremes(quotient, denominator, numerator, context))
    return result.get()


def _fix_up_extremes(
    quotient: Value, denominator: Value, numerator: Value, context: Context
) -> Value:
    type = quotient.type
    magnitude = abs(quotient)
    sign = (numerator.bits ^ denominator.bits) & sign_bit(type)
    if type != F16:
        rounding = context.mode.rounding(type)
        rounds_outward = where(sign == 0, rounding == Rounding.UP, rounding == Rounding.DOWN)
        stays_finite = ~rounds_outward & (rounding != Rounding.NEAREST)
        overflow = (type(math.inf).bits - stays_finite.to(type.unsigned)).view(type)
        underflow = rounds_outward.to(type.unsigned).view(type)
        gap = exponent_field(numerator) - exponent_field(denominator)
        magnitude = where(is_finite(quotient), magnitude, overflow)
        magnitude = where(gap < -bias(type) - type.mantissa_bits, underflow, magnitude)
    vanishes = is_infinite(denominator) | (numerator == 0)
    explodes = (denominator == 0) | is_infinite(numerator)
    magnitude = where(explodes, math.inf, where(vanishes, 0, magnitude))
    result = where(
        vanishes & explodes, quieted(type(-math.inf)), (magnitude.bits | sign).view(type)
    )
    for source in (denominator, numerator):
        result = where(is_nan(source), quieted(source), result)
    return result


for _type in _LIMITS:
    vector(f"v_div_scale_{_type}", _type, _scale, rounds=False)
    vector(f"v_div_fmas_{_type}", _type, _final_step, flush="never")
    vector(f"v_div_fixup_{_type}", _type, _fix_up, rounds=False)
vector("v_div_fixup_f16", F16, _fix_up_extremes, rounds=False, keeps_half=True)
vector("v_div_fixup_legacy_f16", F16, _fix_up_extremes, rounds=False)
