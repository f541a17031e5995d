"""The headline and the sections of a design study."""

import heapq
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from orchestrator.point import DESIGN, GPU_PREFIX
from orchestrator.report import charts, wording
from orchestrator.report.charts import Axis, Bars, Lines, Mark, Trace
from orchestrator.report.document import Figure, Lead, Marked, Section, Table
from orchestrator.report.figures import parameter_axis
from orchestrator.report.series import MAX_LINES
from orchestrator.report.sweep_view import SweepView
from orchestrator.results.accuracy import is_compared, measure_accuracy
from orchestrator.results.sensitivity import Sensitivity, sensitivities, varying_parameters
from orchestrator.results.study import ENERGY, Design, Study, Workload, mean

MEAN = "geometric mean"
MAX_LEADING_DESIGNS = 16
MAX_COLUMNS, MAX_ROWS = 16, 500
MAX_BAR_GROUPS = 16
MAX_SENSITIVITY_FIGURES = 12
LEAST_MARKED_CHANGE = 0.05
OTHER_WORK = 0.1  # a change of the instruction count by more than this share


class StudyView:
    def __init__(self, view: SweepView, study: Study) -> None:
        self._view, self._study = view, study
        self._speedups = {design: study.speedups(design) for design in study.designs}
        self._energies = {design: study.energies(design) for design in study.designs}
        self._others = study.designs[1:]
        self._benchmarks = list(self._speedups[study.baseline])

    def lead(self, general: Lead) -> Lead:
        """`general` has what holds for any sweep."""
        study, timed = self._study, [each for each in self._others if self._speedups[each]]
        tiles = [general.tiles[0]]
        statement = f"The baseline is {name_of(study.baseline)}."
        if timed:
            best = max(timed, key=self._mean_speedup)
            speedup = f"{self._mean_speedup(best):.2f}x"
            statement += (
                f" The fastest other design is {name_of(best)}, at {speedup} its speed in the "
                f"geometric mean of {wording.plural(len(self._benchmarks), 'benchmark')}."
            )
            tiles.append((speedup, f"best speed-up: {name_of(best)}"))
        if estimated := [each for each in timed if self._energies[each]]:
            ratios = {each: mean(self._energies[each].values()) for each in estimated}
            least = min(ratios, key=lambda each: ratios[each] or 0)
            tiles.append((f"{ratios[least]:.2f}x", f"least energy, estimated: {name_of(least)}"))
        return replace(
            general,
            statement=f"{general.statement} {statement}",
            tiles=tiles,
            tables=[self._summary(MAX_LEADING_DESIGNS)],
            alerts=[*general.alerts, *self._alerts()],
            notes=[*self._notes(), *general.notes],
        )

    def sections(self) -> list[Section | None]:
        is_cut = len(self._study.designs) > MAX_LEADING_DESIGNS
        return [
            Section("All designs", tables=[self._summary(MAX_ROWS)]) if is_cut else None,
            self._speedup_section() if self._benchmarks else None,
            self._sensitivity_section(),
            self._bottleneck_section(),
            self._energy_section() if self._energies[self._study.baseline] else None,
        ]

    def _mean_speedup(self, design: Design) -> float:
        return mean(self._speedups[design].values()) or 0

    def _fastest(self, count: int) -> list[Design]:
        """In the study's order, without the baseline."""
        chosen = set(heapq.nlargest(count, self._others, key=self._mean_speedup))
        return [design for design in self._others if design in chosen]

    def _summary(self, limit: int) -> Table:
        study, rows = self._study, []
        has_words = "bottleneck" in study.results.counters
        for design in [study.baseline, *self._fastest(limit - 1)]:
            speedups, is_other = self._speedups[design].values(), design is not study.baseline
            has_range = is_other and len(speedups) > 1
            rows.append(
                [
                    name_of(design),
                    design.description,
                    _ratio(mean(speedups)),
                    *(_ratio(end(speedups)) if has_range else "" for end in (min, max)),
                    _ratio(mean(self._energies[design].values()), is_cost=True),
                    f"{len(study.moves(design)):,}" if is_other and has_words else "",
                ]
            )
        header = ["design", "chip", "speed-up", "least", "most", "energy (estimate)"]
        omitted = len(study.designs) - len(rows)
        return Table([*header, "bottlenecks moved"], rows, omitted=omitted).without_empty_columns()

    def _alerts(self) -> list[str]:
        study = self._study
        alerts, common = [], set(study.common)
        if not self._benchmarks:
            alerts.append("There are no speed-ups: no workload has a time on all the designs.")
        elif lost := [each for each in study.workloads if each not in common]:
            alerts.append(
                f"The means leave out {wording.plural(len(lost), 'workload')} that some design has "
                f"no time for: {wording.some(list(map(self._label, lost)))}."
            )
        if scaled := {each.benchmark: None for each in study.common if self._differs(each)}:
            alerts.append(
                f"The work differs between designs in {wording.some(list(scaled))}, by over "
                f"{OTHER_WORK:.0%} of the instructions. Speed-ups there are not of the same work."
            )
        has_policies = any(name.endswith("_replacement") for name in varying_parameters(study))
        if has_policies and any(row["fidelity"] == "sampled" for row in self._view.rows):
            alerts.append("Sampling ages caches as under LRU. Compare policies with fidelity=full.")
        return alerts

    def _differs(self, workload: Workload) -> bool:
        """Another architecture has other code for the same work."""
        baseline = self._study.baseline
        kin = (each for each in self._others if each.gpu.get("arch") == baseline.gpu.get("arch"))
        ratios = (workload.ratio("instructions", each, baseline) or 1 for each in kin)
        return any(abs(ratio - 1) > OTHER_WORK for ratio in ratios)

    def _notes(self) -> list[str]:
        notes = []
        backed = [row for row in self._view.rows if row["calibrated"] and is_compared(row)]
        for gpu in dict.fromkeys(row["gpu"] for row in backed):
            if kept := measure_accuracy([row for row in backed if row["gpu"] == gpu]).kept:
                notes.append(
                    f"The unchanged {gpu} was measured at {wording.plural(kept.points, 'point')} "
                    f"of these. The model's mean error there is {wording.percent(kept.mean_error)}."
                )
        if notes and not self._view.config.get("ground_truth"):
            notes[-1] += " It was fitted on most of the shipped measurements."
        return notes

    def _label(self, workload: Workload) -> str:
        row = next(iter(workload.rows.values()))
        results = self._study.results
        hidden = [*results.gpu_axes, *results.metadata.get("derived", {}).get(row["benchmark"], ())]
        names = [name for name in self._view.varying[row["benchmark"]] if name not in hidden]
        return f"{row['benchmark']} {wording.settings(row, names)}".strip()

    def _speedup_section(self) -> Section:
        study = self._study
        text = (
            f"The time on {name_of(study.baseline)} over the time on each design. A benchmark with "
            "several workloads counts once, with their geometric mean."
        )
        tables = [_ratio_table(self._speedups, self._others, "By benchmark")]
        if len(study.workloads) > len(self._benchmarks):

            def speedup(workload: Workload, design: Design) -> str:
                return _ratio(workload.ratio("sim_ms", study.baseline, design))

            tables.append(self._matrix(speedup, "By workload", folded=True))
        times = self._matrix(lambda w, d: wording.duration(w.value(d, "sim_ms")), "Times", True)
        figures = self._bars(self._speedups, "speed-up")
        return Section("Speed-up", [text], [*tables, times], figures)

    def _energy_section(self) -> Section:
        study = self._study
        text = [
            f"Each design's energy over that of {name_of(study.baseline)}. This is an estimate, "
            "and no measurement of power backs it.",
            f"A chip is taken to draw {study.assumptions['idle_share']:.0%} of its power limit "
            "when idle, and all of it under a load at which its clock sags. The limit scales with "
            "the CUs and the clock. Voltage, and the cost of larger caches or faster memory, are "
            "left out.",
        ]
        tables = [
            _ratio_table(self._energies, self._others, "By benchmark", is_cost=True),
            self._matrix(lambda w, d: wording.count(w.value(d, ENERGY)), "In mJ", folded=True),
        ]
        figures = self._bars(self._energies, "estimated energy")
        return Section("Energy (estimate)", text, tables, figures)

    def _bars(self, ratios: dict[Design, dict[str, float]], quantity: str) -> list[Figure]:
        designs = self._fastest(MAX_LINES)
        named = self._benchmarks if len(self._benchmarks) <= MAX_BAR_GROUPS else []
        groups = named if len(named) == 1 else [*named, MEAN]
        traces = []
        for number, design in enumerate(designs):
            values = ratios[design] | {MEAN: mean(ratios[design].values())}
            marks = [
                Mark(x, values.get(name), f"{name_of(design)}\n{name}: {_ratio(values.get(name))}")
                for x, name in enumerate(groups)
            ]
            traces.append(Trace(f"line-{number}", marks))
        size = charts.WIDE if len(groups) > 4 else charts.LARGE
        chart = Bars(traces, groups, Axis(quantity, "{:g}x".format), size)
        note = f"the {len(designs)} fastest designs" * (len(designs) < len(self._others))
        legend = [(trace.style, name_of(each)) for trace, each in zip(traces, designs, strict=True)]
        title = f"{quantity.capitalize()} over {name_of(self._study.baseline)}"
        return [Figure(title, chart, note, legend)] if designs else []

    def _matrix(
        self, cell: Callable[[Workload, Design], str], caption: str, folded: bool = False
    ) -> Table:
        def shown(workload: Workload, design: Design) -> str:
            if workload.value(design, "sim_ms"):
                return cell(workload, design)
            return Marked(workload.rows.get(design, {}).get("status", ""), "missing")

        workloads = {self._label(each): each for each in self._study.workloads}
        table = _crossed("workload", workloads, self._study.designs, shown)
        return replace(table, caption=caption, folded=folded)

    def _bottleneck_section(self) -> Section | None:
        study = self._study
        if "bottleneck" not in study.results.counters:
            return None

        def bottleneck(workload: Workload, design: Design) -> str:
            word = workload.value(design, "bottleneck") or ""
            usual = workload.value(study.baseline, "bottleneck")
            return Marked(word, "moved") if usual and word != usual else word

        text = (
            f"What holds each workload back. Marked are the changes from {name_of(study.baseline)}."
        )
        return Section("Bottlenecks", [text], [self._matrix(bottleneck, "")])

    def _sensitivity_section(self) -> Section | None:
        study = self._study
        found = sensitivities(study)
        if not found:
            return None
        text = ["What a parameter does alone, from the designs that differ in nothing else."]
        if any(each.is_numeric for each in found):
            text[0] += (
                " Elasticity is the slope of log speed-up over log value: at 1, speed follows the "
                "parameter in full, and at 0 it does not depend on it."
            )
        alone = [each.parameter for each in found]
        if entangled := [name for name in varying_parameters(study) if name not in alone]:
            text.append(f"These change only along with others: {wording.some(entangled)}.")
        numeric = [each for each in found if each.is_numeric]
        tables = [self._steps(found), *([self._elasticities(numeric)] if numeric else [])]
        lines = self._benchmarks if 1 < len(self._benchmarks) <= MAX_LINES else []
        styles: dict[str | None, str] = {name: f"line-{n}" for n, name in enumerate(lines)}
        styles[None] = "mean"
        size = charts.LARGE if len(numeric) <= 2 else charts.SMALL
        figures = [_curves(each, styles, size) for each in numeric[:MAX_SENSITIVITY_FIGURES]]
        legend = [(style, name or MEAN) for name, style in styles.items() if figures]
        return Section("Sensitivity", text, tables, figures, legend)

    def _steps(self, found: Sequence[Sensitivity]) -> Table:
        rows = []
        for each in found:
            name, start = each.parameter, each.reference.gpu[each.parameter]
            for value, speedups in each.speedups.items():
                if value != start:
                    most = max(speedups, key=lambda key: max(speedups[key], 1 / speedups[key]))
                    has_most = len(speedups) > 1 and abs(speedups[most] - 1) >= 0.005
                    rows.append(
                        [
                            name,
                            *(wording.brief(name, end) for end in (start, value)),
                            _ratio(mean(speedups.values())),
                            *([most, _ratio(speedups[most])] if has_most else ["", ""]),
                            name_of(each.reference) * (each.reference is not self._study.baseline),
                        ]
                    )
        header = ["parameter", "from", "to", "speed-up", "most affected", "by", "starting from"]
        omitted = max(len(rows) - MAX_ROWS, 0)
        return Table(
            header, rows[:MAX_ROWS], "Each change", omitted=omitted
        ).without_empty_columns()

    def _elasticities(self, found: Sequence[Sensitivity]) -> Table:
        names: list[str | None] = [*self._benchmarks, *[None] * (len(self._benchmarks) > 1)]
        rows = [
            [name or MEAN, *(f"{round(each.elasticity(name) or 0, 2) + 0.0:.2f}" for each in found)]
            for name in names
        ]
        return Table(["benchmark", *(each.parameter for each in found)], rows, "Elasticity")


