"""The sections of a sweep's report. Each is bounded, however many points there are."""

import heapq
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from orchestrator.config.dotted_keys import flatten
from orchestrator.report import wording
from orchestrator.report.bottlenecks import glossary
from orchestrator.report.document import Document, Lead, Marked, Section, Table, first_and_others
from orchestrator.report.figures import accuracy_figures, series_figure
from orchestrator.report.overview import lead
from orchestrator.report.series import Series, find_series
from orchestrator.report.study import StudyView
from orchestrator.report.sweep_view import SweepView, is_ok
from orchestrator.results.accuracy import is_compared, measure_accuracy
from orchestrator.results.study import Study
from orchestrator.results.table import Results, Row

MAX_FIGURES = 50
MAX_MARKS = 3000
LEAST_FIGURES_PER_BENCHMARK = 6
MAX_LISTED_POINTS = 2000
FIRST_MISSING_POINTS, MAX_MISSING_POINTS = 30, 5000
WORST_POINTS = 10
MAX_MESSAGE_LENGTH = 300


def build_lead(view: SweepView, study: StudyView | None = None) -> Lead:
    study = study or _study(view, None)
    return study.lead(lead(view)) if study else lead(view)


def build_document(
    results: Results, leading: Sequence[Section] = (), baseline: str | None = None
) -> Document:
    """`baseline` replaces that of a study."""
    view = SweepView(results)
    study = _study(view, baseline)
    sections = [
        *leading,
        _missing_points(view),
        *(study.sections() if study else _errors(view)),
        glossary(row.get("bottleneck") for row in view.rows),
        *(_benchmark_figures(view, benchmark) for benchmark in view.by_benchmark),
        None if study else _ground_truth(view),
        _setup(view),
    ]
    return Document(
        build_lead(view, study), [section for section in sections if section is not None]
    )


def _study(view: SweepView, baseline: str | None) -> StudyView | None:
    view.is_study |= bool(baseline)
    return StudyView(view, Study(view.results, baseline)) if view.is_study else None


def _errors(view: SweepView) -> list[Section | None]:
    return [_benchmark_table(view), _agreement(view), _worst_points(view)]


def _missing_points(view: SweepView) -> Section | None:
    missing = [row for row in view.rows if row["missing"]]
    if not missing:
        return None
    # Rare failures first, so that a mass of skipped points does not hide one crash.
    frequency = Counter(row["status"] for row in missing)
    shown = sorted(missing, key=lambda row: frequency[row["status"]])[:MAX_MISSING_POINTS]
    rows = [[row["benchmark"], view.label(row), row["status"], _message(row)] for row in shown]
    header = ["benchmark", "point", "status", "reason"]
    tables = first_and_others(header, rows, FIRST_MISSING_POINTS, len(missing))
    return Section("Missing points", tables=tables)


def _benchmark_table(view: SweepView) -> Section | None:
    if not any(map(is_compared, view.rows)):
        return None
    rows = []
    for benchmark, points in view.by_benchmark.items():
        accuracy = measure_accuracy(points)
        means = [
            wording.percent(errors.mean_error) if errors else ""
            for errors in (accuracy.kept_above_floor, accuracy.all)
        ]
        done = f"{sum(map(is_ok, points)):,} of {len(points):,}"
        rows.append([benchmark, done, *wording.error_cells(accuracy.kept), *means])
    header = ["benchmark", "ok", "kept", *wording.ERROR_HEADER[1:]]
    text = (
        "Error is |simulated / measured - 1| over the kept rows, those that the ground truth does "
        "not exclude. Weighted error is the sum of |simulated - measured| over the sum of measured "
        "times. Bias is the mean with signs kept."
    )
    table = Table([*header, "mean above 20 us", "mean of all rows"], rows)
    return Section("Error by benchmark", [text], [table])


def _agreement(view: SweepView) -> Section | None:
    compared = [row for row in view.rows if is_compared(row)]
    if not compared:
        return None
    legend = [("cloud", "kept")]
    if any(row["excluded"] for row in compared):
        legend.append(("cloud excluded", "excluded"))
    return Section(
        "Simulated against measured",
        ["On the grey line the two agree. Point at a mark to see its settings."],
        figures=accuracy_figures(view),
        legend=legend,
        in_summary=False,
    )


def _worst_points(view: SweepView) -> Section | None:
    kept = [row for row in view.rows if is_compared(row) and not row["excluded"]]
    worst = heapq.nlargest(WORST_POINTS, kept, key=lambda row: abs(row["rel_error"]))
    if not worst:
        return None
    naming = {"benchmark": lambda row: row["benchmark"], "point": view.label}
    return Section("Worst kept points", tables=[_point_table(worst, naming)])


