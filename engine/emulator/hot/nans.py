"""Finds the lanes in which the bits of a NaN could show.

Which NaN an operation gives is LLVM's choice: it swaps operands and folds signs and constants, and
does so otherwise in a stretch than in a handler. So a stretch leaves those lanes to the handlers.
"""

import math
import re
from collections.abc import Iterable

from engine.emulator.codegen.flow import Variable
from engine.emulator.codegen.function import current
from engine.emulator.codegen.maths import is_nan, to_mask, where
from engine.emulator.codegen.values import F16, F32, F64, U64, Value

# Each gives a NaN for any NaN operand.
_ARITHMETIC = re.compile(
    r"%\w+ = (f(add|sub|mul|div|pext|ptrunc) "
    r"|call .*@llvm\.(fma|sqrt|floor|ceil|trunc|roundeven)\()"
)
_BLIND = re.compile(r"%\w+ = (fcmp|fpto[su]i) ")
_FLOAT_TYPE = re.compile(r"(?:<(\d+) x )?(half|float|double)")
_NAME = re.compile(r"%\w+")
_TYPES = {type.llvm(): type for type in (F16, F32, F64)}


def has_float_arithmetic(lines: Iterable[str]) -> bool:
    return any(map(_ARITHMETIC.match, lines))


def _exposed_results(lines: list[str], results: Iterable[Value]) -> dict[int, Value]:
    """By line: what arithmetic gives, where it reaches a result other than through arithmetic."""
    needed = {result.name for result in results}
    exposed, found = set(needed), {}
    for number in reversed(range(len(lines))):
        line = lines[number]
        names = _NAME.findall(line)
        if line.startswith("%") and names[0] not in needed:
            continue
        needed.update(names)
        if _ARITHMETIC.match(line):
            if names[0] in exposed:
                lanes, type = _FLOAT_TYPE.findall(line.rpartition(" to ")[2])[0]
                found[number] = Value(_TYPES[type], names[0], int(lanes or 0))
        elif not _BLIND.match(line):
            exposed.update(names)
    return found


def _negative_if_nan(value: Value) -> Value:
    if value.type == F16:  # few hosts can compare halves
        return F16(math.inf).signed - (value.signed & 0x7FFF)
    return where(is_nan(value), value.type.signed(-1), 0)


def watch_for_nans(
    first_line: int, results: Iterable[Value], active: Value, lanes: int
) -> Value | None:
    """Add tests to the code written since that line. Gives whether one of them has met a NaN, or
    None if none is needed. `active` is the mask of the `lanes` lanes that count."""
    function = current()
    body = function.lines[first_line:]
    exposed = _exposed_results(body, results)
    if not exposed:
        return None
    del function.lines[first_line:]
    zeros = {x.llvm_type: x.type.signed(0).splat(x.lanes) for x in exposed.values()}
    flags = {type: Variable(zero) for type, zero in zeros.items()}
    for number, line in enumerate(body):
        function.add(line)
        if (value := exposed.get(number)) is not None:
            flag = flags[value.llvm_type]
            flag.set(flag.get() | _negative_if_nan(value))
    met = U64(0)
    for flag in flags.values():
        is_set = flag.get() < 0
        mask = to_mask(is_set) if is_set.lanes else is_set.to(U64)
        met |= mask & active if is_set.lanes == lanes else mask
    return met != 0
