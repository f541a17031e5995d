"""Drawing charts with matplotlib, which is imported on first use: that takes half a second."""

import importlib
import io
import logging
import math
import re
import textwrap
import threading
import warnings
import xml.etree.ElementTree as ET
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from orchestrator.report.charts import Axis, Bars, Chart, Legend, Lines, Mark, Trace
from orchestrator.text import one_line

# A file gets these colours. A page gets their names, which page.css adapts to a dark screen.
COLOURS = {
    "card": "#ffffff",
    "text": "#1d2530",
    "faint": "#5f6b7a",
    "rule": "#e3e7ec",
    "red": "#c9252d",
    "line-0": "#1868c9",
    "line-1": "#d96a00",
    "line-2": "#1a9e77",
    "line-3": "#c45ab3",
    "line-4": "#7f6bdb",
    "line-5": "#a58a1e",
    "line-6": "#2fb0cf",
    "line-7": "#8a8f98",
}
_LOOKS: dict[str, dict[str, Any]] = {
    "simulated": {"color": "line-0"},
    "real": {"color": "line-1", "linestyle": "--"},
    "shared": {"color": "text"},
    "mean": {"color": "text", "linewidth": 2.5},
    "cloud": {"color": "line-0", "alpha": 0.75, "linestyle": ""},
    "guide": {"color": "faint", "linewidth": 1},
    "bar": {"marker": "s", "markersize": 9, "linestyle": ""},
    "excluded": {"markerfacecolor": COLOURS["card"], "linestyle": ""},
    "missing": {"color": "red", "marker": "x", "markersize": 7, "mew": 2, "linestyle": ""},
}
_SETTINGS = {
    "font.size": 11,
    "text.parse_math": False,
    "svg.fonttype": "none",
    "pdf.fonttype": 42,  # journals refuse Type 3
    "axes.axisbelow": True,
    "axes.grid": True,
    "axes.titley": 1.0,
    "grid.color": COLOURS["rule"],
    **{f"axes.spines.{side}": False for side in ("left", "right", "top", "bottom")},
    **{f"{axis}tick.major.size": 0 for axis in "xy"},
    **dict.fromkeys(["axes.labelcolor", "xtick.color", "ytick.color"], COLOURS["faint"]),
}
_loading = threading.Lock()
_POINTS_PER_INCH = 72
_LEFT, _BOTTOM, _RIGHT, _TOP = 72, 42, 24, 10
_CHARACTER_WIDTH = 7
_DOT_SIZE = 4.5
_LEAST_TICKS, _MAX_TICKS = 4, 7
_PADDING = 0.025
_LEAST_SPAN = 0.1  # so that noise does not fill the figure of a flat series
_SVG, _XLINK = "{http://www.w3.org/2000/svg}", "{http://www.w3.org/1999/xlink}"
_NAMED_COLOURS = {code: f"var(--{name})" for name, code in COLOURS.items()}


def to_svg(chart: Chart) -> str:
    """An element for a page. Each mark has its tooltip, and its trace's style as a class."""
    with _canvas(chart) as canvas:
        # Printed directly: savefig would lay everything out twice.
        canvas.figure.canvas.print_svg(text := io.StringIO())
    root = ET.fromstring(text.getvalue())
    for element in list(root.iter()):
        element.tag = element.tag.removeprefix(_SVG)
        element.text, element.tail = element.text if element.tag == "text" else None, None
    markers = {f"#{path.get('id')}": path.get("d", "") for path in root.iter("path")}
    for element in list(root.iter()):
        element[:] = [child for child in element if child.tag not in ("metadata", "defs")]
        if labelled := canvas.marks.get(element.attrib.pop("id", "")):
            _label(element, *labelled, markers)
        if style := element.get("style"):
            element.set("style", re.sub("#[0-9a-f]{6}", _colour_name, style))
        if outline := element.get("d"):
            element.set("d", re.sub(r"(?<=\.\d)\d+| (?= )", "", outline))
        element.attrib.pop("clip-path", None)
    x_name = chart.x.name if isinstance(chart, Lines) else "benchmark"
    root.attrib = {"viewBox": root.attrib["viewBox"], "role": "img"}
    root.set("aria-label", one_line(f"{chart.y.name} against {x_name}"))
    return ET.tostring(root, encoding="unicode")


