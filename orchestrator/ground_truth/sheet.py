"""A CSV or Parquet file as rows of text under normalised column names."""

import csv
import io
import itertools
import json
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from orchestrator.errors import BadInput
from orchestrator.ground_truth.numbers import split_time_unit

PARQUET_SUFFIXES = (".parquet", ".pq")
SUFFIXES = (".csv", ".tsv", *PARQUET_SUFFIXES)
MAX_FILE_BYTES = 64 * 2**20
MAX_ROWS = 1_000_000

# The names that the time may have, best first, each with its unit in milliseconds.
TIME_COLUMNS = {
    "kernel_ms": 1.0,
    "kernel_ms_mean": 1.0,
    "real_ms": 1.0,
    "time_ms": 1.0,
    "avg_ms": 1.0,
    "kernel_us": 1e-3,
    "time_us": 1e-3,
    "kernel_ns": 1e-6,
    "time_ns": 1e-6,
}
# These leave the unit to the cells, or to a row of units.
_BARE_TIME_COLUMNS = ("kernel_time", "time")
_PROFILER_COLUMNS = ("start_timestamp", "totaldurationns", "counter_value")
_MULTIPLE = re.compile(r"[kmg]i?b|[kg]hz", re.IGNORECASE)

_SEPARATORS = ",;\t|"
MAX_TITLE_LINES = 50


@dataclass(frozen=True)
class Sheet:
    time_column: str
    rows: list[tuple[str, dict[str, str]]]
    """Each row's place, for messages, and its cells that are not empty."""


@lru_cache(maxsize=1024)
def normalise_name(name: str) -> str:
    """`Kernel (ms)` and `kernel-ms` are both `kernel_ms`."""
    return re.sub(r"[\W_]+", "_", name.casefold().replace("\u03bcs", "us")).strip("_")


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turns what can go wrong with a user's file into a message."""
    try:
        yield
    except UnicodeDecodeError as error:
        raise BadInput(f"{path} is not UTF-8 text. Save it as CSV (UTF-8).") from error
    except (OSError, csv.Error, json.JSONDecodeError) as error:
        raise BadInput(f"cannot read {path}: {error}") from error


def read_sheet(path: Path) -> Sheet:
    with reading(path):
        if path.stat().st_size > MAX_FILE_BYTES:
            raise BadInput(f"{path} is over the limit of {MAX_FILE_BYTES // 2**20} MiB")
        return _read_parquet(path) if path.suffix.lower() in PARQUET_SUFFIXES else _read_csv(path)


def _read_parquet(path: Path) -> Sheet:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(path)
        _check_length(path, file.metadata.num_rows)
        table = file.read()
    except pa.ArrowException as error:
        raise BadInput(f"cannot read {path}: {error}") from error
    records = zip(*(column.to_pylist() for column in table.columns), strict=True)
    rows = (
        # Data frames store an empty cell as NaN, the one value that differs from itself.
        (
            f"{path}, row {number}",
            ["" if cell is None or cell != cell else str(cell) for cell in row],
        )
        for number, row in enumerate(records, start=1)
    )
    return _build_sheet(path, table.column_names, rows)


def _read_csv(path: Path) -> Sheet:
    lines = io.StringIO(path.read_text(encoding="utf-8-sig")).readlines()
    _check_length(path, len(lines))
    start, separator, header = _find_time_header(path, lines)

    # Strict, or an unclosed quotation mark would swallow the rest of the file.
    reader = csv.reader(lines[start + 1 :], delimiter=separator, skipinitialspace=True, strict=True)
    rows = (
        (f"{path}, line {start + 1 + reader.line_num}", cells)
        for cells in reader
        if cells and not cells[0].startswith("#")
    )
    return _build_sheet(path, header, rows)


def find_header(
    lines: Sequence[str], is_header: Callable[[list[str]], object]
) -> tuple[int, str, list[str]] | None:
    """The position of the first line that some separator makes a header, that, and its cells."""
    for (number, line), separator in itertools.product(enumerate(lines), _SEPARATORS):
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
        if is_header(cells):
            return number, separator, cells
    return None


def _find_time_header(path: Path, lines: list[str]) -> tuple[int, str, list[str]]:
    def naming(names: Collection[str]) -> tuple[int, str, list[str]] | None:
        titles = lines[:MAX_TITLE_LINES]
        return find_header(titles, lambda cells: any(normalise_name(x) in names for x in cells))

    if found := naming(TIME_COLUMNS) or naming(_BARE_TIME_COLUMNS):
        return found
    if naming(_PROFILER_COLUMNS):
        raise BadInput(
            f"{path} is a profiler's record of launches, which names no benchmark. "
            "`wavesweep match` holds a program against it."
        )
    raise _no_time_column(path)


def _build_sheet(
    path: Path, header: Sequence[str], records: Iterable[tuple[str, list[str]]]
) -> Sheet:
    names = [normalise_name(cell) for cell in header]
    time_column = next(
        (name for name in (*TIME_COLUMNS, *_BARE_TIME_COLUMNS) if name in names), None
    )
    if time_column is None:
        raise _no_time_column(path)
    for name, count in Counter(names).items():
        if name and count > 1:
            raise BadInput(f"{path} has {count} columns named '{name}'")
    names = [name or f"column {number}" for number, name in enumerate(names, start=1)]

    rows = []
    units: dict[str, str] = {}
    for place, cells in records:
        if any(cell.strip() for cell in cells[len(names) :]):
            raise BadInput(f"{place}: {len(cells)} cells under {len(names)} column names")
        row = {name: cell.strip() for name, cell in zip(names, cells, strict=False) if cell.strip()}
        repeats_header = normalise_name(row.get(time_column, "")) == time_column
        number, unit_ms = split_time_unit(row.get(time_column, "").strip("[]()"))
        if unit_ms and not number:
            if unit_ms != TIME_COLUMNS.get(time_column, unit_ms):
                raise BadInput(f"{place}: {row[time_column]} is not the unit of {time_column}")
            units = _scaling_units(row, time_column)
        elif row and not repeats_header:
            for name in units.keys() & row.keys():
                row[name] += units[name] * row[name][-1].isdigit()
            rows.append((place, row))
    return Sheet(time_column, rows)


def _scaling_units(row: dict[str, str], time_column: str) -> dict[str, str]:
    """Those in a row of units that change what the numbers below them mean."""
    units = {name: cell.strip("[]()") for name, cell in row.items()}
    return {
        name: unit
        for name, unit in units.items()
        if name == time_column
        or (_MULTIPLE.fullmatch(unit) and unit.lower() not in name.split("_"))
    }


def _check_length(path: Path, rows: int) -> None:
    if rows > MAX_ROWS:
        raise BadInput(f"{path} has {rows:,} rows, and the limit is {MAX_ROWS:,}")


def _no_time_column(path: Path) -> BadInput:
    return BadInput(f"{path} has no time column. Name one of them {', '.join(TIME_COLUMNS)}.")
