"""The headline of a sweep: coverage, error, and what a reader must know to trust them."""

import heapq
import statistics
from collections import Counter

import engine
from orchestrator.report import wording
from orchestrator.report.document import Lead, Table
from orchestrator.report.sweep_view import SweepView, is_ok
from orchestrator.results.accuracy import Accuracy, check_gate, is_compared, measure_accuracy

FASTEST_POINTS, FASTEST_ROWS = 5, 15
MAX_REMARKS = 3


def lead(view: SweepView) -> Lead:
    """A study puts its own figures in place of the errors."""
    accuracy = measure_accuracy(view.rows)
    alerts, notes = _alerts(view), _notes(view)
    if not view.is_study:
        notes = [*_exclusions(view), *notes, *_notes_on_errors(view, accuracy)]
    if verdict := check_gate(view.results):
        (notes if verdict.passed else alerts).append(verdict.message)
    if unbacked := _uncalibrated(view):  # a study expects that
        (notes if view.is_study else alerts).append(unbacked)
    tables = [_error_table(accuracy)] if accuracy.all else _fastest_points(view)
    return Lead(view.title, _coverage(view), _tiles(view, accuracy), tables, alerts, notes)


def _coverage(view: SweepView) -> str:
    done = [row for row in view.rows if is_ok(row)]
    statement = f"{len(done):,} of {wording.plural(len(view.rows), 'point')} ok"
    if done:
        fidelities = wording.tally(Counter(row["fidelity"] for row in done))
        verified = sum(bool(row["verified"]) for row in done)
        statement += f" ({fidelities}; outputs verified for {verified:,})"
    if refused := sum(not is_ok(row) and not row["missing"] for row in view.rows):
        statement += f", {refused:,} invalid as the sweep allows"
    return statement + "."


def _tiles(view: SweepView, accuracy: Accuracy) -> list[tuple[str, str]]:
    tiles = [(f"{sum(map(is_ok, view.rows)):,} / {len(view.rows):,}", "points ok")]
    if kept := accuracy.kept:
        others = accuracy.all.points - kept.points if accuracy.all else 0
        tiles += [
            (f"{kept.points:,}", f"kept, {others:,} excluded" if others else "with measurements"),
            (wording.percent(kept.mean_error), f"mean error of {kept.points:,}"),
            (wording.percent(kept.median_error), "median error"),
            (wording.percent(kept.weighted_error), "weighted error"),
            (wording.percent(kept.worst_error), "worst error"),
        ]
        return tiles
    if times := [row["sim_ms"] for row in view.rows if row["sim_ms"] is not None]:
        tiles += [
            (wording.duration(min(times)), "shortest time"),
            (wording.duration(max(times)), "longest time"),
        ]
    instructions = sum(row["instructions"] or 0 for row in view.rows)
    return [*tiles, (wording.count(instructions), "instructions")]


def _error_table(accuracy: Accuracy) -> Table:
    groups = {
        "kept rows": accuracy.kept,
        "kept, above 20 us": accuracy.kept_above_floor,
        "all rows": accuracy.all,
    }
    rows = [[name, *wording.error_cells(errors)] for name, errors in groups.items()]
    return Table(["error against hardware", *wording.ERROR_HEADER], rows)


