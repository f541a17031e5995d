"""Running a calibration: trials on the actors, their MLflow runs, and the files that result."""

import dataclasses
import itertools
import math
import signal
import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import engine
from engine.gpu import stored_form
from orchestrator.calibrate.fit import Checked, Fit
from orchestrator.calibrate.recipe import Recipe
from orchestrator.calibrate.samples import Sample
from orchestrator.calibrate.search import Request, Search, SearchOver, Trial, Values
from orchestrator.cluster.connection import open_pool
from orchestrator.cluster.ray_runtime import check_reachable
from orchestrator.errors import EXIT_INCOMPLETE, EXIT_OK, BadInput, SweepError
from orchestrator.report import wording
from orchestrator.report.document import lead_as_markdown, to_terminal
from orchestrator.report.files import PAGE_FILE, SUMMARY_FILE, write_document
from orchestrator.results.store import new_identity, open_store, write_yaml
from orchestrator.sweep.provenance import take_snapshot
from orchestrator.terminal import outliving_its_reader, say, stopping_with
from orchestrator.tracking.link import LoggerLink

if TYPE_CHECKING:
    from orchestrator.cluster.pool import Pool

GPU_FILE = "gpu.yaml"
RECIPE_FILE = "recipe.yaml"
OWN_FILES = (GPU_FILE, RECIPE_FILE, PAGE_FILE, SUMMARY_FILE)


def run_calibration(recipe: Recipe, samples: Sequence[Sample]) -> int:
    """Returns the exit status."""
    settings = recipe.settings
    if settings.output_dir:
        for name in OWN_FILES:
            if (settings.output_dir / name).exists():
                raise BadInput(f"{settings.output_dir} has a {name}. Choose another output_dir.")
    if settings.ray_address:
        check_reachable(settings.ray_address)
    with (
        open_store(settings.output_dir, settings.name) as store,
        stopping_with(signal.default_int_handler),
        outliving_its_reader(),
    ):
        try:
            return _Calibration(recipe, samples, store.folder).run()
        except OSError as error:
            raise SweepError(f"cannot write to {store.folder}: {error}") from error


