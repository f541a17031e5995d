"""The float controls of the MODE register."""

from collections.abc import Callable
from enum import IntEnum, IntFlag

from engine.emulator.codegen.flow import Variable, when
from engine.emulator.codegen.maths import is_infinite, where
from engine.emulator.codegen.rounding import round_on_host
from engine.emulator.codegen.values import BOOL, F16, F32, U32, Type, Value
from engine.emulator.handlers.wave import Wave
from engine.loader.descriptor import Descriptor

# Round to nearest even, keep denormals, DX10 clamp and IEEE mode: what compilers ask for.
DEFAULT_MODE = 0x3F0
DX10_CLAMP_BIT, IEEE_BIT, FP16_OVERFLOW_BIT = 8, 9, 23
GPR_INDEXING_BIT = 27
VECTOR_SKIP_BIT = 28
FLOAT_MODE_BITS = 0x3FF | 1 << FP16_OVERFLOW_BIT


class Denormals(IntFlag):
    """Which denormals are not flushed."""

    NONE = 0
    INPUTS = 1
    OUTPUTS = 2
    KEPT = 3


class Rounding(IntEnum):
    NEAREST = 0
    UP = 1
    DOWN = 2
    TOWARD_ZERO = 3


def initial_mode(descriptor: Descriptor) -> int:
    return (
        descriptor.float_mode
        | descriptor.dx10_clamp << DX10_CLAMP_BIT
        | descriptor.ieee_mode << IEEE_BIT
        | descriptor.fp16_overflow << FP16_OVERFLOW_BIT
    )


def flush_denormals(value: Value) -> Value:
    """Replace denormals with zeros of the same sign."""
    sign = 1 << value.type.bits - 1
    exponent = sign - (1 << value.type.mantissa_bits)
    bits = value.bits
    return where(bits & exponent == 0, bits & sign, bits).view(value.type)


def _rounding_field(type: Type) -> int:
    return 0 if type == F32 else 2


def _denormal_field(type: Type) -> int:
    return 4 if type == F32 else 6


class Mode:
    """A wave's float controls. Only the `unusual` bits may differ from the default, so a handler
    has no code for the others."""

    def __init__(self, wave: Wave, unusual: int) -> None:
        self._wave, self._unusual = wave, unusual

    def _is_usual(self, start: int, width: int = 1) -> bool:
        return not self._unusual >> start & (1 << width) - 1

    def _field(self, start: int, width: int) -> Value:
        bits = U32(DEFAULT_MODE) if self._is_usual(start, width) else self._wave["mode"]
        return bits.field(start, width)

    def _bit(self, position: int) -> Value:
        return self._field(position, 1) != 0

    @property
    def dx10_clamp(self) -> Value:
        return self._bit(DX10_CLAMP_BIT)

    @property
    def ieee(self) -> Value:
        return self._bit(IEEE_BIT)

    @property
    def may_clamp_overflow(self) -> bool:
        return not self._is_usual(FP16_OVERFLOW_BIT)

    @property
    def clamps_overflow(self) -> Value:
        return self._bit(FP16_OVERFLOW_BIT)

    def rounding(self, type: Type) -> Value:
        return self._field(_rounding_field(type), 2)

    def may_flush(self, type: Type) -> bool:
        return not self._is_usual(_denormal_field(type), 2)

    def denormals(self, type: Type) -> Value:
        return self._field(_denormal_field(type), 2)

    def keeps_denormal_outputs(self, type: Type) -> Value:
        return self._bit(_denormal_field(type) + 1)

    def flush_input(self, value: Value) -> Value:
        return self._flush(value, _denormal_field(value.type))

    def flush_output(self, value: Value) -> Value:
        return self._flush(value, _denormal_field(value.type) + 1)

    def _flush(self, value: Value, keep_bit: int) -> Value:
        if self._is_usual(keep_bit):
            return value
        return where(self._bit(keep_bit), value, flush_denormals(value))

    def limit_half(self, result: Value, *sources: Value, exact: Value | None = None) -> Value:
        """Apply FP16_OVFL to an f16. An infinity stays if it is `exact`, or a source is one."""
        if result.type != F16 or not self.may_clamp_overflow:
            return result
        overflowed = is_infinite(result) & self.clamps_overflow
        overflowed &= BOOL(1) if exact is None else ~exact
        for source in sources:
            if source.type.is_float:
                overflowed &= ~is_infinite(source)
        return (result.bits - overflowed.to(F16.unsigned)).view(F16)

    def rounded(
        self, compute: Callable[..., Value], *sources: Value, nearest: Value | None = None
    ) -> Value:
        """What `compute` gives when the rounding mode and FP16_OVFL apply to a float result.

        `nearest` is what it gives without them, if the caller has that already.
        """
        result = compute(*sources) if nearest is None else nearest
        if result.type.is_float and not self._is_usual(_rounding_field(result.type), 2):
            rounding, chosen = self.rounding(result.type), Variable(result)
            with when(rounding != Rounding.NEAREST):
                direction = rounding + 1 & 3  # as the host numbers them
                chosen.set(round_on_host(direction, compute, sources))
            result = chosen.get()
        return self.limit_half(result, *sources)