def name_of(design: Design) -> str:
    return ", ".join(
        str(value)
        if column == DESIGN
        else f"{column.removeprefix(GPU_PREFIX)}={wording.brief(column, value)}"
        for column, value in design.columns.items()
    )


def _ratio(ratio: float | None, is_cost: bool = False) -> str:
    if ratio is None:
        return ""
    if abs(ratio - 1) < LEAST_MARKED_CHANGE:
        return f"{ratio:.2f}"
    return Marked(f"{ratio:.2f}", "better" if (ratio > 1) != is_cost else "worse")


def _ratio_table(
    ratios: dict[Design, dict[str, float]],
    designs: Sequence[Design],
    caption: str,
    is_cost: bool = False,
) -> Table:
    names = list(next(iter(ratios.values())))
    items: dict[str, Any] = {name: name for name in names}
    items |= {MEAN: None} if len(names) > 1 else {}

    def cell(name: str | None, design: Design) -> str:
        return _ratio(ratios[design].get(name) if name else mean(ratios[design].values()), is_cost)

    return replace(_crossed("benchmark", items, designs, cell), caption=caption)


def _crossed(
    kind: str, items: dict[str, Any], designs: Sequence[Design], cell: Callable[[Any, Design], str]
) -> Table:
    """A column for each design, or a row if there are more of those than of the items."""
    if len(designs) > max(MAX_LINES, len(items)):
        names, shown = list(items)[:MAX_COLUMNS], designs[:MAX_ROWS]
        rows = [[name_of(each), *(cell(items[name], each) for name in names)] for each in shown]
        header = ["design", *names]
    else:
        names, shown = list(items)[:MAX_ROWS], designs[:MAX_COLUMNS]
        rows = [[name, *(cell(items[name], each) for each in shown)] for name in names]
        header = [kind, *map(name_of, shown)]
    return Table(header, rows, omitted=len(items) - len(names) + len(designs) - len(shown))


def _curves(each: Sensitivity, styles: dict[str | None, str], size: charts.Size) -> Figure:
    name = each.parameter
    traces = [
        Trace(
            style,
            [
                Mark(
                    value, speedup, f"{line or MEAN} at {wording.brief(name, value)}: {speedup:.2f}"
                )
                for value, speedup in each.curve(line).items()
            ],
        )
        for line, style in styles.items()
    ]
    y_axis = Axis("speed-up", "{:g}x".format)
    chart = Lines(traces, parameter_axis(name, list(each.speedups)), y_axis, size)
    return Figure(name, chart, f"elasticity {round(each.elasticity(None) or 0, 2) + 0.0:.2f}")
