"""Finds the series in a benchmark's rows, whatever its parameters are."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

from orchestrator.point import DESIGN, GPU_PREFIX
from orchestrator.results.table import Row

MAX_LINES = 8

Item = TypeVar("Item")


@dataclass(frozen=True)
class Layout:
    """Which parameter runs along a figure, which gives its lines, and which tell figures apart."""

    x: str
    line: str | None
    figure: list[str]


@dataclass(frozen=True)
class Series:
    """What one figure shows."""

    layout: Layout
    rows: list[Row]


def find_series(rows: Sequence[Row], parameters: Sequence[str]) -> list[Series]:
    """Empty if no parameter that varies is a number."""
    layout = _choose_layout(rows, parameters)
    if layout is None:
        return []
    found = [Series(layout, group) for group in group_by(rows, layout.figure)]
    # Points that stand alone along this parameter may form series along another.
    alone = [series.rows[0] for series in found if len(series.rows) == 1]
    if 1 < len(alone) < len(rows) and (others := find_series(alone, parameters)):
        return [series for series in found if len(series.rows) > 1] + others
    return found


def _choose_layout(rows: Sequence[Row], parameters: Sequence[str]) -> Layout | None:
    values = {name: {row[name] for row in rows} for name in parameters}
    numeric = [name for name in parameters if set(map(type, values[name])) <= {int, float}]
    # A derived parameter is declared after those that it follows from.
    free = _independent(rows, numeric)
    if not free:
        return None

    def fitness_as_x(name: str) -> tuple[bool, int, float]:
        suits_lines = name.startswith(GPU_PREFIX) and len(values[name]) <= MAX_LINES
        return not suits_lines, len(values[name]), max(values[name])

    x = max(free, key=fitness_as_x)
    others = sorted((name for name in parameters if name != x), key=lambda name: len(values[name]))
    independent = _independent(rows, [x, *others])[1:]

    # Measured times double the lines of a figure, unless all its lines share them.
    is_measured = any(row["real_ms"] is not None for row in rows)
    few = [name for name in independent if len(values[name]) <= MAX_LINES]
    gpu_axes = [name for name in few if name.startswith(GPU_PREFIX) or name == DESIGN]
    lines = gpu_axes or ([] if is_measured else few)
    line = lines[-1] if lines else None
    return Layout(x, line, [name for name in parameters if name in independent and name != line])


def _independent(rows: Sequence[Row], names: Sequence[str]) -> list[str]:
    """Leaves out each parameter that is constant, or follows from the ones before it."""
    chosen = []
    keys: list[tuple] = [()] * len(rows)
    distinct = 1
    for name in names:
        if distinct == len(rows):
            break
        longer = [(*key, row[name]) for key, row in zip(keys, rows, strict=True)]
        if (count := len(set(longer))) > distinct:
            chosen.append(name)
            keys, distinct = longer, count
    return chosen


def group_by(rows: Sequence[Row], names: Sequence[str]) -> list[list[Row]]:
    """Rows that agree on `names`, in the order of their values. An invalid point may lack one."""
    groups = defaultdict(list)
    for row in rows:
        groups[tuple((row[name] is None, row[name]) for name in names)].append(row)
    return [groups[key] for key in sorted(groups)]


def spread_evenly(items: Sequence[Item], limit: int) -> list[Item]:
    """At most `limit` of the items, evenly spaced from the first to the last."""
    if len(items) <= limit:
        return list(items)
    if limit == 1:
        return [items[len(items) // 2]]
    return [items[round(step * (len(items) - 1) / (limit - 1))] for step in range(limit)]
