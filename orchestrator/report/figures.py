"""The figures of a report: one for each series, and scatters of many points."""

from collections.abc import Sequence

from orchestrator.report import charts, wording
from orchestrator.report.charts import Axis, Lines, Mark, Trace
from orchestrator.report.document import Figure
from orchestrator.report.series import Series, group_by, spread_evenly
from orchestrator.report.sweep_view import SweepView, is_ok
from orchestrator.results.accuracy import is_compared, measure_accuracy
from orchestrator.results.table import Row

LEAST_MARKS_PER_LINE = 12
MAX_SCATTER_MARKS = 1500


def series_figure(view: SweepView, series: Series, max_marks: int, large: bool) -> Figure:
    rows, layout = series.rows, series.layout
    quantity = "sim_ms" if view.is_timed else "instructions"
    lines = group_by(rows, [layout.line] if layout.line else [])
    marks_per_line = max(max_marks // len(lines), LEAST_MARKS_PER_LINE)
    traces, legend = [], []
    for number, line in enumerate(lines):
        shown = _thin(sorted(line, key=lambda row: row[layout.x]), marks_per_line)
        if number == 0 and view.is_timed:
            measured = [row for row in shown if row["real_ms"] is not None]
            marks = [_mark(view, row, row[layout.x], row["real_ms"]) for row in measured]
            traces.append(Trace("real shared" if layout.line else "real", marks))
        style = f"line-{number}" if layout.line else "simulated"
        marks = [
            _mark(view, row, row[layout.x], row[quantity] if is_ok(row) else None) for row in shown
        ]
        traces.append(Trace(style, marks))
        if layout.line:
            legend.append((style, wording.settings(line[0], [layout.line])))
    if legend and traces[0].style == "real shared" and traces[0].marks:
        legend.append(("real shared", "measured"))

    x_axis = parameter_axis(layout.x, [row[layout.x] for row in rows])
    y_axis = (
        Axis("time", wording.duration) if view.is_timed else Axis("instructions", wording.count)
    )
    chart = Lines(traces, x_axis, y_axis, charts.LARGE if large else charts.SMALL)
    title = wording.settings(rows[0], layout.figure) or f"{y_axis.name} against {layout.x}"
    return Figure(title, chart, _series_note(rows), legend)


def accuracy_figures(view: SweepView) -> list[Figure]:
    """Simulated against real time, and their ratio, which shows what the first is too wide for."""
    rows = [row for row in view.rows if is_compared(row)]
    shown = spread_evenly(sorted(rows, key=lambda row: row["rel_error"]), MAX_SCATTER_MARKS)
    marks = [_mark(view, row, row["real_ms"], row["sim_ms"]) for row in shown]
    return agreement_figures(marks, len(rows), "measured", "simulated")


def agreement_figures(marks: Sequence[Mark], total: int, x_name: str, y_name: str) -> list[Figure]:
    """Two times of each point against each other, and their ratio. `marks` stand for `total`."""
    note = "" if len(marks) == total else f"{len(marks):,} of {total:,} points"
    ends = [min(mark.x for mark in marks), max(mark.x for mark in marks)]
    ratios = [Mark(m.x, m.y / m.x, m.tooltip, m.excluded) for m in marks if m.y is not None]
    x_axis = Axis(f"{x_name} time", wording.duration)

    def scatter(points: Sequence[Mark], equality: Sequence[Mark], y_axis: Axis) -> Lines:
        traces = [Trace("guide", equality, dotted=False), Trace("cloud", points, joined=False)]
        return Lines(traces, x_axis, y_axis, charts.LARGE)

    both = [*ends, *(mark.y for mark in marks if mark.y is not None)]
    times = scatter(
        marks,
        [Mark(end, end) for end in (min(both), max(both))],
        Axis(f"{y_name} time", wording.duration),
    )
    ratio = scatter(ratios, [Mark(end, 1) for end in ends], Axis(f"{y_name} / {x_name}"))
    return [Figure("Time against time", times, note), Figure("Their ratio", ratio, note)]


def _thin(rows: list[Row], limit: int) -> list[Row]:
    """Evenly spaced rows. Missing ones are spaced apart from the rest, so that some remain."""
    if len(rows) <= limit:
        return rows
    done = [number for number, row in enumerate(rows) if is_ok(row)]
    failed = [number for number, row in enumerate(rows) if not is_ok(row)]
    chosen = spread_evenly(done, limit) + spread_evenly(failed, limit // 4)
    return [rows[number] for number in sorted(chosen)]


def _mark(view: SweepView, row: Row, x: float, y: float | None) -> Mark:
    facts = {
        row["benchmark"]: view.label(row),
        "status": "" if is_ok(row) else row["status"],
        "simulated": wording.duration(row["sim_ms"]),
        "measured": wording.duration(row["real_ms"]),
        "error": wording.percent(row["rel_error"], "+"),
        "instructions": "" if view.is_timed else wording.count(row["instructions"]),
        "bottleneck": row.get("bottleneck"),
        "excluded": row["excluded_reason"],
    }
    tooltip = "\n".join(f"{name}: {fact}" for name, fact in facts.items() if fact)
    return Mark(x, y, tooltip, bool(row["excluded"]))


def parameter_axis(name: str, values: Sequence[float]) -> Axis:
    ends = min(values), max(values)
    powers_of_two = all(end == int(end) and int(end).bit_count() == 1 for end in ends)
    binary = powers_of_two or (name.endswith("bytes") and ends[1] >= 4 * ends[0])
    if binary:
        return Axis(name, lambda value: wording.setting(name, value), binary=True)
    return Axis(name, wording.count) if ends[1] >= 10_000 else Axis(name)


def _series_note(rows: Sequence[Row]) -> str:
    parts = [wording.plural(len(rows), "point")]
    if kept := measure_accuracy(rows).kept:
        parts.append(f"mean error {wording.percent(kept.mean_error)}")
    if excluded := sum(bool(row["excluded"]) for row in rows):
        parts.append(f"{excluded:,} excluded")
    if failed := sum(not is_ok(row) for row in rows):
        parts.append(f"{failed:,} without a result")
    return ", ".join(parts)