def _benchmark_figures(view: SweepView, benchmark: str) -> Section:
    rows = view.by_benchmark[benchmark]
    varying, fixed = view.varying[benchmark], view.fixed[benchmark]
    example = next(filter(is_ok, rows), rows[0])
    text = [f"Every point has {wording.settings(example, fixed)}."] if fixed else []
    found = find_series(rows, varying) if any(map(is_ok, rows)) else []
    limit = max(MAX_FIGURES // len(view.by_benchmark), LEAST_FIGURES_PER_BENCHMARK)
    if len(found) > limit:
        text.append(
            f"{limit} of its {len(found):,} figures are drawn, those with missing points or the "
            "largest error first. results.parquet holds every point."
        )
        found = sorted(found, key=_need_for_attention, reverse=True)[:limit]
    max_marks = MAX_MARKS // len(view.by_benchmark) // max(len(found), 1)
    figures = [series_figure(view, series, max_marks, len(found) <= 2) for series in found]

    listed = rows[: MAX_LISTED_POINTS // len(view.by_benchmark)]
    naming = {name: _setting_of(name) for name in varying}
    table = _point_table(listed, naming, len(rows) - len(listed), folded=len(figures) > 1)
    one_line = any(series.layout.line is None for series in found)
    legend = _legend(view, rows, one_line) if figures else []
    return Section(benchmark, text, [table], figures, legend, False, is_aside=view.is_study)


def _need_for_attention(series: Series) -> tuple[bool, float]:
    rows = series.rows
    errors = [abs(row["rel_error"]) for row in rows if is_compared(row) and not row["excluded"]]
    return any(row["missing"] for row in rows), max(errors, default=0)


def _legend(view: SweepView, rows: Sequence[Row], one_line: bool) -> list[tuple[str, str]]:
    is_measured = view.is_timed and any(row["real_ms"] is not None for row in rows)
    entries = {
        ("simulated", "simulated"): one_line,
        ("real", "measured"): one_line and is_measured,
        ("guide excluded", "excluded from the error"): any(row["excluded"] for row in rows),
        ("missing", "no result"): not all(map(is_ok, rows)),
    }
    return [entry for entry, applies in entries.items() if applies]


def _setting_of(name: str) -> Callable[[Row], str]:
    return lambda row: wording.setting(name, row[name])


def _point_table(
    rows: Sequence[Row],
    naming: Mapping[str, Callable[[Row], str]],
    omitted: int = 0,
    folded: bool = False,
) -> Table:
    """`naming` gives the first columns."""
    outcome: dict[str, Callable[[Row], str]] = {
        "simulated": lambda row: wording.duration(row["sim_ms"]) if is_ok(row) else "missing",
        "sampling error": lambda row: wording.percent(row["sampling_error"]),
        "measured": lambda row: wording.duration(row["real_ms"]),
        "spread": lambda row: wording.duration(row["real_std_ms"]),
        "error": lambda row: wording.percent(row["rel_error"], "+"),
        "instructions": lambda row: wording.count(row["instructions"]),
        "bottleneck": lambda row: row.get("bottleneck") or "",
        "fidelity": lambda row: row["fidelity"] or "",
        "remark": _remark,
    }
    cells = [*naming.values(), *outcome.values()]
    body = [[_marked(cell(row), row) for cell in cells] for row in rows]
    caption = "Points as a table" if folded else ""
    return Table([*naming, *outcome], body, caption, folded, omitted).without_empty_columns()


def _marked(text: str, row: Row) -> str:
    if not is_ok(row):
        return Marked(text, "missing")
    return Marked(text, "guide") if row["excluded"] else text


def _remark(row: Row) -> str:
    if not is_ok(row):
        return f"{row['status']}: {_message(row)}"
    remarks = {
        "uncalibrated": row["calibrated"] is False,
        f"excluded: {row['excluded_reason']}": row["excluded"],
    }
    return "; ".join(remark for remark, applies in remarks.items() if applies)


def _message(row: Row) -> str:
    message = row["error"] or ""
    return message if len(message) <= MAX_MESSAGE_LENGTH else message[:MAX_MESSAGE_LENGTH] + "…"


def _ground_truth(view: SweepView) -> Section | None:
    truth = view.ground_truth
    if not view.relevant_measurements:
        return None
    text = [f"Measured times come from {truth['source']}.", *truth["notes"]]
    swept = view.by_benchmark
    uncovered = {name: number for name, number in truth["not_simulated"].items() if name in swept}
    if not uncovered:
        return Section("Ground truth", [*text, "The grid covers every row of its benchmarks."])
    counts = [
        [benchmark, f"{truth['measured'][benchmark]:,}", f"{number:,}"]
        for benchmark, number in uncovered.items()
    ]
    rows = [
        [
            row["benchmark"],
            wording.settings(row["params"], row["params"]),
            wording.duration(row["real_ms"]),
        ]
        for row in truth["not_simulated_rows"]
        if row["benchmark"] in swept
    ]
    listing = Table(
        ["benchmark", "point", "measured"],
        rows,
        caption="Measured rows not simulated",
        folded=True,
        omitted=sum(uncovered.values()) - len(rows),
    )
    summary = Table(["benchmark", "measured rows", "not simulated"], counts)
    return Section("Ground truth", text, [summary, listing])


def _setup(view: SweepView) -> Section | None:
    metadata = view.results.metadata
    config = {name: value for name, value in view.config.items() if name not in ("gpu", "designs")}
    parts = {
        "Provenance": metadata.get("provenance"),
        "Sweep settings": config,
        "GPU parameters": metadata.get("gpu"),
    }
    tables = [
        Table(["name", "value"], _setting_rows(values), caption, folded=True)
        for caption, values in parts.items()
        if values
    ]
    return Section("Set-up", tables=tables, in_summary=False, is_aside=True) if tables else None


def _setting_rows(values: Mapping[str, Any]) -> list[list[str]]:
    return [
        [name, wording.setting(name.rpartition(".")[2], value)[:MAX_MESSAGE_LENGTH]]
        for name, value in flatten(values).items()
        if value is not None
    ]
