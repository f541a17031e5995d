"""What changed between two sweeps, point by point."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from orchestrator.config.dotted_keys import flatten
from orchestrator.report import wording
from orchestrator.report.charts import Mark
from orchestrator.report.document import (
    Document,
    Lead,
    Marked,
    Section,
    Table,
    first_and_others,
    to_terminal,
)
from orchestrator.report.figures import MAX_SCATTER_MARKS, agreement_figures
from orchestrator.report.files import folder_of
from orchestrator.report.series import spread_evenly
from orchestrator.report.sweep_view import SweepView, is_ok
from orchestrator.results.accuracy import measure_accuracy
from orchestrator.results.table import Row, read_results

ROWS_SHOWN = 10
ROWS_FOLDED = 1000
# Simulation is deterministic, so anything above rounding is a real change.
LEAST_CHANGE = 1e-9
COMPARED_COLUMNS = ("fidelity", "verified", "instructions", "real_ms", "excluded")
# These settings move no result, or show in the points themselves.
UNCOMPARED = (
    "name",
    "output_dir",
    "workers",
    "ray.",
    "mlflow.",
    "gpu.",
    "grid.",
    "cases",
    "designs.",
    "energy.",
    "baseline",
    "started",
)


@dataclass(frozen=True)
class Pair:
    """A point's rows in the two sweeps. One may be absent."""

    benchmark: str
    label: str
    a: Row | None
    b: Row | None

    @property
    def time_change(self) -> float | None:
        if self.a and self.b and self.a["sim_ms"] and self.b["sim_ms"]:
            return self.b["sim_ms"] / self.a["sim_ms"] - 1
        return None

    @property
    def error_change(self) -> float | None:
        """Growth of the error's size. Excluded rows have none."""
        errors = [row["rel_error"] for row in (self.a, self.b) if row and not row["excluded"]]
        if len(errors) < 2 or None in errors:
            return None
        return abs(errors[1]) - abs(errors[0])

    @property
    def other_changes(self) -> list[str]:
        """How two results differ, apart from their times."""
        a, b = self.a, self.b
        if not (a and b and is_ok(a) and is_ok(b)):
            return []
        return [
            f"{name} {wording.setting(name, a[name]) or 'none'} to "
            f"{wording.setting(name, b[name]) or 'none'}"
            for name in COMPARED_COLUMNS
            if a[name] != b[name]
        ]

    @property
    def failed_in_b(self) -> bool:
        return bool(self.b and self.b["missing"])


@dataclass(frozen=True)
class Changes:
    """Each list has its largest change first."""

    went_missing: list[Pair]
    missing_in_both: list[Pair]
    new_and_missing: list[Pair]
    slower: list[Pair]
    faster: list[Pair]
    less_accurate: list[Pair]
    more_accurate: list[Pair]
    changed_otherwise: list[Pair]
    new: list[Pair]

    def by_title(self) -> dict[str, list[Pair]]:
        return {name.replace("_", " "): pairs for name, pairs in vars(self).items()}


def pair_rows(a: SweepView, b: SweepView) -> list[Pair]:
    rows_of_b = {row["point_id"]: row for row in b.rows}
    pairs = [
        Pair(row["benchmark"], a.label(row), row, rows_of_b.pop(row["point_id"], None))
        for row in a.rows
    ]
    return pairs + [Pair(row["benchmark"], b.label(row), None, row) for row in rows_of_b.values()]


def find_changes(pairs: Sequence[Pair], threshold: float = 0) -> Changes:
    def beyond(change: Callable[[Pair], float | None], sign: int) -> list[Pair]:
        def size(pair: Pair) -> float:
            return sign * (change(pair) or 0)

        changed = [pair for pair in pairs if size(pair) > threshold + LEAST_CHANGE]
        return sorted(changed, key=size, reverse=True)

    return Changes(
        went_missing=[pair for pair in pairs if _result_level(pair.b) < _result_level(pair.a)],
        missing_in_both=[p for p in pairs if p.failed_in_b and p.a and not is_ok(p.a)],
        new_and_missing=[pair for pair in pairs if pair.failed_in_b and not pair.a],
        slower=beyond(lambda pair: pair.time_change, +1),
        faster=beyond(lambda pair: pair.time_change, -1),
        less_accurate=beyond(lambda pair: pair.error_change, +1),
        more_accurate=beyond(lambda pair: pair.error_change, -1),
        changed_otherwise=[
            pair
            for pair in pairs
            if pair.other_changes
            and _result_level(pair.a) == _result_level(pair.b)
            and max(abs(pair.time_change or 0), abs(pair.error_change or 0)) <= LEAST_CHANGE
        ],
        new=[pair for pair in pairs if _result_level(pair.b) > _result_level(pair.a)],
    )


def _result_level(row: Row | None) -> int:
    """0 without a result, 1 with a functional one, 2 with a time."""
    if row is None or not is_ok(row):
        return 0
    return 1 if row["sim_ms"] is None else 2


def gate_failures(pairs: Sequence[Pair], threshold: float) -> list[str]:
    changes = find_changes(pairs, threshold)
    counts = {
        "went missing": len(changes.went_missing),
        "missing in both": len(changes.missing_in_both),
        "new and missing": len(changes.new_and_missing),
        "got slower": len(changes.slower),
        "got less accurate": len(changes.less_accurate),
    }
    failures = [f"{wording.plural(n, 'point')} {what}" for what, n in counts.items() if n]
    if not any(_result_level(pair.a) and _result_level(pair.b) for pair in pairs):
        failures.append("no point has a result in both")
    return failures


