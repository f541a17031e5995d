"""The values of inline constants and literals."""

import numpy as np

ZERO_CODE = 128
ONE_CODE = 242
INLINE_INTEGERS = {ZERO_CODE + n: n for n in range(65)} | {192 + n: -n for n in range(1, 17)}
INLINE_FLOATS = dict(
    enumerate((0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0, 0.15915494309189532), start=240)
)
WIDE_TYPES = ("f64", "i64", "b64")


def inline_bits(code: int, value_type: str) -> int:
    """Integers are bit patterns even to float operands; floats take the operand's format."""
    wide = value_type in WIDE_TYPES
    if code in INLINE_INTEGERS:
        return INLINE_INTEGERS[code] % (1 << (64 if wide else 32))
    value = INLINE_FLOATS[code]
    if wide:
        return int(np.float64(value).view(np.uint64))
    if value_type == "f16":
        return int(np.float16(value).view(np.uint16))
    single = int(np.float32(value).view(np.uint32))
    return single >> 16 if value_type == "bf16" else single


def literal_bits(dword: int, value_type: str) -> int:
    if value_type == "f64":
        return dword << 32
    if value_type == "i64" and dword >> 31:
        return dword | 0xFFFFFFFF << 32
    return dword
