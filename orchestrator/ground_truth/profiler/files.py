"""One file of a profiler as launches. Columns are found by name, since releases move them."""

import csv
import math
import re
import sqlite3
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from engine.support.integers import divide_up
from orchestrator.errors import BadInput
from orchestrator.ground_truth.numbers import has_decimal_comma, plain_number
from orchestrator.ground_truth.profiler.counters import EQUIVALENTS, VMEM_PARTS, canonical
from orchestrator.ground_truth.sheet import (
    MAX_ROWS,
    MAX_TITLE_LINES,
    find_header,
    normalise_name,
    reading,
)

MAX_FILE_BYTES = 2**30
_SQLITE_MARK = b"SQLite format 3\0"
_OTHER_NAMES = {
    "name": "kernel_name",
    "start": "start_timestamp",
    "end": "end_timestamp",
    "guid": "process_id",
    **{f"{size}_{axis}": f"{size}_size_{axis}" for size in ("grid", "workgroup") for axis in "xyz"},
}


class Kind(StrEnum):
    TRACE = "trace"
    COUNTERS = "counters"
    STATISTICS = "statistics"
    DISPATCHES = "dispatches"  # of `exec --report`
    PRINTED = "printed"  # by MGPUSim's programs
    AGENTS = "agents"


# The first whose columns a table has is its kind.
_SIGNATURES = {
    Kind.DISPATCHES: {"dispatch", "kernel", "block_x"},
    Kind.COUNTERS: {"kernel_name", "grid_size", "workgroup_size"},
    Kind.TRACE: {"kernel_name", "start_timestamp", "end_timestamp", "grid_size_x"},
    Kind.STATISTICS: {"kernel_name", "calls", "totaldurationns"},
    Kind.PRINTED: {"kernel_name", "problem_size", "avg_ms"},
    Kind.AGENTS: {"agent_type", "product_name"},
}


class Shape(NamedTuple):
    """Three numbers each, or their product where a file gives no more."""

    workgroups: tuple[int, ...]
    threads: tuple[int, ...]

    @property
    def flat(self) -> "Shape":
        return Shape((math.prod(self.workgroups),), (math.prod(self.threads),))


@dataclass(slots=True)
class Launch:
    kernel: str
    shape: Shape | str | None
    """A problem's size in words, if a program has printed it."""
    time_ms: float | None
    calls: int = 1
    """How many launches it is the mean of."""
    dispatch: int = 0
    start_ns: int = 0
    counters: dict[str, float] = field(default_factory=dict)
    bottleneck: str = ""


@dataclass
class Contents:
    kind: Kind
    launches: list[Launch]
    gpus: list[str] = field(default_factory=list)


def read_file(path: Path) -> Contents:
    with reading(path):
        with path.open("rb") as file:
            if file.read(len(_SQLITE_MARK)) == _SQLITE_MARK:
                return _read_database(path)
        if path.stat().st_size > MAX_FILE_BYTES:
            raise BadInput(f"{path} is over the limit of {MAX_FILE_BYTES // 2**20:,} MiB")
        return _read_csv(path)


def _names(header: Iterable[str]) -> list[str]:
    return [_OTHER_NAMES.get(name, name) for name in map(normalise_name, header)]


def _kind_of(header: Iterable[str]) -> Kind | None:
    names = set(_names(header))
    return next((kind for kind, needed in _SIGNATURES.items() if needed <= names), None)


def _read_csv(path: Path) -> Contents:
    with path.open(encoding="utf-8-sig", newline="") as file:
        titles = list(islice(file, MAX_TITLE_LINES))
        if not (found := find_header(titles, _kind_of)):
            raise BadInput(
                f"{path} is none of rocprofv3's kernel trace, statistics, counters or database, "
                "nor a table with kernel_name, problem_size and avg_ms"
            )
        start, separator, header = found
        lines = chain(titles[start + 1 :], file)
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
        rows = (
            (f"line {start + 1 + reader.line_num}", cells)
            for cells in reader
            if any(map(str.strip, cells)) and cells != header and not cells[0].startswith("#")
        )
        table = _Table(path, header, rows)
    kind = _kind_of(header)
    assert kind
    if kind is Kind.AGENTS:
        products = zip(table.texts("agent_type"), table.texts("product_name"), strict=True)
        return Contents(kind, [], [name for what, name in products if what == "GPU"])
    return Contents(kind, _READERS[kind](table))


