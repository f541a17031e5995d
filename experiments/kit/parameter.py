"""A benchmark's parameters: their defaults, their limits and the ways to spell their values."""

import builtins
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

from engine.support.spelling import parse_quantity, suggestion

Value = int | float | str | bool

_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


class Point(SimpleNamespace):
    """One value for each parameter, as attributes, and the GpuConfig as `gpu`."""


@dataclass(frozen=True)
class Parameter:
    """One setting of a benchmark. It has the type of its default.

    `derive` gives a default that depends on the parameters declared before this one.
    """

    default: Value
    meaning: str = ""
    low: float | None = None
    high: float | None = None
    choices: Sequence[Value] = ()
    derive: Callable[[Point], Value] | None = None

    def __post_init__(self) -> None:
        if self.type not in (int, float, str, bool):
            raise TypeError(f"a default must be an int, float, str or bool, not {self.default!r}")

    @property
    def type(self) -> builtins.type:
        return type(self.default)

    def parse(self, value: object) -> Any:
        """Convert a value such as 4096, "4KiB" or 1e6; raise ValueError if it is not allowed."""
        parsed = self._convert(str(value).strip())
        if self.choices and parsed not in self.choices:
            names = [str(choice) for choice in self.choices]
            raise ValueError(f"'{value}' is not a choice; {suggestion(value, names)}")
        if self.low is not None and parsed < self.low:
            raise ValueError(f"{value} is below the minimum of {self.low}")
        if self.high is not None and parsed > self.high:
            raise ValueError(f"{value} is above the maximum of {self.high}")
        return parsed

    def _convert(self, text: str) -> Any:
        if self.type is str:
            spellings = {str(choice).lower(): choice for choice in self.choices}
            return text if text in self.choices else spellings.get(text.lower(), text)
        if self.type is bool:
            if text.lower() not in _TRUTH:
                raise ValueError(f"'{text}' is neither true nor false")
            return _TRUTH[text.lower()]
        number = parse_quantity(text)
        if self.type is int and number != int(number):
            raise ValueError(f"{text} is not a whole number")
        return self.type(number)
