"""What a calibration achieved, as a document."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import engine
from orchestrator.calibrate.knob import Knob
from orchestrator.calibrate.samples import Sample
from orchestrator.point import Result
from orchestrator.report import wording
from orchestrator.report.document import Document, Lead, Section, Table
from orchestrator.results.accuracy import Errors, measure_errors

MAX_LISTED_FAILURES = 30
# With a larger standard error, the points do not determine a parameter.
MAX_UNCERTAINTY = 0.25


@dataclass(frozen=True)
class Checked:
    """A sample's results with the GPU that it started from, and with the fitted one."""

    sample: Sample
    before: Result
    after: Result

    @property
    def failure(self) -> Result | None:
        return next((result for result in (self.before, self.after) if not result.sim_ms), None)


@dataclass(frozen=True)
class Fit:
    gpu: engine.GpuConfig
    knobs: Sequence[Knob]
    inert: Sequence[str]
    uncertainties: Mapping[str, float]
    checked: Sequence[Checked]
    trials: int

    def errors(self) -> dict[str, Errors]:
        """Under names such as `fitted before` and `held out after`."""
        found: dict[str, Errors] = {}
        for group, held_out in {"fitted": False, "held out": True}.items():
            checked = [each for each in self.checked if each.sample.held_out == held_out]
            found |= {f"{group} {when}": errors for when, errors in _errors(checked).items()}
        return found

    @property
    def failures(self) -> list[Checked]:
        return [each for each in self.checked if each.failure]

    def document(self) -> Document:
        sections = [self._parameters(), self._benchmarks()]
        if self.failures:
            sections.append(self._missing())
        return Document(self._lead(), sections)

    def _lead(self) -> Lead:
        errors = self.errors()
        rows = [[name, *wording.error_cells(each)] for name, each in errors.items()]
        changed = sum(getattr(self.gpu, knob.name) != knob.start for knob in self.knobs)
        statement = (
            f"{changed} of {wording.plural(len(self.knobs), 'parameter')} changed "
            f"in {wording.plural(self.trials, 'trial')}."
        )
        notes, alerts = [], []
        if not any(each.sample.held_out for each in self.checked):
            notes.append(
                "No benchmark was held out. hold_out=[NAME] shows if the fit carries over."
            )
        if self.failures:
            missing = wording.plural(len(self.failures), "point")
            alerts.append(f"{missing} missing, and left out of the errors before and after.")
        if loose := [knob.name for knob in self.knobs if not self._is_determined(knob)]:
            alerts.append(
                f"These points do not determine {', '.join(loose)}. "
                "Fit fewer parameters, or add points that depend on them."
            )
        if held := [knob.name for knob in self.knobs if self._is_at_bound(knob)]:
            alerts.append(
                f"The fit stopped at a bound of {', '.join(held)}. If the hardware really lies "
                f"beyond it, set bounds.{held[0]}=[LOW,HIGH]."
            )
        tiles = [(wording.percent(each.mean_error), name) for name, each in errors.items()]
        table = Table(["error against hardware", *wording.ERROR_HEADER], rows)
        return Lead(f"Calibration of {self.gpu.name}", statement, tiles, [table], alerts, notes)

    def _is_determined(self, knob: Knob) -> bool:
        return self.uncertainties[knob.name] <= MAX_UNCERTAINTY

    def _is_at_bound(self, knob: Knob) -> bool:
        return knob.name not in self.inert and getattr(self.gpu, knob.name) in (knob.low, knob.high)

    def _parameters(self) -> Section:
        rows = []
        for knob in self.knobs:
            value = getattr(self.gpu, knob.name)
            is_determined = self._is_determined(knob)
            spread = wording.percent(self.uncertainties[knob.name]) if is_determined else ""
            remarks = {
                "at a bound": self._is_at_bound(knob),
                "not determined": not is_determined,
                "hardly any effect on the fitted points": knob.name in self.inert,
            }
            remark = ", ".join(words for words, applies in remarks.items() if applies)
            numbers = (knob.start, value, knob.low, knob.high)
            cells = [wording.setting(knob.name, number) for number in numbers]
            rows.append([knob.name, *cells, engine.GPU_PARAMETERS[knob.name].unit, spread, remark])
        header = ["parameter", "before", "after", "low", "high", "unit", "uncertainty", "remark"]
        return Section("Parameters", tables=[Table(header, rows).without_empty_columns()])

    def _benchmarks(self) -> Section:
        rows = []
        for name in dict.fromkeys(each.sample.point.benchmark for each in self.checked):
            checked = [each for each in self.checked if each.sample.point.benchmark == name]
            if errors := _errors(checked):
                role = "held out" if checked[0].sample.held_out else "fitted"
                means = [wording.percent(each.mean_error) for each in errors.values()]
                bias = wording.percent(errors["after"].bias, "+")
                rows.append([name, role, str(errors["after"].points), *means, bias])
        header = ["benchmark", "role", "points", "before", "after", "bias after"]
        return Section("Mean error by benchmark", tables=[Table(header, rows)])

    def _missing(self) -> Section:
        rows = []
        for each in self.failures[:MAX_LISTED_FAILURES]:
            point, failure = each.sample.point, each.failure or each.after
            label = wording.settings(point.params, point.params)
            rows.append([point.benchmark, label, failure.status, failure.error or ""])
        omitted = len(self.failures) - len(rows)
        table = Table(["benchmark", "point", "status", "reason"], rows, omitted=omitted)
        return Section("Missing points", tables=[table])


def _errors(checked: Sequence[Checked]) -> dict[str, Errors]:
    """Over the same points before and after. Empty if none has both results."""
    before, after = [], []
    for each in checked:
        if each.before.sim_ms and each.after.sim_ms:
            before.append((each.before.sim_ms, each.sample.real_ms))
            after.append((each.after.sim_ms, each.sample.real_ms))
    both = {"before": measure_errors(before), "after": measure_errors(after)}
    return {when: errors for when, errors in both.items() if errors}
