"""The half conversions that LLVM calls on a CPU without F16C, and that no C library has."""

from engine.emulator.codegen.flow import leave
from engine.emulator.codegen.function import Routine
from engine.emulator.codegen.maths import is_nan, maximum, minimum, where
from engine.emulator.codegen.values import F16, F32, U16, U32, Value, intrinsic

_REBIAS = 127 - 15 << 23
_HALF_INFINITY = 0x7C00


def _extend() -> None:
    bits = Value(F16, "%p0").bits.to(U32)
    magnitude = bits & 0x7FFF
    normal = (magnitude << 13) + where(magnitude >= _HALF_INFINITY, U32(2 * _REBIAS), _REBIAS)
    normal |= (magnitude > _HALF_INFINITY).to(U32) << 22
    denormal = magnitude.to(F32) * 2.0**-24
    leave((where(magnitude < 0x400, denormal.bits, normal) | (bits & 0x8000) << 16).view(F32))


def _truncate() -> None:
    """Float operations do the rounding, so that it follows the host's mode."""
    value = Value(F32, "%p0")
    exponent = minimum(maximum(value.bits.field(23, 8), 127 - 14), 127 + 16)
    # The last place of this number is that of the half.
    shifter = intrinsic("copysign", (exponent + 13 << 23).view(F32), value)
    rounded = value + shifter - shifter
    size, overflowing = abs(rounded), abs(rounded * 2.0**112)  # what is past f16 is now past f32
    normal = (overflowing.bits >> 13) - (2 * _REBIAS >> 13)
    magnitude = where(size < 2.0**-14, (size * 2.0**24).to(U32), normal)
    magnitude = where(is_nan(value), value.bits.field(13, 15) | 0x7E00, magnitude)
    leave((magnitude | value.bits >> 16 & 0x8000).to(U16).view(F16))


RUNTIME = {
    "__extendhfsf2": Routine("extend_half", "float", ("half",), _extend),
    "__truncsfhf2": Routine("truncate_to_half", "half", ("float",), _truncate),
}