def save(chart: Chart, legend: Legend, path: Path) -> None:
    """In the format that the suffix names."""
    with _canvas(chart) as canvas:
        from matplotlib.lines import Line2D

        look = _LOOKS["bar"] if isinstance(chart, Bars) else {}
        if legend:
            labels = [one_line(meaning) for _, meaning in legend]
            canvas.axes.legend(
                [Line2D([], [], **_look(style) | look) for style, _ in legend],
                labels,
                loc="lower center",
                bbox_to_anchor=(0.5, 1),
                ncols=max(chart.size[0] // (_CHARACTER_WIDTH * max(map(len, labels)) + 50), 1),
                frameon=False,
            )
        canvas.figure.savefig(path, dpi=200, bbox_inches="tight")


def _colour_name(match: re.Match[str]) -> str:
    return _NAMED_COLOURS.get(match[0], match[0])


def _label(group: ET.Element, style: str, marks: Sequence[Mark], markers: dict[str, str]) -> None:
    """Markers become shapes, since the ids that they refer to would clash between figures."""
    shapes = list(group.iter("use")) or list(group.iter("path"))
    group.attrib |= {"class": style, "style": shapes[0].get("style", "")}
    for shape, mark in zip(shapes, marks, strict=False):
        x, y = (f"{float(shape.get(name, 0)):.1f}" for name in "xy")
        if shape.tag != "use":
            del shape.attrib["style"]
        elif mark.y is None:
            outline = markers[shape.attrib[f"{_XLINK}href"]]
            shape.tag, shape.attrib = "path", {"d": outline, "transform": f"translate({x} {y})"}
        else:
            shape.tag, shape.attrib = "circle", {"cx": x, "cy": y, "r": str(_DOT_SIZE / 2)}
        shape.set(
            "class", "mark missing" if mark.y is None else "mark" + " excluded" * mark.excluded
        )
        ET.SubElement(shape, "title").text = mark.tooltip


def _look(style: str) -> dict[str, Any]:
    look: dict[str, Any] = {"marker": "o", "markersize": _DOT_SIZE, "clip_on": False}
    for word in style.split():
        look |= _LOOKS.get(word, {"color": word})
    return look | {"color": COLOURS[look["color"]]}


def load_matplotlib() -> None:
    """Any thread may do this ahead of time."""
    logging.getLogger("matplotlib").setLevel(logging.ERROR)  # it announces making its font cache
    with _loading:
        for name in ("figure", "backends.backend_svg"):
            importlib.import_module(f"matplotlib.{name}")


@contextmanager
def _canvas(chart: Chart) -> Iterator["_Canvas"]:
    """Whatever the user's matplotlibrc says."""
    load_matplotlib()
    import matplotlib

    defaults: Any = dict(matplotlib.rcParamsDefault) | _SETTINGS
    del defaults["backend"]  # setting it would import pyplot, and look for a screen
    with matplotlib.rc_context(defaults), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield _Canvas(chart)


class _Canvas:
    def __init__(self, chart: Chart) -> None:
        from matplotlib.backends.backend_svg import FigureCanvasSVG
        from matplotlib.figure import Figure

        width, height = chart.size
        self.figure: Any = Figure((width / _POINTS_PER_INCH, height / _POINTS_PER_INCH))
        FigureCanvasSVG(self.figure)
        inner = (1 - (_LEFT + _RIGHT) / width, 1 - (_BOTTOM + _TOP) / height)
        self.axes: Any = self.figure.add_axes((_LEFT / width, _BOTTOM / height, *inner))
        self.marks: dict[str, tuple[str, Sequence[Mark]]] = {}
        marks = [mark for trace in chart.traces for mark in trace.marks]
        heights = [mark.y for mark in marks if mark.y is not None]
        if isinstance(chart, Bars):
            self._fit("y", chart.y, [*heights, 1])
            self._draw_bars(chart)
        else:
            places = [mark.x for mark in marks]
            label_width = _CHARACTER_WIDTH * (len(chart.x.format(float(f"{max(places):.2g}"))) + 2)
            room = (width - _LEFT - _RIGHT) // label_width + 1
            self._fit("x", chart.x, places, min(max(room, _LEAST_TICKS), _MAX_TICKS))
            self._fit("y", chart.y, heights or [1])
            for trace in chart.traces:
                self._draw_line(trace)

    def _fit(self, which: str, axis: Axis, values: Sequence[float], most: int = _MAX_TICKS) -> None:
        """The axis runs from a tick below the values to a tick above them."""
        from matplotlib import ticker

        low, high = min(values), max(values)
        settings: dict[str, Any] = {f"{which}margin": _PADDING}
        locator: ticker.Locator
        if low > 0 and high / low >= (2 if axis.binary else 5):
            base = 2 if axis.binary else 10
            steps = (1,) if axis.binary or high / low > 2 ** (most - 1) else (1, 2, 5)
            locator = ticker.LogLocator(base, steps, numticks=100)
            settings[f"{which}scale"] = "log"
            candidates = locator.tick_values(low / base, high * base)
        else:
            room = max(_LEAST_SPAN * (abs(high) or 1) - (high - low), 0) / 2
            low, high = low - room, high + room
            locator = ticker.MaxNLocator(most - 2, steps=[1, 2, 5, 10])
            candidates = locator.tick_values(low, high)
        ticks = _enclosing(list(candidates), low, high, most)
        self.axes.set(**settings)
        drawn = getattr(self.axes, f"{which}axis")
        drawn.set_minor_locator(ticker.NullLocator())
        drawn.set_ticks(ticks, [axis.format(round(float(tick), 12) + 0.0) for tick in ticks])
        drawn.set_label_text(one_line(axis.name))
        self.axes.update_datalim([(ticks[0],) * 2, (ticks[-1],) * 2], which == "x", which == "y")

    def _register(self, style: str, marks: Sequence[Mark]) -> str:
        self.marks[name := f"marks-{len(self.marks)}"] = style, marks
        return name

    def _draw_line(self, trace: Trace) -> None:
        def plot(marks: Sequence[Mark], **look: Any) -> None:
            heights = [math.nan if mark.y is None else mark.y for mark in marks]
            self.axes.plot([mark.x for mark in marks], heights, **look)

        if trace.joined:
            plot(trace.marks, **_look(trace.style) | {"marker": ""})
        present = [mark for mark in trace.marks if trace.dotted and mark.y is not None]
        for is_excluded in (False, True):
            if marks := [mark for mark in present if mark.excluded == is_excluded]:
                look = _look(trace.style + " excluded" * is_excluded) | {"linestyle": ""}
                plot(marks, gid=self._register(trace.style, marks), **look)
        self._draw_missing(trace, [mark.x for mark in trace.marks])

    def _draw_missing(self, trace: Trace, places: Sequence[float]) -> None:
        missing = [(x, mark) for x, mark in zip(places, trace.marks, strict=True) if mark.y is None]
        if missing:
            self.axes.plot(
                [x for x, _ in missing],
                [0] * len(missing),
                transform=self.axes.get_xaxis_transform(),
                gid=self._register(trace.style, [mark for _, mark in missing]),
                **_look("missing"),
            )

    def _draw_bars(self, chart: Bars) -> None:
        width = 0.8 / len(chart.traces)
        for number, trace in enumerate(chart.traces):
            places = [mark.x - 0.4 + (number + 0.5) * width for mark in trace.marks]
            look = {"color": _look(trace.style)["color"], "clip_on": False, "linewidth": 0.8}
            for x, mark in zip(places, trace.marks, strict=True):
                if mark.y is not None:
                    [bar] = self.axes.bar(x, mark.y - 1, 0.85 * width, 1, **look)
                    bar.set(gid=self._register(trace.style, [mark]), edgecolor=look["color"])
                    bar.sticky_edges.y.clear()
            self._draw_missing(trace, places)
        self.axes.axhline(1, **_look("guide") | {"marker": ""})
        letters = max((chart.size[0] - _LEFT) // len(chart.groups) // _CHARACTER_WIDTH, 4)
        labels = [_wrapped(group, letters) for group in chart.groups]
        self.axes.set_xticks(range(len(labels)), labels)
        self.axes.set_xlim(-0.5, len(labels) - 0.5)
        self.axes.xaxis.grid(False)


def _enclosing(ticks: list[float], low: float, high: float, most: int) -> list[float]:
    """Few enough to be read, from the last that is not above `low` to the first beyond `high`."""
    slack = 1e-9 * min(abs(low), abs(high))
    first = max((n for n, tick in enumerate(ticks) if tick <= low + slack), default=0)
    last = next((n for n, tick in enumerate(ticks) if tick >= high - slack), len(ticks) - 1)
    stride = math.ceil((last - first) / (most - 1))
    if stride <= 1 or ticks[first] <= 0 or not math.isclose(ticks[1] ** 2, ticks[0] * ticks[2]):
        return ticks[first : last + 1]
    ratio = ticks[first + stride] / ticks[first]
    return [ticks[first] * ratio**n for n in range(math.ceil((last - first) / stride) + 1)]


def _wrapped(name: str, letters: int) -> str:
    """On two lines at most, broken at an underscore if need be."""
    words = one_line(name).replace("_", "_ ")
    lines = textwrap.wrap(words, letters, max_lines=2, placeholder="…")
    return "\n".join(lines).replace("_ ", "_")