def _fastest_points(view: SweepView) -> list[Table]:
    """Of each benchmark that has a choice."""
    timed = {
        benchmark: times
        for benchmark, rows in view.by_benchmark.items()
        if len(times := [row for row in rows if is_ok(row) and row["sim_ms"] is not None]) > 1
    }
    count = min(FASTEST_POINTS, max(FASTEST_ROWS // max(len(timed), 1), 1))
    body = []
    for benchmark, rows in timed.items():
        fastest = heapq.nsmallest(count, rows, key=lambda row: row["sim_ms"])
        least_ms = fastest[0]["sim_ms"]
        body += [
            [
                benchmark if len(view.by_benchmark) > 1 else "",
                view.label(row),
                wording.duration(row["sim_ms"]),
                f"{row['sim_ms'] / least_ms:.2f}x" if least_ms else "",
                wording.percent(row["sampling_error"]),
                row.get("bottleneck") or "",
            ]
            for row in fastest
        ]
    header = ["benchmark", "fastest points", "time", "of the best", "sampling error", "bottleneck"]
    return [Table(header, body).without_empty_columns()] if body else []


def _alerts(view: SweepView) -> list[str]:
    alerts = []
    if missing := [row for row in view.rows if row["missing"]]:
        statuses = wording.tally(Counter(row["status"] for row in missing))
        alert = f"{wording.plural(len(missing), 'point')} missing: {statuses}."
        measured = sum(row["real_ms"] is not None for row in missing)
        if measured and not view.is_study:
            alert += f" The errors leave out the {measured:,} with a measured time."
        alerts.append(alert)
    return alerts


def _uncalibrated(view: SweepView) -> str | None:
    gpu = view.results.metadata.get("gpu", {})
    timed = [row for row in view.rows if row["sim_ms"] is not None]
    # Tables of format 1 say it only of the sweep's GPU.
    flags = [
        gpu.get("calibrated") if row["calibrated"] is None else row["calibrated"] for row in timed
    ]
    if False not in flags:
        return None
    if all(flag is False for flag in flags) and not view.is_study:
        return f"This {gpu.get('name')} is uncalibrated: no measurement backs these times."
    return (
        f"{flags.count(False):,} of {len(timed):,} times are uncalibrated: "
        "no measurement backs a changed chip."
    )


def _exclusions(view: SweepView) -> list[str]:
    reasons = Counter(row["excluded_reason"] for row in view.rows if row["excluded"])
    notes = [
        f"Excluded by the ground truth, {wording.plural(count, 'point')}: {reason.rstrip('.')}."
        for reason, count in reasons.most_common(MAX_REMARKS)
    ]
    if rest := sum(count for _, count in reasons.most_common()[MAX_REMARKS:]):
        notes.append(f"Excluded for other reasons, which the tables of points give: {rest:,}.")
    return notes


def _notes(view: SweepView) -> list[str]:
    notes = []
    if estimates := [
        row["sampling_error"] for row in view.rows if row["sampling_error"] is not None
    ]:
        notes.append(
            f"Sampling is estimated to move {wording.plural(len(estimates), 'time')} by "
            f"{wording.percent(statistics.fmean(estimates))} on average, and by "
            f"{wording.percent(max(estimates))} at most."
        )
    if "notes" in view.results.counters:
        remarks = Counter(filter(None, (row["notes"] for row in view.rows)))
        for remark, count in remarks.most_common(MAX_REMARKS):
            notes.append(f"In {wording.plural(count, 'point')}, {remark}.")
    if not view.is_timed and any(map(is_ok, view.rows)):
        notes.append("The run was functional: it has no times.")
    return notes


def _notes_on_errors(view: SweepView, accuracy: Accuracy) -> list[str]:
    notes = []
    if view.is_timed and (changed := view.ground_truth.get("on_changed_chip")):
        notes.append(
            f"On a changed chip, {wording.plural(changed, 'point')} went without the stock chip's "
            f"measured time. ground_truth={view.rows[0]['gpu']} would compare them anyway."
        )
    elif view.is_timed and accuracy.all is None:
        notes.append("No simulated point has a measured time to compare with.")
    compared = [row for row in view.rows if is_compared(row)]
    axes = [
        axis
        for axis in view.results.gpu_axes
        if axis not in view.ground_truth.get("gpu_columns", ())
        and len({row[axis] for row in compared}) > 1
    ]
    if axes:
        notes.append(
            f"The errors hold every value of {', '.join(axes)} against the one GPU measured."
        )
    measured = view.relevant_measurements
    if uncovered := sum(view.ground_truth["not_simulated"].get(name, 0) for name in measured):
        total = wording.plural(sum(measured.values()), "measured row")
        whose = "" if measured == view.ground_truth["measured"] else " of the swept benchmarks"
        notes.append(f"Not simulated: {uncovered:,} of {total}{whose}, which lie outside the grid.")
    unswept = [name for name in view.ground_truth.get("measured", ()) if name not in measured]
    if unswept and view.config.get("ground_truth") not in (None, *engine.gpu_names()):
        notes.append(f"The ground truth also has rows of {wording.some(unswept)}, not swept here.")
    return notes
