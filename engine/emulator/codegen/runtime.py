"""The half conversions that LLVM calls on a CPU without F16C, and that no C library has."""

from engine.emulator.codegen.flow import leave
from engine.emulator.codegen.function import Routine
from engine.emulator.codegen.maths import is_nan, minimum, where
from engine.emulator.codegen.values import F16, F32, U16, U32, Value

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
    value = Value(F32, "%p0")
    size = abs(value)
    normal = size.bits - _REBIAS + 0xFFF + size.bits.field(13, 1) >> 13
    denormal = (size + 0.5).bits - F32(0.5).bits  # the last place of 0.5 is the least half
    magnitude = where(size < 2.0**-14, denormal, minimum(normal, _HALF_INFINITY))
    magnitude = where(is_nan(value), size.bits.field(13, 15) | 0x7E00, magnitude)
    leave((magnitude | value.bits >> 16 & 0x8000).to(U16).view(F16))


RUNTIME = {
    "__extendhfsf2": Routine("extend_half", "float", ("half",), _extend),
    "__truncsfhf2": Routine("truncate_to_half", "half", ("float",), _truncate),
}
