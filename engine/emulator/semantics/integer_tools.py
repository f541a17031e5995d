"""Bit fields and bit searches, which several families share."""

from collections.abc import Iterable

from engine.emulator.codegen.maths import join, leading_zeros, split, trailing_zeros, where
from engine.emulator.codegen.values import U32, Value, intrinsic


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


def wide_sum(a: Value, b: Value) -> Value:
    """These three work on the halves of 64-bit values, as they lie in registers. Interleaving the
    halves would take longer than the arithmetic."""
    (a_low, a_high), (b_low, b_high) = split(a), split(b)
    low = a_low + b_low
    return join(low, a_high + b_high + (low < b_low).to(U32))


def wide_left_shift(a: Value, count: Value) -> Value:
    low, high = split(a)
    is_far, moved = count.bit(5), low << count
    return join(where(is_far, 0, moved), where(is_far, moved, intrinsic("fshl", high, low, count)))


def wide_right_shift(a: Value, count: Value) -> Value:
    low, high = split(a)
    top = high.signed if a.type.is_signed else high
    is_far, moved, fill = count.bit(5), (top >> count).bits, (top >> 31 >> 1).bits
    return join(
        where(is_far, moved, intrinsic("fshr", high, low, count)), where(is_far, fill, moved)
    )
