"""Bit fields and bit searches, which several families share."""

from collections.abc import Iterable

from engine.emulator.codegen.maths import leading_zeros, trailing_zeros, where
from engine.emulator.codegen.values import U32, Value


def unpack(a: Value, width: int) -> list[Value]:
    """The fields of the low dword, lowest first, extended as the type is signed or not."""
    return [a.field(start, width) for start in range(0, 32, width)]


def pack(parts: Iterable[Value], width: int) -> Value:
    """The low `width` bits of each part, side by side in a dword."""
    dword = U32(0)
    for position, part in enumerate(parts):
        dword |= part.bits.to(U32).field(0, width) << position * width
    return dword


def insert(old: Value, part: Value, width: int, position: Value | int) -> Value:
    """Replace one of the `width`-bit fields of a dword."""
    mask = U32((1 << width) - 1) << position * width
    return old & ~mask | part.bits.to(U32) << position * width & mask


def lowest_one(a: Value) -> Value:
    """These three searches give -1 when they find nothing."""
    return where(a == 0, -1, trailing_zeros(a))


def zeros_before_highest_one(a: Value) -> Value:
    return where(a == 0, -1, leading_zeros(a))


def leading_sign_bits(a: Value) -> Value:
    return zeros_before_highest_one(a ^ a >> a.type.bits - 1)


def extract(a: Value, start: Value, width: Value) -> Value:
    """A bit field, extended as the type is signed or not. `width` is at most the type's."""
    spare = a.type.bits - width
    return where(width == 0, 0, a >> start << spare >> spare)
