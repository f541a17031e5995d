"""What each atomic operation leaves in memory, given the old value and its operands."""

import operator
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from engine.emulator.codegen.floats import from_bfloat, is_signalling, quieted, to_bfloat
from engine.emulator.codegen.flow import Variable, when
from engine.emulator.codegen.maths import any_lane, is_nan, join, maximum, minimum, split, where
from engine.emulator.codegen.values import F16, Type, Value
from engine.emulator.handlers.mode import Denormals, flush_denormals


class Atomic(NamedTuple):
    """The `update` of a float atomic takes the Denormals first."""

    kind: str  # of the values that `update` takes: u, i, f, or h for a pair of 16-bit floats
    update: Callable[..., Value]
    operands: int = 1

    @property
    def is_float(self) -> bool:
        return self.kind in "fh"


def _source(kept: Denormals, a: Value) -> Value:
    return a if Denormals.INPUTS in kept else flush_denormals(a)


def _add(kept: Denormals, old: Value, data: Value) -> Value:
    if kept == Denormals.KEPT:
        return old + data
    # Behind a branch, flushing does not lengthen the chain of lanes that add to one address.
    total, limit = Variable(old + data), (2 << old.type.mantissa_bits) - 1
    is_denormal = [(x.bits << 1) - 1 < limit for x in (old, data, total.get())]
    with when(any_lane(is_denormal[0] | is_denormal[1] | is_denormal[2]), rarely=True):
        flushed = _source(kept, old) + _source(kept, data)
        total.set(flushed if Denormals.OUTPUTS in kept else flush_denormals(flushed))
    return total.get()


def _extreme(
    is_better: Callable[[Value, Value], Value], kept: Denormals, old: Value, data: Value
) -> Value:
    """A signalling NaN wins and a quiet one loses. -0 is below +0."""
    a, b = _source(kept, data), _source(kept, old)
    data_wins = where(a == b, is_better(a.signed, b.signed), is_better(a, b) | is_nan(b))
    chosen = where(data_wins, data, old)
    for source in (data, old):
        chosen = where(is_signalling(source), quieted(source), chosen)
    return chosen


def _store_if_equal(kept: Denormals, old: Value, expected: Value, new: Value) -> Value:
    return where(_source(kept, old) == _source(kept, expected), _source(kept, new), old)


def _by_halves(update: Callable[[Value, Value], Value], old: Value, data: Value) -> Value:
    return join(*map(update, split(old), split(data)))


def _swap_if_flagged(old: Value, data: Value) -> Value:
    return where(data.bit(31), data.field(0, 31), old)


def _add_f16(kept: Denormals, old: Value, data: Value) -> Value:
    return _by_halves(lambda a, b: _add(kept, a.view(F16), b.view(F16)), old, data)


def _add_bf16(kept: Denormals, old: Value, data: Value) -> Value:
    return _by_halves(lambda a, b: to_bfloat(_add(kept, *map(from_bfloat, (a, b)))), old, data)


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
    "fcmpst": Atomic("f", _store_if_equal, 2),
    "mskor": Atomic("u", lambda old, mask, bits: old & ~mask | bits, 2),
    "wrap": Atomic("u", lambda old, a, b: where(old >= a, old - a, old + b), 2),
    "swap_flagged": Atomic("u", lambda old, data: _by_halves(_swap_if_flagged, old, data)),
    "fadd": Atomic("f", _add),
    "fmin": Atomic("f", partial(_extreme, operator.lt)),
    "fmax": Atomic("f", partial(_extreme, operator.gt)),
    "pk_add_f16": Atomic("h", _add_f16),
    "pk_add_bf16": Atomic("h", _add_bf16),
}


def updated(operation: str, kept: Denormals, old: Value, operands: list[Value]) -> Value:
    atomic = ATOMICS[operation]
    type = Type(atomic.kind.replace("h", "u"), old.type.bits)
    update = partial(atomic.update, kept) if atomic.is_float else atomic.update
    return update(*(value.view(type) for value in [old, *operands])).bits
