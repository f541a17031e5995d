"""Functions of typed values."""

import math
from collections.abc import Callable, Iterable, Sequence

from engine.emulator.codegen.values import (
    BOOL,
    F16,
    F32,
    U32,
    U64,
    Operand,
    Type,
    Value,
    emit,
    intrinsic,
    unify,
)


def where(condition: Value, if_true: Operand, if_false: Operand) -> Value:
    first, second = unify(if_true, if_false)
    lanes = max(condition.lanes, first.lanes)
    choices = f"{first.splat(lanes)}, {second.splat(lanes)}"
    return emit(first.type, lanes, f"select {condition}, {choices}")


def minimum(a: Value, b: Operand) -> Value:
    """For floats, `b` if either is NaN."""
    if a.type.is_float:
        return where(a < b, a, b)
    return intrinsic("smin" if a.type.is_signed else "umin", a, b)


def maximum(a: Value, b: Operand) -> Value:
    """For floats, `b` if either is NaN."""
    if a.type.is_float:
        return where(a > b, a, b)
    return intrinsic("smax" if a.type.is_signed else "umax", a, b)


def fma(a: Operand, b: Operand, c: Operand) -> Value:
    return intrinsic("fma", a, b, c)


def is_nan(a: Value) -> Value:
    return a != a


def is_infinite(a: Value) -> Value:
    return abs(a) == math.inf


def is_finite(a: Value) -> Value:
    return abs(a) < math.inf


def saturate(a: Value, type: Type) -> Value:
    """The nearest value of a narrower integer type."""
    limit = 1 << type.bits - type.is_signed
    return minimum(maximum(a, -limit if type.is_signed else 0), limit - 1).to(type)


def saturate_to(a: Value, type: Type) -> Value:
    """Truncate a float to an integer, saturating; NaN gives 0.

    LLVM has an intrinsic for this, but lowers it one lane at a time.
    """
    a = a.to(F32) if a.type == F16 else a
    limit = 1 << type.bits - type.is_signed
    in_range = maximum(a, -limit if type.is_signed else 0).to(type)
    return where(is_nan(a), 0, where(a >= limit, limit - 1, in_range))


def count_ones(a: Value) -> Value:
    return intrinsic("ctpop", a)


def leading_zeros(a: Value) -> Value:
    return intrinsic("ctlz", a, flags=[BOOL(0)])


def trailing_zeros(a: Value) -> Value:
    return intrinsic("cttz", a, flags=[BOOL(0)])


def lane_ids(lanes: int) -> Value:
    return U32.vector(range(lanes))


def to_mask(conditions: Value) -> Value:
    """A vector of conditions as the bits of a u64."""
    return conditions.view(Type("u", conditions.lanes)).to(U64)


def any_lane(conditions: Value) -> Value:
    """A scalar counts as one lane."""
    return to_mask(conditions) != 0 if conditions.lanes else conditions


def folded(combine: Callable[[Value, Value], Value], vector: Value) -> Value:
    """Combines its parts down to eight lanes, which spares the work of a long mask."""
    while vector.lanes > 8:
        half = vector.lanes // 2
        vector = combine(vector.shuffle(range(half)), vector.shuffle(range(half, 2 * half)))
    return vector


def all_equal(a: Value, b: Value) -> Value:
    return ~any_lane(folded(Value.__or__, a ^ b) != 0)


def vector_of(scalars: Iterable[Value], lanes: int) -> Value:
    name = "poison"
    for lane, scalar in enumerate(scalars):
        vector = Value(scalar.type, name, lanes)
        name = emit(scalar.type, lanes, f"insertelement {vector}, {scalar}, i32 {lane}").name
    return Value(vector.type, name, lanes)


def to_conditions(mask: Value, lanes: int) -> Value:
    """The low bits of an integer as a vector of conditions."""
    return mask.to(Type("u", lanes)).view(BOOL)


def concatenate(vectors: Sequence[Value]) -> Value:
    """Vectors of one length, end to end."""
    if len(vectors) == 1:
        return vectors[0]
    count = 1 << (len(vectors) - 1).bit_length()
    padded = [*vectors, *[vectors[0]] * (count - len(vectors))]
    first, second = concatenate(padded[: count // 2]), concatenate(padded[count // 2 :])
    return first.shuffle(range(len(vectors) * vectors[0].lanes), second)


def interleave(vectors: Sequence[Value]) -> Value:
    """Lane 0 of each vector, then lane 1 of each, and so on."""
    lanes, count = vectors[0].lanes, len(vectors)
    order = (n % count * lanes + n // count for n in range(lanes * count))
    return concatenate(vectors).shuffle(order)


def deinterleave(vector: Value, count: int) -> list[Value]:
    return [vector.shuffle(range(first, vector.lanes, count)) for first in range(count)]


def join(low: Value, high: Value) -> Value:
    """Two halves as an unsigned integer of twice the width."""
    low, high = low.bits, high.bits
    wide = Type("u", 2 * low.type.bits)
    whole = low.origin("low half")
    if whole is not None and whole is high.origin("high half"):
        return whole
    if low.lanes and low.type == U32:
        whole = interleave([low, high]).view(wide)
    else:
        whole = low.to(wide) | high.to(wide) << low.type.bits
    return whole.made_by("join", unify(low, high))


def split(value: Value) -> list[Value]:
    """The low and high halves of a value's bits."""
    value, half = value.bits, Type("u", value.type.bits // 2)
    if (halves := value.origin("join")) is not None:
        return list(halves)
    if (scalar := value.origin("splat")) is not None:
        low, high = (part.splat(value.lanes) for part in split(scalar))
    elif value.lanes and half == U32:
        low, high = deinterleave(value.view(U32), 2)
    else:
        low, high = value.to(half), (value >> half.bits).to(half)
    return [low.made_by("low half", value), high.made_by("high half", value)]