def _title(a: SweepView, b: SweepView, *folders: Path) -> str:
    if a.title != b.title:
        return f"From {a.title} (A) to {b.title} (B)"
    names = [folder_of(Path(folder)).resolve().name for folder in folders]
    first, second = names if names[0] != names[1] else folders
    return f"{a.title}, from {first} (A) to {second} (B)"


def _lead(
    title: str,
    names: Sequence[Path],
    pairs: Sequence[Pair],
    changes: Changes,
    threshold: float | None,
    is_set_up_otherwise: bool,
) -> Lead:
    counts = {what: len(changed) for what, changed in changes.by_title().items()}
    shared = [(pair.a, pair.b) for pair in pairs if pair.a and pair.b]
    found = ", ".join(f"{number:,} {what}" for what, number in counts.items() if number)
    found = found or ("no result changed" if is_set_up_otherwise else "nothing changed")
    statement = f"{wording.plural(len(shared), 'point')} in both; {found}."
    notes = [f"A is {names[0]}, and B is {names[1]}."]
    ratios = [math.log1p(pair.time_change) for pair in pairs if pair.time_change is not None]
    if ratios:
        mean_change = wording.percent(math.expm1(sum(ratios) / len(ratios)), "+")
        notes.append(f"Time changed by {mean_change} in the geometric mean.")
    alerts = []
    if threshold is not None:
        if failures := gate_failures(pairs, threshold):
            alerts.append(f"Gate failed at {100 * threshold:g}%: {', '.join(failures)}.")
        else:
            notes.append(f"Gate passed at {100 * threshold:g}%.")
    tiles = [(f"{number:,}", what) for what, number in counts.items() if number]
    return Lead(title, statement, tiles, _error_tables(pairs), alerts, notes)


def _error_tables(pairs: Sequence[Pair]) -> list[Table]:
    """Over the same points on both sides, so that losing a bad point is no improvement."""
    compared = [pair for pair in pairs if pair.error_change is not None]
    if not compared:
        return []
    sides = {"A": [p.a for p in compared if p.a], "B": [p.b for p in compared if p.b]}
    rows = [[side, *wording.error_cells(measure_accuracy(sides[side]).kept)] for side in sides]
    return [Table(["error on rows kept in both", *wording.ERROR_HEADER], rows)]


def _change_section(title: str, pairs: Sequence[Pair]) -> Section:
    header = ["benchmark", "point", "A", "B", "change", "error in A", "error in B", "also"]
    rows = [
        [
            pair.benchmark,
            pair.label,
            _outcome(pair.a),
            _outcome(pair.b),
            wording.percent(pair.time_change, "+"),
            *(wording.percent(row["rel_error"] if row else None, "+") for row in (pair.a, pair.b)),
            "; ".join(pair.other_changes),
        ]
        for pair in pairs[:ROWS_FOLDED]
    ]
    return Section(
        title.capitalize(), tables=first_and_others(header, rows, ROWS_SHOWN, len(pairs))
    )


def _outcome(row: Row | None) -> str:
    if row is None:
        return "not in the grid"
    if not is_ok(row):
        return Marked(row["status"], "missing")
    return wording.duration(row["sim_ms"]) or "no time"


def _setup(view: SweepView) -> dict[str, Any]:
    """All that stands behind a sweep's results and errors."""
    metadata = view.results.metadata
    settings = flatten(view.config | metadata.get("provenance", {}))
    return (
        {name: value for name, value in settings.items() if not name.startswith(UNCOMPARED)}
        | {"ground_truth": view.ground_truth.get("source")}
        | flatten(metadata.get("gpu", {}), "gpu.")
        | {
            f"design {name}": each["description"]
            for name, each in metadata.get("designs", {}).items()
        }
        | {
            f"{benchmark}, {label}": state
            for benchmark, inputs in metadata.get("inputs", {}).items()
            for label, state in inputs["states"].items()
            if not label.startswith("size:")  # which paths were looked at is partly chance
        }
    )


def _setup_section(a: SweepView, b: SweepView) -> list[Section]:
    first, second = _setup(a), _setup(b)
    rows = [
        [name, wording.setting(name, first.get(name)), wording.setting(name, second.get(name))]
        for name in first | second
        if first.get(name) != second.get(name)
    ]
    table = Table(
        ["setting", "A", "B"], rows[:ROWS_FOLDED], omitted=max(len(rows) - ROWS_FOLDED, 0)
    )
    return [Section("Differences in the set-up", tables=[table])] if rows else []


def _scatter_section(pairs: Sequence[Pair]) -> list[Section]:
    timed = [pair for pair in pairs if pair.time_change is not None]
    shown = spread_evenly(sorted(timed, key=lambda pair: pair.time_change or 0), MAX_SCATTER_MARKS)
    marks = [
        Mark(pair.a["sim_ms"], pair.b["sim_ms"], f"{pair.benchmark}: {pair.label}")
        for pair in shown
        if pair.a and pair.b
    ]
    if not marks:
        return []
    figures = agreement_figures(marks, len(timed), "A", "B")
    return [Section("B against A", figures=figures, in_summary=False)]


def compare(folder_a: Path, folder_b: Path, threshold: float | None) -> tuple[Document, str]:
    """The page, and what the terminal shows of it."""
    a, b = (SweepView(read_results(path)) for path in (folder_a, folder_b))
    pairs = pair_rows(a, b)
    changes = find_changes(pairs)
    setup = _setup_section(a, b)
    lead = _lead(
        _title(a, b, folder_a, folder_b),
        [folder_a, folder_b],
        pairs,
        changes,
        threshold,
        bool(setup),
    )
    listings = setup + [
        _change_section(title, changed) for title, changed in changes.by_title().items() if changed
    ]
    return Document(lead, _scatter_section(pairs) + listings), to_terminal(lead, listings)
