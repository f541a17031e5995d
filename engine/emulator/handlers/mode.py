"""The float controls of the MODE register."""

from engine.emulator.codegen.maths import where
from engine.emulator.codegen.values import F32, Type, Value

# Round to nearest even, keep denormals, DX10 clamp and IEEE mode: what compilers ask for.
DEFAULT_MODE = 0x3F0
GPR_INDEXING_BIT = 27
VECTOR_SKIP_BIT = 28


def flush_denormals(value: Value) -> Value:
    """Replace denormals with zeros of the same sign."""
    sign = 1 << value.type.bits - 1
    exponent = sign - (1 << value.type.mantissa_bits)
    bits = value.bits
    return where(bits & exponent == 0, bits & sign, bits).view(value.type)


class Mode:
    """Most programs keep the default, and then `bits` is a constant that LLVM folds away."""

    def __init__(self, bits: Value) -> None:
        self.bits = bits

    @property
    def dx10_clamp(self) -> Value:
        return self.bits.bit(8)

    @property
    def ieee(self) -> Value:
        return self.bits.bit(9)

    @property
    def fp16_overflow_clamps(self) -> Value:
        return self.bits.bit(23)

    def rounds_to_nearest(self, type: Type) -> Value:
        return self.bits.field(0 if type == F32 else 2, 2) == 0

    def keeps_denormal_inputs(self, type: Type) -> Value:
        return self.bits.bit(4 if type == F32 else 6)

    def keeps_denormal_outputs(self, type: Type) -> Value:
        return self.bits.bit(5 if type == F32 else 7)
