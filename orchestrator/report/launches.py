"""A program's simulated launches against those that were measured."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import engine
from orchestrator.ground_truth.profiler.files import Launch, Shape
from orchestrator.ground_truth.profiler.matching import Group
from orchestrator.ground_truth.profiler.recording import Recording
from orchestrator.ground_truth.sheet import normalise_name
from orchestrator.report import wording
from orchestrator.report.bottlenecks import glossary
from orchestrator.report.charts import Mark
from orchestrator.report.document import Document, Lead, Section, Table, first_and_others
from orchestrator.report.figures import MAX_SCATTER_MARKS, agreement_figures
from orchestrator.report.series import spread_evenly
from orchestrator.results.accuracy import LAUNCH_FLOOR_MS, measure_errors

ROWS_SHOWN, MAX_ROWS = 30, 2000
MAX_NAME_LENGTH = 80


def build_match(
    title: str, measured: Recording, simulated: Recording, groups: Sequence[Group], failure: str
) -> Document:
    ranked = sorted(groups, key=lambda group: -group.totals_ms[0])
    matched = [group for group in ranked if group.pairs]
    sections = [
        _unmatched(ranked),
        _agreement(matched),
        _times(matched),
        _counters(matched),
        glossary(_bottleneck(group) for group in matched),
    ]
    lead = _lead(title, measured, simulated, groups, failure)
    return Document(lead, [section for section in sections if section])


def gate_failure(groups: Sequence[Group], threshold: float) -> str:
    errors = [abs(group.error) for group in groups if group.error is not None]
    # A published table has more problem sizes than anyone runs.
    needed = [each for each in groups if each.simulated or not isinstance(each.shape, str)]
    reasons = {
        "no launch has both times": not errors,
        "not every launch has a counterpart": any(len(set(each.calls)) > 1 for each in needed),
        f"the largest error is {max(errors, default=0):.1%}": max(errors, default=0) > threshold,
    }
    failed = ", and ".join(reason for reason, applies in reasons.items() if applies)
    return failed and f"Gate failed at {100 * threshold:g}%: {failed}."


def _lead(
    title: str, measured: Recording, simulated: Recording, groups: Sequence[Group], failure: str
) -> Lead:
    real, sim = (sum(group.calls[side] for group in groups) for side in (0, 1))
    paired = sum(min(group.calls) for group in groups)
    noun = "rows" if measured.is_printed else "launches"
    statement = f"{paired:,} of {real:,} measured and {sim:,} simulated {noun} match."
    tiles, tables = [(f"{paired:,} / {real:,}", f"measured {noun} matched")], []
    totals = [group.totals_ms for group in groups if group.error is not None]
    if errors := measure_errors((sim_ms, real_ms) for real_ms, sim_ms, _ in totals):
        real_ms, sim_ms = (sum(each[side] for each in totals) for side in (0, 1))
        statement += (
            f" They took {wording.duration(real_ms)} on hardware, and {wording.duration(sim_ms)} "
            f"here ({wording.percent(sim_ms / real_ms - 1, '+')})."
        )
        tiles += [
            (wording.percent(errors.mean_error), "mean error"),
            (wording.percent(errors.weighted_error), "weighted error"),
        ]
        long = measure_errors((b, a) for a, b, calls in totals if a > calls * LAUNCH_FLOOR_MS)
        rows = [["all", *wording.error_cells(errors)], ["above 20 us", *wording.error_cells(long)]]
        tables = [Table(["error against hardware", "shapes", *wording.ERROR_HEADER[1:]], rows)]
    notes = [*_gpus("Measured", measured), *_gpus("Simulated", simulated)]
    alerts = [failure, _other_gpu(measured, simulated)]
    if paired and not totals:
        notes.append("No times are compared: the files have no time stamps with all their digits.")
    if simulated.summary.get("exit_status"):
        alerts.append(f"The simulated program exited with {simulated.summary['exit_status']}.")
    if simulated.summary and not simulated.summary["calibrated"]:
        notes.append("The simulated GPU is uncalibrated.")
    notes += dict.fromkeys([*measured.notes, *simulated.notes])
    return Lead(title, statement, tiles, tables, list(filter(None, alerts)), notes)


def _gpus(how: str, recording: Recording) -> list[str]:
    return [f"{how} on {wording.some(recording.gpus)}."] if recording.gpus else []


def _other_gpu(measured: Recording, simulated: Recording) -> str:
    models = set(re.findall(r"mi\d+[a-z]?", normalise_name(" ".join(measured.gpus))))
    name = simulated.summary.get("gpu")
    is_other = models and name in engine.gpu_names() and name not in models
    return (
        "The two GPUs differ. `wavesweep exec --gpu` picks the simulated one." if is_other else ""
    )


def _name(group: Group) -> str:
    name = group.kernel
    return name if len(name) <= MAX_NAME_LENGTH else name[:MAX_NAME_LENGTH] + "…"


def _shape(group: Group) -> str:
    if not isinstance(group.shape, Shape):
        return group.shape or ""
    sizes = (re.sub("(x1)+$", "", "x".join(map(str, each))) for each in group.shape)
    return " groups of ".join(sizes)


def _bottleneck(group: Group) -> str:
    return Counter(simulated.bottleneck for _, simulated in group.pairs).most_common(1)[0][0]


def _listed(header: Sequence[str], rows: Sequence[Sequence[str]]) -> list[Table]:
    return first_and_others(header, rows[:MAX_ROWS], ROWS_SHOWN, len(rows))


def _unmatched(groups: Sequence[Group]) -> Section | None:
    rows = [
        [_name(group), _shape(group), *(f"{calls:,}" for calls in group.calls)]
        for group in groups
        if len(set(group.calls)) > 1
    ]
    text = "These ran more often on one side. The first ones are paired, and the rest left out."
    tables = _listed(["kernel", "shape", "measured", "simulated"], rows)
    return Section("Without a counterpart", [text], tables) if rows else None


def _agreement(groups: Sequence[Group]) -> Section | None:
    timed = [
        (group, real.time_ms, sim.time_ms)
        for group in groups
        for real, sim in group.pairs
        if real.time_ms and sim.time_ms
    ]
    shown = spread_evenly(sorted(timed, key=lambda each: each[2] / each[1]), MAX_SCATTER_MARKS)
    marks = [Mark(x, y, f"{_name(group)}\n{_shape(group)}") for group, x, y in shown]
    if not marks:
        return None
    figures = agreement_figures(marks, len(timed), "measured", "simulated")
    return Section("Simulated against measured", figures=figures, in_summary=False)


def _times(groups: Sequence[Group]) -> Section | None:
    rows = []
    for group in groups:
        real_ms, sim_ms, calls = group.totals_ms
        if calls:
            means = (wording.duration(total / calls) for total in (real_ms, sim_ms))
            error = wording.percent(group.error, "+")
            rows.append(
                [_name(group), _shape(group), f"{calls:,}", *means, error, _bottleneck(group)]
            )
    header = ["kernel", "shape", "matched", "measured", "simulated", "error", "bottleneck"]
    text = "The mean time of a launch. Kernels that took most time in all come first."
    return Section("Times", [text], _listed(header, rows)) if rows else None


def _counters(groups: Sequence[Group]) -> Section | None:
    pairs = [pair for group in groups for pair in group.pairs]
    rows = _counter_rows(pairs)
    taken = {name for real, _ in pairs for name in real.counters}
    lacking = sorted(taken - {row[0] for row in rows})
    text = [f"The simulation has nothing like {wording.some(lacking, 20)}."] if lacking else []
    header = ["counter", "matched", "measured", "simulated", "difference"]
    tables = [Table(header, rows)] if rows else []
    each = [[_name(g), _shape(g), *row] for g in groups for row in _counter_rows(g.pairs)]
    if len(each) > len(rows):
        omitted = max(len(each) - MAX_ROWS, 0)
        tables.append(
            Table(["kernel", "shape", *header], each[:MAX_ROWS], "By kernel", True, omitted)
        )
    return Section("Counters", text, tables) if taken else None


def _counter_rows(pairs: Iterable[tuple[Launch, Launch]]) -> list[list[str]]:
    """Sums over the pairs in which both sides have the counter."""
    values = defaultdict(list)
    for real, sim in pairs:
        for name in real.counters.keys() & sim.counters.keys():
            values[name].append((real.counters[name], sim.counters[name]))
    rows = []
    for name in sorted(values):
        real_sum, sim_sum = map(sum, zip(*values[name], strict=True))
        difference = wording.percent(sim_sum / real_sum - 1, "+") if real_sum else ""
        rows.append(
            [name, f"{len(values[name]):,}", f"{real_sum:,.0f}", f"{sim_sum:,.0f}", difference]
        )
    return rows
