"""Measured figures, and the Markdown table that shows them."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

_COLUMN_WIDTHS = {
    "Section": 13,
    "Figure": 62,
    "Measured": 11,
    "Target": 20,
    "Compared with": 22,
    "Times faster": 12,
}


@dataclass(frozen=True)
class Rival:
    """Another tool's figure for like work, in the same unit."""

    name: str
    value: float


@dataclass(frozen=True)
class Figure:
    """More is better if the unit is a rate, and less otherwise."""

    what: str
    value: float
    unit: str
    at_least: float | None = None
    at_most: float | None = None
    rival: Rival | None = None

    def cells(self) -> list[str]:
        return [self.what, self._amount(self.value), self._target(), *self._comparison()]

    def _amount(self, value: float) -> str:
        return f"{_three_digits(value)} {self.unit}"

    def _target(self) -> str:
        if self.at_least is not None:
            target, met = f">= {self._amount(self.at_least)}", self.value >= self.at_least
        elif self.at_most is not None:
            target, met = f"<= {self._amount(self.at_most)}", self.value <= self.at_most
        else:
            return ""
        return target if met else f"{target}, missed"

    def _comparison(self) -> list[str]:
        if self.rival is None:
            return ["", ""]
        ratio = self.value / self.rival.value
        times_faster = ratio if self.unit.endswith("/s") else 1 / ratio
        return [f"{self.rival.name} {self._amount(self.rival.value)}", _three_digits(times_faster)]


def print_table(figures: Iterable[tuple[str, Figure]]) -> None:
    """Each row appears as soon as it has been measured."""
    _print_row(_COLUMN_WIDTHS)
    _print_row("-" * width for width in _COLUMN_WIDTHS.values())
    for section, figure in figures:
        _print_row([section, *figure.cells()])


def _print_row(cells: Iterable[str]) -> None:
    padded = map(str.ljust, cells, _COLUMN_WIDTHS.values())
    print(f"| {' | '.join(padded)} |", flush=True)


def _three_digits(value: float) -> str:
    return np.format_float_positional(float(value), precision=3, fractional=False, trim="-")