class _Calibration:
    def __init__(self, recipe: Recipe, samples: Sequence[Sample], folder: Path) -> None:
        self._recipe = recipe
        self._samples = samples
        self._folder = folder
        self._deadline = time.monotonic() + (
            math.inf if recipe.settings.budget_s is None else recipe.settings.budget_s
        )
        self._trials = 0
        self._best_error = math.inf
        names = [knob.name for knob in recipe.knobs]
        title = f"{recipe.settings.name} of {recipe.settings.gpu.name}: {wording.some(names, 3)}"
        trials = {"parameters": names, "metrics": ["mean_error"], "name_length": 0}
        self._mlflow = LoggerLink(
            recipe.settings, folder, new_identity(), title, trials, recipe.values
        )

    def run(self) -> int:
        held_out = sum(sample.held_out for sample in self._samples)
        say(
            f"Fitting {wording.plural(len(self._recipe.knobs), 'parameter')} on "
            f"{wording.plural(len(self._samples) - held_out, 'point')}, with {held_out:,} held "
            f"out, in at most {self._recipe.trials} trials. Files go to {self._folder}"
        )
        try:
            write_yaml(self._folder / RECIPE_FILE, self._recipe.values)
            settings = self._recipe.settings
            with open_pool(settings, take_snapshot(settings)) as pool:
                fit = self._fit(pool)
            return self._conclude(fit)
        except BaseException as error:
            status = "KILLED" if isinstance(error, KeyboardInterrupt) else "FAILED"
            self._mlflow.finish(status, {}, [], interrupted=lambda: True)
            if (self._folder / GPU_FILE).exists():
                say(f"Stopped early. The best GPU so far is {self._folder / GPU_FILE}")
            raise

    def _fit(self, pool: "Pool") -> Fit:
        samples = self._samples
        before = pool.map([sample.point for sample in samples])
        # A point that fails at the start cannot judge a trial. The fit reports it.
        fitted = {
            number: result.sim_ms
            for number, result in enumerate(before)
            if result.sim_ms and not samples[number].held_out
        }
        if not fitted:
            reason = next(result.error for result in before if not result.sim_ms)
            raise SweepError(f"no point to fit on has a time: {reason}")
        search = self._search(pool, [samples[number] for number in fitted], list(fitted.values()))

        gpu = self._gpu(search.best.values)
        after = {
            number: dataclasses.replace(before[number], sim_ms=time_ms)
            for number, time_ms in zip(fitted, search.best.times, strict=True)
        }
        if search.best is not search.start:
            held_out = [number for number, sample in enumerate(samples) if sample.held_out]
            points = [samples[number].on(gpu) for number in held_out]
            after |= dict(zip(held_out, pool.map(points), strict=True))
        checked = [
            Checked(sample, before[number], after.get(number, before[number]))
            for number, sample in enumerate(samples)
        ]
        return Fit(
            gpu, self._recipe.knobs, search.inert, search.uncertainties(), checked, self._trials - 1
        )

    def _search(self, pool: "Pool", samples: Sequence[Sample], start_ms: Sequence[float]) -> Search:
        def simulate(requests: Sequence[Request]) -> list[list[float | None]]:
            if time.monotonic() > self._deadline:
                say("The search stops here, since budget_s has passed.")
                raise SearchOver
            points = []
            for values, numbers in requests:
                gpu = self._gpu(values)
                points += [samples[number].on(gpu) for number in numbers]
            if len(requests) > 1:
                say(f"Probing {len(requests)} parameters with {len(points):,} simulations")
            times = (result.sim_ms or None for result in pool.map(points))
            return [list(itertools.islice(times, len(numbers))) for _, numbers in requests]

        real_ms = [sample.real_ms for sample in samples]
        recipe = self._recipe
        search = Search(recipe.knobs, real_ms, start_ms, simulate, recipe.trials, self._record)
        self._record(search.start)
        search.run()
        return search

    def _record(self, trial: Trial) -> None:
        """Trial 0 is the start."""
        name = f"trial {self._trials}"
        self._trials += 1
        missing = trial.times.count(None)
        row: dict[str, Any] = {
            "point_id": name,
            "kind": "probe" if trial.mean_error is None else "step",
            "points": len(trial.times),
            "missing_points": missing,
            "missing": missing > 0,
        }
        if missing:
            say(f"{name}: {wording.plural(missing, 'point')} missing")
        elif trial.mean_error is not None:
            row["mean_error"] = trial.mean_error
            is_best = trial.mean_error < self._best_error
            say(f"{name}: mean error {trial.mean_error:.2%}" + (" (best so far)" * is_best))
            if is_best:
                self._best_error = trial.mean_error
                write_yaml(self._folder / GPU_FILE, stored_form(self._gpu(trial.values)))
        self._mlflow.log_point(name, self._changes(trial.values), row)

    def _conclude(self, fit: Fit) -> int:
        document = fit.document()
        write_document(document, self._folder)
        print(to_terminal(document.lead, document.sections), flush=True)
        metrics = {
            f"{group.replace(' ', '_')}_{name}": value
            for group, errors in fit.errors().items()
            for name, value in vars(errors).items()
        }
        files = [self._folder / name for name in OWN_FILES]
        status = "FAILED" if fit.failures else "FINISHED"
        outcome = " ".join(document.lead.alerts)
        summary = lead_as_markdown(document.lead)
        self._mlflow.finish(status, metrics, files, lambda: False, outcome, summary)
        print(f"GPU:    gpu={self._folder / GPU_FILE}\nReport: {self._folder / PAGE_FILE}")
        print(f"MLflow: {self._mlflow.uri}" + ("" if self._mlflow.complete else " (incomplete)"))
        return EXIT_INCOMPLETE if fit.failures else EXIT_OK

    def _changes(self, values: Values) -> dict[str, float]:
        return {knob.name: value for knob, value in zip(self._recipe.knobs, values, strict=True)}

    def _gpu(self, values: Values) -> engine.GpuConfig:
        """It keeps its name, by which sweeps find its shipped measurements."""
        return self._recipe.settings.gpu.replace(calibrated=True, **self._changes(values))