def _read_database(path: Path) -> Contents:
    """By its views, which stay the same while its tables change."""
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
            cursor = database.execute("SELECT * FROM kernels")
            rows = ((f"kernel {n}", list(map(str, row))) for n, row in enumerate(cursor, start=1))
            table = _Table(path, [column[0] for column in cursor.description], rows)
            launches = _dispatches(table)
            for process, dispatch, name, value in _database_counters(database):
                if launch := launches.get((str(process), dispatch)):
                    launch.counters[canonical(name)] = value
            gpus = []
            with suppress(sqlite3.OperationalError):
                query = "SELECT product_name FROM rocpd_info_agent WHERE type = 'GPU'"
                gpus = [name for (name,) in database.execute(query) if name]
            return Contents(Kind.TRACE, _in_order(launches), gpus)
    except sqlite3.Error as error:
        raise BadInput(f"cannot read {path} as rocprofv3's database: {error}") from None


def _database_counters(database: sqlite3.Connection) -> Iterable[Any]:
    if not database.execute("SELECT 1 FROM sqlite_master WHERE name = 'pmc_events'").fetchone():
        return []
    return database.execute(
        "SELECT guid, dispatch_id, counter_name, TOTAL(counter_value) FROM pmc_events "
        "GROUP BY guid, dispatch_id, counter_name"
    )


class _Table:
    """Text by column. Errors name the row."""

    def __init__(
        self, path: Path, header: Sequence[str], rows: Iterable[tuple[str, list[str]]]
    ) -> None:
        self._path = path
        self._places: list[str] = []
        self.columns: dict[str, list[str]] = {name: [] for name in _names(header)}
        wanted = {name: n for n, name in reversed(list(enumerate(_names(header)))) if name}
        filled = [(self.columns[name].append, n) for name, n in wanted.items()]
        width = max(wanted.values()) + 1
        for place, cells in rows:
            if len(cells) < width or any(map(str.strip, cells[len(header) :])):
                raise BadInput(f"{path}, {place}: {len(cells)} cells under {width} column names")
            if len(self._places) == MAX_ROWS:
                raise BadInput(f"{path} has more rows than the limit of {MAX_ROWS:,}")
            self._places.append(place)
            for append, position in filled:
                append(sys.intern(cells[position].strip()))

    def __len__(self) -> int:
        return len(self._places)

    def texts(self, name: str) -> list[str]:
        if name not in self.columns:
            raise BadInput(f"{self._path} lacks the column {name}")
        return self.columns[name]

    def words(self, name: str) -> list[str]:
        if "" in (texts := self.texts(name)):
            raise self.error(texts.index(""), f"{name} is empty")
        return texts

    def whole(self, name: str, least: int = 0) -> list[int]:
        """A time stamp in the form 1.55E+15 is refused: a spreadsheet has cut off its digits."""
        return self._parsed(name, _whole_number, least, "a whole number with all its digits")

    def numbers(self, name: str) -> list[float]:
        try:
            decimal_comma = has_decimal_comma(list(set(self.texts(name))))
        except ValueError as error:
            raise BadInput(f"{self._path}: {error}") from None
        return self._parsed(name, lambda x: float(plain_number(x, decimal_comma)), 0, "a number")

    def _parsed(self, name: str, parse: Callable[[str], Any], least: int, what: str) -> list[Any]:
        texts, values = self.texts(name), {}
        for text in dict.fromkeys(texts):
            with suppress(ValueError):
                values[text] = parse(text)
            if not least <= values.get(text, math.nan) < math.inf:
                problem = f"is '{text}', and must be {what}, from {least} up"
                raise self.error(texts.index(text), f"{name} {problem}")
        return [values[text] for text in texts]

    def error(self, row: int, problem: str) -> BadInput:
        return BadInput(f"{self._path}, {self._places[row]}: {problem}")


def _whole_number(text: str) -> int:
    if text.isdecimal():
        return int(text)
    return int(re.sub(r"\.0+$", "", plain_number(text, not re.search(r",|\.0+$", text))))


def _shapes(table: _Table) -> Iterator[Shape]:
    """The profiler's grids count threads."""
    axes = ["_x", "_y", "_z"] if "grid_size_x" in table.columns else [""]
    grids, groups = (
        zip(*(table.whole(f"{size}_size{axis}", least=1) for axis in axes), strict=True)
        for size in ("grid", "workgroup")
    )
    shapes: dict[tuple, Shape] = {}
    for sizes in zip(grids, groups, strict=True):
        if sizes not in shapes:
            shapes[sizes] = Shape(tuple(map(divide_up, *sizes)), sizes[1])
        yield shapes[sizes]


def _dispatch_keys(table: _Table) -> list[tuple[str, int]]:
    """The process and the dispatch of each row. Early traces have only a correlation id."""
    name = next((x for x in ("dispatch_id", "correlation_id") if x in table.columns), None)
    numbers = table.whole(name) if name else range(len(table))
    return list(zip(table.columns.get("process_id") or [""] * len(table), numbers, strict=True))


