"""A library, and the search for the nearest size whose solution fits."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from engine import GpuConfig
from engine.gpu import stored_form
from experiments.gemm.generator.kernel import GemmKernel
from experiments.gemm.library.contents import Entry, Row, Table
from experiments.gemm.library.documents import LibraryError
from experiments.gemm.library.eligibility import Check, checks_of
from experiments.gemm.library.request import Request, Size

# The logarithm that stands for "no size". It is farther from any request than every real size.
_NOWHERE = -1000.0


@dataclass(frozen=True)
class Selection:
    entry: Entry
    row: Row
    """The size that the solution was tuned for."""
    is_exact: bool


@dataclass(frozen=True)
class Loser:
    entry: Entry
    reason: str


@dataclass(frozen=True)
class Winner:
    """The best kernel that tuning found for a size."""

    size: Size
    kernel: GemmKernel
    gflops: float


@dataclass
class Library:
    entries: list[Entry]
    tables: list[Table]
    """Where sizes are equally near, an earlier table goes first."""
    tuned_on: dict[str, Any] | None = None
    """The parameters of the GPU, for a library that we tuned."""
    _search: "_Search" = field(init=False, compare=False, repr=False)

    def __post_init__(self) -> None:
        self._search = _Search(self.entries, self.tables)

    @classmethod
    def of_winners(cls, winners: Iterable[Winner], gpu: GpuConfig) -> Self:
        indices: dict[GemmKernel, int] = {}
        rows = [
            Row(winner.size, indices.setdefault(winner.kernel, len(indices)), winner.gflops)
            for winner in winners
        ]
        entries = [Entry.of_kernel(kernel, index) for kernel, index in indices.items()]
        return cls(entries, [Table(rows)], stored_form(gpu))

    def cu_counts(self, arch: str) -> set[int | None]:
        """Those that its solutions for this architecture demand. None stands for any."""
        demands = (
            {member.type: member.value for member in entry.record.hardwarePredicate.conjuncts()}
            for entry in self.entries
        )
        return {each.get("CUCount") for each in demands if each.get("Processor") == arch}

    def select(self, request: Request) -> Selection | None:
        """The exact size's winner, else the nearest that fits. None means "no solution"."""
        return self._search.select(request)

    def explain(self, request: Request) -> list[Loser]:
        """Why each solution but the selected one lost, nearest first."""
        selection = self.select(request)
        reasons = self._search.reasons(request, selection)
        for entry in self.entries:
            reasons.setdefault(entry.record.index, Loser(entry, "no table of sizes offers it"))
        return [
            loser
            for loser in reasons.values()
            if selection is None or loser.entry is not selection.entry
        ]


@dataclass(frozen=True)
class _Candidate:
    """A solution as one table offers it."""

    entry: Entry
    checks: list[Check]

    def first_failure(self, request: Request, passed: set[Hashable]) -> tuple[Hashable, str] | None:
        """The key and the reason. `passed` collects the keys that need no second look."""
        for key, objection in self.checks:
            if key not in passed:
                if reason := objection(request):
                    return key, reason
                passed.add(key)
        return None


class _Search:
    """The rows of all tables, laid out so that a query costs a few array operations."""

    def __init__(self, entries: list[Entry], tables: list[Table]) -> None:
        offers = [
            (number, row)
            for number, table in enumerate(tables)
            for row in sorted(table.rows, key=_fastest_first)
        ]
        self._rows = [row for _, row in offers]
        positions = defaultdict(list)
        for position, (number, row) in enumerate(offers):
            positions[number, row.solution].append(position)

        by_index = _by_index(entries)
        candidates = {}
        numbers: dict[Hashable, int] = {}  # keys are slow to hash
        rows_with = defaultdict(list)
        for (number, index), own_positions in positions.items():
            if index not in by_index:
                raise LibraryError(f"a table names solution {index}, which the library lacks")
            checks = [
                Check(numbers.setdefault(key, len(numbers)), objection)
                for key, objection in checks_of(by_index[index], tables[number].condition)
            ]
            candidates[number, index] = _Candidate(by_index[index], checks)
            for check in checks:
                rows_with[check.key].extend(own_positions)
        self._candidates = [candidates[number, row.solution] for number, row in offers]
        self._rows_with = {key: np.array(found) for key, found in rows_with.items()}

        sizes = np.array([row.size or (1, 1, 1, 1) for row in self._rows], float).reshape(-1, 4)
        self._logs = np.log2(np.maximum(sizes, 1)).T.copy()
        self._logs[:, np.array([row.size is None for row in self._rows], bool)] = _NOWHERE

    def select(self, request: Request) -> Selection | None:
        distances = self._distances(request)
        passed: set[Hashable] = set()
        while distances.size and distances[nearest := distances.argmin()] < np.inf:
            row, candidate = self._rows[nearest], self._candidates[nearest]
            failure = candidate.first_failure(request, passed)
            if failure is None:
                return Selection(candidate.entry, row, is_exact=row.size == request.size)
            distances[self._rows_with[failure[0]]] = np.inf
        return None

    def reasons(self, request: Request, selection: Selection | None) -> dict[int, Loser]:
        """By solution index, what became of the nearest row of each."""
        losers: dict[int, Loser] = {}
        passed: set[Hashable] = set()
        for position in self._distances(request).argsort(kind="stable"):
            row, candidate = self._rows[position], self._candidates[position]
            if row.solution not in losers:
                failure = candidate.first_failure(request, passed)
                reason = failure[1] if failure else _why_behind(row, selection)
                losers[row.solution] = Loser(candidate.entry, reason)
        return losers

    def _distances(self, request: Request) -> np.ndarray:
        """Squared, between logarithms: 64 is as far from 128 as 4096 is from 8192."""
        distances = np.zeros(len(self._rows))
        for logs, wanted in zip(self._logs, np.log2(request.size), strict=True):
            difference = logs - wanted
            distances += difference * difference
        return distances


def _fastest_first(row: Row) -> tuple[Size | tuple[()], float]:
    return row.size or (), -row.gflops


def _by_index(entries: list[Entry]) -> dict[int, Entry]:
    by_index: dict[int, Entry] = {}
    for entry in entries:
        if by_index.setdefault(entry.record.index, entry) is not entry:
            raise LibraryError(f"two solutions have the index {entry.record.index}")
    return by_index


def _why_behind(row: Row, selection: Selection | None) -> str:
    if selection and row.size == selection.row.size:
        is_slower = row.gflops < selection.row.gflops
        return f"it fits, but is {'slower at' if is_slower else 'listed later for'} the same size"
    return f"it fits, but was tuned for {row.label}, which is no nearer"
