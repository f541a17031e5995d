"""Numbers and points in words."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from orchestrator.results.accuracy import Errors

ERROR_HEADER = ("points", "mean", "median", "weighted", "worst", "bias")

_BINARY_UNITS = {"GiB": 2**30, "MiB": 2**20, "KiB": 2**10}
_TIME_UNITS_MS = {"s": 1e3, "ms": 1.0, "us": 1e-3, "ns": 1e-6}
_DECIMAL_PREFIXES = {"T": 1e12, "G": 1e9, "M": 1e6, "k": 1e3}


def duration(time_ms: float | None) -> str:
    if time_ms is None:
        return ""
    unit = next((unit for unit, size in _TIME_UNITS_MS.items() if time_ms >= size), "ns")
    return f"{_rounded(time_ms / _TIME_UNITS_MS[unit])} {unit}"


def count(number: float | None) -> str:
    """A rounded count, such as 2.3 M."""
    if number is None:
        return ""
    for prefix, size in _DECIMAL_PREFIXES.items():
        if number >= size:
            return f"{_rounded(number / size)} {prefix}"
    return _rounded(number)


def percent(fraction: float | None, sign: str = "") -> str:
    return "" if fraction is None else f"{fraction:{sign}.1%}"


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def setting(name: str, value: Any) -> str:
    """A parameter's exact value, as an override would accept it."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if name.endswith("bytes") and isinstance(value, int) and value:
        for unit, size in _BINARY_UNITS.items():
            if value % size == 0:
                return f"{value // size}{unit}"
    return str(value)


def brief(name: str, value: Any) -> str:
    """As `setting`, but a file is named without its folder, or a policy's digest."""
    return re.sub(r"(?<=\.py)@\w+$", "", setting(name, value).rstrip("/").rpartition("/")[2])


def some(names: Sequence[str], limit: int = 6) -> str:
    rest = len(names) - limit
    return ", ".join(names[:limit]) + f" and {rest:,} more" * (rest > 0)


def settings(row: Mapping[str, Any], names: Iterable[str]) -> str:
    return ", ".join(f"{name}={setting(name, row[name])}" for name in names)


def error_cells(errors: Errors | None) -> list[str]:
    """The cells under ERROR_HEADER."""
    if errors is None:
        return ["0", "", "", "", "", ""]
    sizes = (errors.mean_error, errors.median_error, errors.weighted_error, errors.worst_error)
    return [f"{errors.points:,}", *map(percent, sizes), percent(errors.bias, "+")]


def tally(counts: Mapping[str, int]) -> str:
    ranked: Sequence[str] = sorted(counts, key=lambda name: -counts[name])
    return ", ".join(f"{counts[name]:,} {name}" for name in ranked)


def _rounded(number: float) -> str:
    return f"{number:,.0f}" if number >= 1000 else f"{number:.4g}"