def _dispatches(table: _Table) -> dict[tuple[str, int], Launch]:
    is_timed = "start_timestamp" in table.columns
    starts, ends = (
        table.whole(f"{edge}_timestamp") if is_timed else [0] * len(table)
        for edge in ("start", "end")
    )
    launches: dict[tuple[str, int], Launch] = {}
    has_row_for_each_counter = "counter_name" in table.columns
    columns = (_dispatch_keys(table), table.words("kernel_name"), _shapes(table), starts, ends)
    for row, (key, kernel, shape, start, end) in enumerate(zip(*columns, strict=True)):
        if end < start:
            raise table.error(row, "the launch ends before it starts")
        while key in launches and not has_row_for_each_counter:  # several files were joined
            key = (f"{key[0]}+", key[1])
        if key not in launches:
            launches[key] = Launch(kernel, shape, (end - start) / 1e6 or None, 1, key[1], start)
    return launches


def _in_order(launches: dict[tuple[str, int], Launch]) -> list[Launch]:
    """As they were queued, process after process. A file lists them as they ended."""
    began: dict[str, int] = {}
    for (process, _), launch in launches.items():
        began[process] = min(began.get(process, launch.start_ns), launch.start_ns)
    return [launches[key] for key in sorted(launches, key=lambda key: (began[key[0]], key))]


def _counted(table: _Table) -> list[Launch]:
    """rocprofv3 has a row for each counter, and rocprofiler-compute a column."""
    if any("E+" in text.upper() for text in table.columns.get("start_timestamp", ())):
        del table.columns["start_timestamp"]  # a spreadsheet has rounded them, but not the counts
    launches = _dispatches(table)
    values: Iterable[tuple[tuple[str, int], str, float]]
    keys = _dispatch_keys(table)
    if "counter_name" in table.columns:
        values = zip(keys, table.words("counter_name"), table.numbers("counter_value"), strict=True)
    else:
        known = [name for name in table.columns if canonical(name) in (*EQUIVALENTS, *VMEM_PARTS)]
        values = [
            (key, name, value)
            for name in known
            for key, value in zip(keys, table.numbers(name), strict=True)
        ]
    sums: dict[tuple[tuple[str, int], str], float] = {}
    for key, name, value in values:
        sums[key, name] = launches[key].counters[canonical(name)] = sums.get((key, name), 0) + value
    return _in_order(launches)


def _statistics(table: _Table) -> list[Launch]:
    columns = table.words("kernel_name"), table.whole("calls", 1), table.numbers("totaldurationns")
    return [
        Launch(kernel, None, total_ns / calls / 1e6 or None, calls)
        for kernel, calls, total_ns in zip(*columns, strict=True)
    ]


def _printed(table: _Table) -> list[Launch]:
    columns = table.words("kernel_name"), table.words("problem_size"), table.numbers("avg_ms")
    return [
        Launch(kernel, size, time_ms or None)
        for kernel, size, time_ms in zip(*columns, strict=True)
    ]


class _Row(dict[str, float]):
    """A row's numbers. A column is parsed when it is first needed."""

    def __init__(self, table: _Table, parsed: dict[str, list[float]], row: int) -> None:
        self._table, self._parsed, self._row = table, parsed, row

    def __missing__(self, name: str) -> float:
        name = _OTHER_NAMES.get(name, name)
        if name not in self._parsed:
            self._parsed[name] = self._table.numbers(name)
        return self._parsed[name][self._row]


def _simulated(table: _Table) -> list[Launch]:
    if "kernel_ms" not in table.columns:
        return []
    launches = []
    parsed: dict[str, list[float]] = {}
    columns = table.texts("kernel"), table.texts("bottleneck"), table.whole("dispatch")
    for number, (kernel, bottleneck, dispatch) in enumerate(zip(*columns, strict=True)):
        row = _Row(table, parsed, number)
        sizes = (tuple(int(row[f"{size}_{x}"]) for x in "xyz") for size in ("grid", "block"))
        counters = {name: formula(row) for name, formula in EQUIVALENTS.items()}
        launches.append(
            Launch(kernel, Shape(*sizes), row["kernel_ms"], 1, dispatch, 0, counters, bottleneck)
        )
    return launches


_READERS: dict[Kind, Callable[[_Table], list[Launch]]] = {
    Kind.TRACE: lambda table: _in_order(_dispatches(table)),
    Kind.COUNTERS: _counted,
    Kind.STATISTICS: _statistics,
    Kind.DISPATCHES: _simulated,
    Kind.PRINTED: _printed,
}
