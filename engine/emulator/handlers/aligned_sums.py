"""How the MI300X's matrix cores add products of narrow floats, to the last bit.

They take K in steps. Within a step, each term is cut to a fixed number of bits below the largest
exponent, and only the total is rounded to f32. Here an exponent is held as its power of two.
"""

import math
from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

from engine.emulator.codegen.maths import is_finite, is_nan, maximum, where
from engine.emulator.codegen.values import F32, F64, I32, U32, Value, intrinsic

LEAST_F32_EXPONENT = -126
_TERM_BITS, _SUM_BITS, _RESULT_BITS = 24, 32, 31  # the fraction bits that are kept
_DROPPED_C_BINADES = 25
_NAN = 0xFFC0_0000
_TINY = {F32: 2.0**-80, F64: 2.0**-800}  # below any product, and safe to invert

Pair = tuple[Value, Value]


class AlignedSums(NamedTuple):
    step: int  # products
    least_exponents: tuple[int, int]  # of A and B: those that their denormals count as having
    splits: bool  # even and odd k are summed apart, as for 8-bit inputs

    def powers(self, factors: Value, source: int) -> Value:
        """A zero has no exponent, so that its products do not shift the others."""
        return where(factors == 0, 0, _power(factors, 2.0 ** self.least_exponents[source]))

    def add_step(self, c: Value, factors: Sequence[Pair], powers: Sequence[Pair]) -> Value:
        type = F64 if LEAST_F32_EXPONENT in self.least_exponents else F32  # products are exact
        products = [a.to(type) * b.to(type) for a, b in factors]
        tops = [a.to(type) * b.to(type) for a, b in powers]
        if self.splits:
            (even, even_top), (odd, odd_top) = (_sum(products[n::2], tops[n::2]) for n in (0, 1))
            top = maximum(maximum(even_top, odd_top), _TINY[F64])
            total = _cut(even, top, _TERM_BITS) + _cut(odd, top, _TERM_BITS)
        else:
            total, top = _sum(products, tops)
        addend = c.to(F64)
        c_power = _power(addend, 2.0**LEAST_F32_EXPONENT)
        top = maximum(top, c_power)
        if self.splits:
            addend = where(c_power * 2.0**_DROPPED_C_BINADES < top, 0, addend)
        total = _cut(total, top, _SUM_BITS) + _cut(addend, top, _TERM_BITS)
        total = _cut(total, _power(total, _TINY[F64]), _RESULT_BITS).to(F32)

        if type == F64:  # a product past the range of f32 counts as infinite
            products = [where(abs(x) >= 2.0**128, x * math.inf, x) for x in products]
        plain = sum(products, c.to(type))
        return where(
            is_finite(plain), total, where(is_nan(plain), U32(_NAN).view(F32), plain.to(F32))
        )


def _power(a: Value, least: float) -> Value:
    return maximum((a.bits & a.type(math.inf).bits).view(a.type), least)


def _inverse(power: Value) -> Value:
    return (power.type(1).bits * 2 - power.bits).view(power.type)


def _cut(a: Value, power: Value, bits: int) -> Value:
    """Round toward minus infinity, to so many bits below a power of two."""
    return intrinsic("floor", a * (_inverse(power) * 2.0**bits)) * (power * 2.0**-bits)


def _sum(products: Sequence[Value], powers: Sequence[Value]) -> Pair:
    """The sum of products that are each cut toward zero, and their largest power, as f64."""
    top = reduce(maximum, powers)
    scale = _inverse(maximum(top, _TINY[top.type])) * 2.0**_TERM_BITS
    total = reduce(Value.__add__, ((product * scale).to(I32) for product in products))
    return total.to(F64) * (top.to(F64) * 2.0**-_TERM_BITS), top.to(F64)
