"""The float formats of fewer than 16 bits, which LLVM has no types for."""

import math
from typing import Literal, NamedTuple

from engine.emulator.codegen.maths import where
from engine.emulator.codegen.values import F32, Value


class Format(NamedTuple):
    """`specials` says which codes are no numbers: those of IEEE, all ones, or negative zero."""

    exponent_bits: int
    mantissa_bits: int
    bias: int
    specials: Literal["ieee", "all ones", "negative zero", "none"]

    @property
    def bits(self) -> int:
        return 1 + self.exponent_bits + self.mantissa_bits


FP8_FNUZ = Format(4, 3, 8, "negative zero")
BF8_FNUZ = Format(5, 2, 16, "negative zero")
FP8_OCP = Format(4, 3, 7, "all ones")
BF8_OCP = Format(5, 2, 15, "ieee")
FP6 = Format(2, 3, 1, "none")
BF6 = Format(3, 2, 3, "none")
FP4 = Format(2, 1, 1, "none")


def eight_bit_format(name: str, arch: str) -> Format:
    """What `fp8` or `bf8` in a mnemonic means on this architecture."""
    if arch == "gfx942":
        return {"fp8": FP8_FNUZ, "bf8": BF8_FNUZ}[name]
    return {"fp8": FP8_OCP, "bf8": BF8_OCP}[name]


def decode(bits: Value, format: Format) -> Value:
    """The f32 that the low bits of a u32 stand for. The other bits are ignored."""
    sign = 1 << format.bits - 1
    least_normal = 1 << format.mantissa_bits
    magnitude = bits & sign - 1
    normal = (magnitude << 23 - format.mantissa_bits) + (127 - format.bias << 23)
    denormal = magnitude.signed.to(F32) * 2.0 ** (1 - format.bias - format.mantissa_bits)
    value = where(magnitude < least_normal, denormal, normal.view(F32))
    if format.specials == "ieee":
        value = where(magnitude == sign - least_normal, math.inf, value)
        value = where(magnitude > sign - least_normal, math.nan, value)
    elif format.specials == "all ones":
        value = where(magnitude == sign - 1, math.nan, value)
    elif format.specials == "negative zero":
        value = where(bits.field(0, format.bits) == sign, math.nan, value)
    return (value.bits | (bits & sign) << 32 - format.bits).view(F32)
