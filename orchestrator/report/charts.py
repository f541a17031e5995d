"""Log-log charts as inline SVG. leather lays them out, and page.css colours them."""

import itertools
import math
import xml.etree.ElementTree as ET
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import leather

Formatter = Callable[[float], str]

SMALL = (380, 250)
LARGE = (540, 340)

_MAX_TICKS = 6
_PADDING = 0.04
_LEAST_RATIO = 1.5
_DOT_RADIUS = 2.6
_CROSS = "m-3.5,-3.5 l7,7 m0,-7 l-7,7"
_DECIMAL_LADDERS = [
    (1,),
    (1, 2, 5),
    (1, 1.5, 2, 3, 5, 7),
    (1, 1.1, 1.2, 1.5, 2, 2.5, *range(3, 10)),
]

# leather reserves room for labels by these sizes, which follow the font in page.css.
leather.theme.margin = 0.02
leather.theme.tick_font_char_height = leather.theme.axis_title_font_char_height = 9
leather.theme.tick_font_char_width = 7
leather.theme.axis_title_gap = 12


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
    marks: Sequence[Mark]
    joined: bool = True
    dotted: bool = True


@dataclass(frozen=True)
class Axis:
    name: str
    format: Formatter
    binary: bool = False
    """Ticks at powers of two."""


def draw(traces: Sequence[Trace], x: Axis, y: Axis, size: tuple[int, int] = SMALL) -> str:
    marks = [mark for trace in traces for mark in trace.marks]
    xs = [mark.x for mark in marks]
    ys = [mark.y for mark in marks if mark.y is not None] or [1.0]
    chart = leather.Chart()
    chart.set_x_scale(_scale(xs, x))
    chart.set_y_scale(_scale(ys, y))
    chart.add_x_axis(name=x.name, tick_formatter=lambda value, *_: x.format(float(value)))
    chart.add_y_axis(name=y.name, tick_formatter=lambda value, *_: y.format(float(value)))
    chart.add_series(leather.Series([(xs[0], ys[0])]), _Traces(traces))
    width, height = size
    root = ET.Element("svg", viewBox=f"0 0 {width} {height}", role="img")
    root.set("aria-label", f"{y.name} against {x.name}")
    root.append(chart.to_svg_group(width, height))
    return ET.tostring(root, encoding="unicode")


def _scale(values: Sequence[float], axis: Axis) -> leather.Scale:
    low, high = min(values), max(values)
    return _LogScale(low, high, axis.binary) if low > 0 else leather.Linear(low, max(high, low + 1))


class _LogScale(leather.Scale):
    def __init__(self, low: float, high: float, binary: bool) -> None:
        span = math.log(high / low)
        # A flat series gets room, so that noise does not fill the figure.
        margin = max(math.log(_LEAST_RATIO) - span, 0) / 2 + _PADDING * span
        self.low, self.high = low / math.exp(margin), high * math.exp(margin)
        self.binary = binary

    def contains(self, value: float) -> bool:
        return self.low <= value <= self.high

    def project(self, value: float, start: float, end: float) -> float:
        share = math.log(value / self.low) / math.log(self.high / self.low)
        return round(start + share * (end - start), 1)

    def ticks(self) -> list[float]:
        """The roundest values of which enough are in range."""
        base = 2 if self.binary else 10
        ladders = [(1,)] if self.binary else _DECIMAL_LADDERS
        first, last = (math.floor(math.log(end, base)) for end in (self.low, self.high))
        for ladder in ladders:
            rungs = itertools.product(range(first, last + 1), ladder)
            ticks = [step * base**power for power, step in rungs]
            ticks = [tick for tick in ticks if self.contains(tick)]
            if len(ticks) >= 3:
                break
        return ticks[:: math.ceil(len(ticks) / _MAX_TICKS)] if ticks else [round(self.high)]


class _Traces(leather.Shape):
    """Lines whose marks have tooltips and show missing and excluded points."""

    def __init__(self, traces: Sequence[Trace]) -> None:
        self.traces = traces

    def validate_series(self, series: leather.Series) -> None:
        """The traces hold the data."""

    def to_svg(
        self, width: float, height: float, x_scale: Any, y_scale: Any, *_: Any
    ) -> ET.Element:
        root = ET.Element("g")
        for trace in self.traces:
            group = ET.SubElement(root, "g", {"class": trace.style})
            if trace.joined and any(mark.y is not None for mark in trace.marks):
                series = leather.Series([(mark.x, mark.y) for mark in trace.marks])
                line = leather.Line("currentColor")
                group.append(line.to_svg(width, height, x_scale, y_scale, series, None))
            for mark in trace.marks if trace.dotted else ():
                left = x_scale.project(mark.x, 0, width)
                top = height if mark.y is None else y_scale.project(mark.y, height, 0)
                group.append(_draw_mark(mark, f"{left:.1f}", f"{top:.1f}"))
        return root


def _draw_mark(mark: Mark, left: str, top: str) -> ET.Element:
    if mark.y is None:
        shape = ET.Element("path", {"class": "mark missing"}, d=f"M{left},{top} {_CROSS}")
    else:
        style = "mark excluded" if mark.excluded else "mark"
        shape = ET.Element("circle", {"class": style}, cx=left, cy=top, r=str(_DOT_RADIUS))
    ET.SubElement(shape, "title").text = mark.tooltip
    return shape
