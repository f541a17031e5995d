"""Finds the lanes in which the bits of a NaN could show.

Which NaN an operation gives is LLVM's choice: it swaps operands and folds signs and constants, and
does so otherwise in a stretch than in a handler. So a stretch leaves those lanes to the handlers.
"""

import math
import re
from collections.abc import Iterable

from engine.emulator.codegen.flow import Variable
from engine.emulator.codegen.function import current
from engine.emulator.codegen.maths import any_lane, is_nan, to_mask, where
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


def exposure(
    lines: list[str], needed: Iterable[Value], shown: Iterable[Value]
) -> tuple[dict[int, Value], set[str]]:
    """What in the code for the `needed` values passes its bits on other than to arithmetic, or to
    a value that is `shown`: the results of arithmetic, by line, and the names of all."""
    used, exposed = ({value.name for value in values} for values in (needed, shown))
    found = {}
    for number in reversed(range(len(lines))):
        line = lines[number]
        names = _NAME.findall(line)
        if line.startswith("%") and names[0] not in used:
            continue
        used.update(names)
        if _ARITHMETIC.match(line):
            if names[0] in exposed:
                lanes, type = _FLOAT_TYPE.findall(line.rpartition(" to ")[2])[0]
                found[number] = Value(_TYPES[type], names[0], int(lanes or 0))
        elif not _BLIND.match(line):
            exposed.update(names)
    return found, exposed


class NanWatch:
    """Tests values, all of which will be written after this is made."""

    def __init__(self) -> None:
        self._function = current()
        self._start = len(self._function.lines)
        self._flags: dict[str, Variable] = {}
        self._clearing: list[str] = []

    def test(self, value: Value) -> None:
        if value.llvm_type not in self._flags:
            with self._function.diverted(self._clearing):
                self._flags[value.llvm_type] = Variable(value.type.signed(0).splat(value.lanes))
        flag = self._flags[value.llvm_type]
        flag.set(flag.get() | _negative_if_nan(value))

    def test_where_made(self, first_line: int, by_line: dict[int, Value]) -> None:
        """The lines are counted from `first_line`."""
        for number in sorted(by_line, reverse=True):
            with self._function.inserting(first_line + number + 1):
                self.test(by_line[number])

    def has_met_one(self, active: Value, lanes: int) -> Value:
        """`active` is the mask of the `lanes` lanes that count."""
        self._function.lines[self._start : self._start] = self._clearing
        met = U64(0)
        for flag in self._flags.values():
            flags = flag.get()
            is_set = flags < 0
            met |= to_mask(is_set) & active if flags.lanes == lanes else any_lane(is_set).to(U64)
        return met != 0


def _negative_if_nan(value: Value) -> Value:
    if value.type == F16:  # few hosts can compare halves
        return F16(math.inf).signed - (value.signed & 0x7FFF)
    return where(is_nan(value), value.type.signed(-1), 0)
