"""What each atomic operation leaves in memory, given the old value and its operands."""

from collections.abc import Callable
from typing import NamedTuple

from engine.emulator.codegen.flow import Variable, when
from engine.emulator.codegen.maths import any_lane, is_nan, join, maximum, minimum, split, where
from engine.emulator.codegen.values import F16, F32, U16, U32, Type, Value
from engine.emulator.handlers.mode import flush_denormals


class Atomic(NamedTuple):
    kind: str  # of the values that `update` takes: u, i or f
    update: Callable[..., Value]
    operands: int = 1


def _float_extreme(old: Value, data: Value, data_wins: Value, tied: Value) -> Value:
    """A NaN loses, and `tied` settles zeros of either sign."""
    return where(old == data, tied.view(old.type), where(data_wins | is_nan(old), data, old))


def _add_flushing(old: Value, data: Value) -> Value:
    """Behind a branch, flushing does not lengthen the chain of lanes that add to one address."""
    total = Variable(old + data)
    is_denormal = [(x.bits << 1) - 1 < (1 << 24) - 1 for x in (old, data, total.get())]
    with when(any_lane(is_denormal[0] | is_denormal[1] | is_denormal[2]), rarely=True):
        total.set(flush_denormals(flush_denormals(old) + flush_denormals(data)))
    return total.get()


def _by_halves(update: Callable[[Value, Value], Value], old: Value, data: Value) -> Value:
    return join(*map(update, split(old), split(data)))


def _swap_if_flagged(old: Value, data: Value) -> Value:
    return where(data.bit(31), data.field(0, 31), old)


def _add_f16(a: Value, b: Value) -> Value:
    return a.view(F16) + b.view(F16)


def _add_bf16(a: Value, b: Value) -> Value:
    total = (a.to(U32) << 16).view(F32) + (b.to(U32) << 16).view(F32)
    rounded = total.bits + 0x7FFF + total.bits.field(16, 1)
    return (where(is_nan(total), total.bits | 1 << 22, rounded) >> 16).to(U16)


ATOMICS = {
    "swap": Atomic("u", lambda old, data: data),
    "add": Atomic("u", lambda old, data: old + data),
    "sub": Atomic("u", lambda old, data: old - data),
    "rsub": Atomic("u", lambda old, data: data - old),
    "smin": Atomic("i", minimum),
    "umin": Atomic("u", minimum),
    "smax": Atomic("i", maximum),
    "umax": Atomic("u", maximum),
    "and": Atomic("u", lambda old, data: old & data),
    "or": Atomic("u", lambda old, data: old | data),
    "xor": Atomic("u", lambda old, data: old ^ data),
    "inc": Atomic("u", lambda old, limit: where(old >= limit, 0, old + 1)),
    "dec": Atomic("u", lambda old, limit: where((old == 0) | (old > limit), limit, old - 1)),
    "cmpswap": Atomic("u", lambda old, new, expected: where(old == expected, new, old), 2),
    "cmpst": Atomic("u", lambda old, expected, new: where(old == expected, new, old), 2),
    "fcmpst": Atomic("f", lambda old, expected, new: where(old == expected, new, old), 2),
    "mskor": Atomic("u", lambda old, mask, bits: old & ~mask | bits, 2),
    "wrap": Atomic("u", lambda old, a, b: where(old >= a, old - a, old + b), 2),
    "swap_flagged": Atomic("u", lambda old, data: _by_halves(_swap_if_flagged, old, data)),
    "fadd": Atomic("f", lambda old, data: old + data),
    "fadd_flushing": Atomic("f", _add_flushing),
    "fmin": Atomic("f", lambda a, b: _float_extreme(a, b, b < a, a.bits | b.bits)),
    "fmax": Atomic("f", lambda a, b: _float_extreme(a, b, b > a, a.bits & b.bits)),
    "pk_add_f16": Atomic("u", lambda old, data: _by_halves(_add_f16, old, data)),
    "pk_add_bf16": Atomic("u", lambda old, data: _by_halves(_add_bf16, old, data)),
}


def updated(operation: str, old: Value, operands: list[Value]) -> Value:
    atomic = ATOMICS[operation]
    type = Type(atomic.kind, old.type.bits)
    return atomic.update(*(value.view(type) for value in [old, *operands])).bits
