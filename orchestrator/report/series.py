"""Finds the series in a benchmark's rows, whatever its parameters are."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

from orchestrator.point import GPU_PREFIX
from orchestrator.table import Row

MAX_LINES = 8

Item = TypeVar("Item")


@dataclass(frozen=True)
class Layout:
    """Which parameter runs along a figure, which gives its lines, and which tell figures apart."""

    x: str
    line: str | None
    figure: list[str]


def choose_layout(rows: Sequence[Row], candidates: Sequence[str]) -> Layout | None:
    """None if no parameter is a number."""
    values = {name: {row[name] for row in rows} for name in candidates}
    numeric = [name for name in candidates if all(type(v) in (int, float) for v in values[name])]
    if not numeric:
        return None

    def fitness_as_x(name: str) -> tuple[bool, int, float]:
        is_long_gpu_axis = len(values[name]) > MAX_LINES
        return (
            not name.startswith(GPU_PREFIX) or is_long_gpu_axis,
            len(values[name]),
            max(values[name]),
        )

    x = max(numeric, key=fitness_as_x)
    others = sorted((name for name in candidates if name != x), key=lambda name: len(values[name]))
    independent = _independent(rows, x, others)

    # Measured times double the lines of a figure, unless all its lines share them.
    is_measured = any(row["real_ms"] is not None for row in rows)
    few = [name for name in independent if len(values[name]) <= MAX_LINES]
    gpu_axes = [name for name in few if name.startswith(GPU_PREFIX)]
    lines = gpu_axes or ([] if is_measured else few)
    line = lines[-1] if lines else None
    return Layout(x, line, [name for name in candidates if name in independent and name != line])


def _independent(rows: Sequence[Row], x: str, others: Sequence[str]) -> list[str]:
    """Leaves out a parameter that follows from the earlier ones, as a derived default does."""
    chosen = []
    keys: list[object] = [row[x] for row in rows]
    for name in others:
        longer: list[object] = [(key, row[name]) for key, row in zip(keys, rows, strict=True)]
        if len(set(longer)) > len(set(keys)):
            chosen.append(name)
            keys = longer
    return chosen


def group_by(rows: Sequence[Row], names: Sequence[str]) -> list[list[Row]]:
    """Rows that agree on `names`, in the order of their values."""
    groups = defaultdict(list)
    for row in rows:
        groups[tuple(row[name] for name in names)].append(row)
    return [groups[key] for key in sorted(groups)]


def spread_evenly(items: Sequence[Item], limit: int) -> list[Item]:
    """At most `limit` of the items, evenly spaced from the first to the last."""
    if len(items) <= limit:
        return list(items)
    if limit == 1:
        return [items[len(items) // 2]]
    return [items[round(step * (len(items) - 1) / (limit - 1))] for step in range(limit)]
