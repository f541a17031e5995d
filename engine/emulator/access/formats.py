"""Conversion between registers and the elements of typed buffers.

The format may come from a descriptor, so all of this works on run-time values.
"""

from engine.emulator.access.transfers import LANES
from engine.emulator.codegen.flow import repeat, shared
from engine.emulator.codegen.maths import maximum, minimum, saturate_to, where
from engine.emulator.codegen.pointers import Pointer
from engine.emulator.codegen.values import F16, F32, I32, U8, U16, U32, Value, intrinsic
from engine.emulator.state import VGPR_BYTES

COMPONENTS = 4
# The bits of x, y, z and w in each data format. Formats 0 and 15 are invalid.
_WIDTHS = [
    *[(), (8,), (16,), (8, 8), (32,), (16, 16), (11, 11, 10), (10, 11, 11)],
    *[(2, 10, 10, 10), (10, 10, 10, 2), (8,) * 4, (32,) * 2, (16,) * 4, (32,) * 3, (32,) * 4, ()],
]
ELEMENT_SIZES = sorted({sum(widths) // 8 for widths in _WIDTHS if widths})
_UNORM, _SNORM, _USCALED, _SSCALED, _UINT, _SINT, _FLOAT = 0, 1, 2, 3, 4, 5, 7


def element_size(data_format: Value) -> Value:
    return (Pointer.to_table(U8, [sum(widths) // 8 for widths in _WIDTHS]) + data_format).load(U8)


def is_integer(number_format: Value) -> Value:
    return (number_format == _UINT) | (number_format == _SINT)


class _Component:
    """Where one component lies in an element, and the range of its codes."""

    def __init__(self, data_format: Value, number_format: Value, number: Value) -> None:
        slots = [(widths, n) for widths in _WIDTHS for n in range(COMPONENTS)]
        starts = Pointer.to_table(U8, [sum(widths[:n]) % 128 for widths, n in slots])
        sizes = Pointer.to_table(U8, [sum(widths[n : n + 1]) for widths, n in slots])
        slot = data_format * COMPONENTS + number
        start = (starts + slot).load(U8).to(U32)
        self.register, self.shift = start // 32 * VGPR_BYTES, start % 32
        self.width = (sizes + slot).load(U8).to(U32)
        self.mask = where(self.width == 0, 0, U32(-1) >> 32 - self.width)
        self.is_signed = number_format.bit(0) & (number_format != _FLOAT)
        self.largest = where(self.is_signed, self.mask >> 1, self.mask)
        self.unit = where(number_format <= _SNORM, self.largest.to(F32), 1.0)
        # The unsigned 10- and 11-bit floats are halves without their sign and low bits.
        self.half_shift = where(self.width == 16, 0, 15 - self.width)


@shared
def decode_elements(
    data_format: Value, number_format: Value, elements: Pointer, components: Pointer
) -> None:
    """Write x, y, z and w. Those that the format lacks are 0."""
    with repeat(COMPONENTS) as number:
        part = _Component(data_format, number_format, number)
        code = (elements + part.register).load(U32, LANES) >> part.shift & part.mask
        extended = (code << 32 - part.width).signed >> 32 - part.width
        integer = where(part.is_signed, extended.bits, code)
        real = where(part.is_signed, extended.to(F32), code.to(F32)) / part.unit
        real = where(number_format == _SNORM, maximum(real, -1.0), real)
        half = (code << part.half_shift).to(U16).view(F16).to(F32)
        real = where(number_format == _FLOAT, where(part.width == 32, code.view(F32), half), real)
        value = where(is_integer(number_format), integer, real.bits)
        (components + number * VGPR_BYTES).store(where(part.width == 0, 0, value))


@shared
def encode_elements(
    data_format: Value, number_format: Value, components: Pointer, elements: Pointer
) -> None:
    """Pack x, y, z and w into zeroed elements, saturating."""
    with repeat(COMPONENTS) as number:
        part = _Component(data_format, number_format, number)
        value = (components + number * VGPR_BYTES).load(U32, LANES)
        real = value.view(F32)
        scaled = where(number_format == _SNORM, where(real < -1.0, -1.0, real), real) * part.unit
        rounded = intrinsic("roundeven", scaled)
        signed = where(is_integer(number_format), value.signed, saturate_to(rounded, I32))
        signed = maximum(minimum(signed, part.largest.signed), ~part.largest.signed)
        unsigned = where(is_integer(number_format), value, saturate_to(rounded, U32))
        code = where(part.is_signed, signed.bits, minimum(unsigned, part.largest))
        half = where((part.width < 16) & (real < 0.0), 0.0, real).to(F16).bits.to(U32)
        as_float = where(part.width == 32, value, half >> part.half_shift)
        code = where(number_format == _FLOAT, as_float, code) & part.mask
        dword = elements + part.register
        dword.store(dword.load(U32, LANES) | code << part.shift)
