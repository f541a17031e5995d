"""Charts as plain data. drawing.py turns them into pictures."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

Size = tuple[int, int]
Legend = Sequence[tuple[str, str]]
"""Pairs of a style of mark and its meaning."""

SMALL, LARGE, WIDE = (380, 250), (580, 340), (1188, 340)


@dataclass(frozen=True)
class Mark:
    x: float
    y: float | None
    """None for a missing point, which is a cross on the x axis and a gap in its line."""
    tooltip: str = ""
    excluded: bool = False


@dataclass(frozen=True)
class Trace:
    style: str
    """As page.css names it."""
    marks: Sequence[Mark]
    joined: bool = True
    dotted: bool = True


@dataclass(frozen=True)
class Axis:
    """Logarithmic, unless its values are close together or not all above zero."""

    name: str
    format: Callable[[float], str] = "{:g}".format
    binary: bool = False
    """Ticks at powers of two."""


@dataclass(frozen=True)
class Lines:
    traces: Sequence[Trace]
    x: Axis
    y: Axis
    size: Size = SMALL


@dataclass(frozen=True)
class Bars:
    """Ratios, which rise or hang from 1. A mark's x is the position of its group."""

    traces: Sequence[Trace]
    groups: Sequence[str]
    y: Axis
    size: Size = WIDE


Chart = Lines | Bars
