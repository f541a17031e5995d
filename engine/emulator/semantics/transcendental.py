"""Reciprocals, roots, exponentials, logarithms and sines.

The series are summed in f64 across all lanes at once. That is several times faster than a call of
the host's library for each lane, and gives the same bits on every host.
"""

import math
from collections.abc import Sequence

from engine.emulator.codegen.floats import (
    exponent_field,
    frexp,
    ldexp,
    nearest_integer,
    power_of_two,
    within,
)
from engine.emulator.codegen.maths import fma, is_finite, is_nan, minimum, where
from engine.emulator.codegen.pointers import Pointer
from engine.emulator.codegen.values import F16, F32, F64, I32, U8, U64, Value, intrinsic
from engine.emulator.handlers.context import Context
from engine.emulator.handlers.vector_alu import vector

# Taylor series, each good to about 1e-11 over its reduced range.
_EXP2 = [math.log(2) ** n / math.factorial(n) for n in range(10)]
_LOG2_OF_RATIO = [2 / math.log(2) / n for n in range(1, 15, 2)]
_SINE_OF_TURNS = [(-1) ** (n // 2) * math.tau**n / math.factorial(n) for n in range(1, 17, 2)]

_TWO_OVER_PI_BITS = 1201


def _series(x: Value, coefficients: Sequence[float]) -> Value:
    total = F64(coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        total = fma(total, x, coefficient)
    return total


def _exp2(a: Value) -> Value:
    bounded = within(a, -200, 200)
    whole = nearest_integer(bounded)
    power = _series((bounded - whole).to(F64), _EXP2) * power_of_two(whole.to(I32), F64)
    return where(is_nan(a), a + a, power.to(F32))


def _log2(a: Value) -> Value:
    mantissa, exponent = frexp(a)
    is_low = mantissa < math.sqrt(0.5)
    near_one = where(is_low, mantissa + mantissa, mantissa).to(F64)
    ratio = (near_one - 1) / (near_one + 1)
    whole = (exponent - is_low.to(I32)).to(F64)
    logarithm = fma(ratio, _series(ratio * ratio, _LOG2_OF_RATIO), whole).to(F32)
    special = where(a == 0, -math.inf, where(a < 0, math.nan, a + a))
    return where(is_finite(a) & (a > 0), logarithm, special)


def _sine_of_quarter(turns: Value) -> Value:
    """For at most a quarter of a turn either way."""
    return (turns * _series(turns * turns, _SINE_OF_TURNS)).to(F32)


def _sine(a: Value) -> Value:
    turns = where(a == 0, a, a - nearest_integer(a))
    mirrored = intrinsic("copysign", 0.5, turns) - turns
    return _sine_of_quarter(where(abs(turns) > 0.25, mirrored, turns).to(F64))


def _cosine(a: Value) -> Value:
    return _sine_of_quarter(0.25 - abs(a - nearest_integer(a)).to(F64))


def _root(a: Value) -> Value:
    return intrinsic("sqrt", a)


def _reciprocal_root(a: Value) -> Value:
    """One Newton step brings the two roundings of the estimate back within 1 ULP."""
    estimate = 1 / _root(a)
    refined = fma(0.5 * estimate, fma(-(a * estimate), estimate, 1), estimate)
    return where(is_nan(refined), estimate, refined)


FUNCTIONS = {
    "rcp": lambda a: 1 / a,
    "sqrt": _root,
    "rsq": _reciprocal_root,
    "exp": _exp2,
    "log": _log2,
    "sin": _sine,
    "cos": _cosine,
}


def _define(name: str) -> None:
    function = FUNCTIONS[name]

    def on_half(a: Value, context: Context) -> Value:
        return context.mode.limit_half(function(a.to(F32)).to(F16), a, exact=a == 0)

    takes_denormals = name in ("sin", "cos")
    vector(f"v_{name}_f32", F32, function, "by mode" if takes_denormals else "always", rounds=False)
    vector(f"v_{name}_f16", F16, on_half, rounds=False)


for _name in FUNCTIONS:
    _define(_name)
for _name in ("rcp", "sqrt", "rsq"):
    vector(f"v_{_name}_f64", F64, FUNCTIONS[_name], rounds=False)
for _name, _variant in (("rcp", "iflag"), ("exp", "legacy"), ("log", "legacy")):
    vector(f"v_{_name}_{_variant}_f32", F32, FUNCTIONS[_name], flush="always", rounds=False)


def _two_over_pi() -> int:
    """Its first bits after the point, by Machin's formula."""
    one = 1 << _TWO_OVER_PI_BITS + 32

    def arctangent_of_inverse(x: int) -> int:
        return sum((-1) ** (n // 2) * (one // (n * x**n)) for n in range(1, _TWO_OVER_PI_BITS, 2))

    pi = 16 * arctangent_of_inverse(5) - 4 * arctangent_of_inverse(239)
    return (2 * one << _TWO_OVER_PI_BITS) // pi


def _segment_of_two_over_pi(a: Value, segment: Value) -> Value:
    """The 53 bits of 2/pi that reducing the angle `a` needs next, at their true weight."""
    padding = 64  # zeros after the last bit
    table = (_two_over_pi() << padding).to_bytes(_TWO_OVER_PI_BITS // 8 + 16, "little")
    exponent = exponent_field(a)
    skipped = (segment & 31) * 53 + where(exponent > 1077, exponent - 1077, 0)
    position = _TWO_OVER_PI_BITS + padding - 53 - minimum(skipped, _TWO_OVER_PI_BITS)
    window = Pointer.to_table(U8, table).gather(U64, position >> 3)
    bits = (window >> (position & 7)).field(0, 53)
    return ldexp(bits.to(F64), where(exponent >= 1968, I32(128), 0) - 53 - skipped)


vector("v_trig_preop_f64", (F64, I32), _segment_of_two_over_pi, rounds=False)
