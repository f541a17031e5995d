"""Running a calibration: trials on the actors, their MLflow runs, and the files that result."""

import dataclasses
import itertools
import math
import signal
import time
import uuid
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml

import engine
from orchestrator.calibrate.outcome import Checked, Outcome
from orchestrator.calibrate.recipe import Recipe
from orchestrator.calibrate.samples import Sample
from orchestrator.calibrate.search import Request, Search, SearchOver, Trial, Values
from orchestrator.dotted_keys import flatten
from orchestrator.errors import EXIT_INCOMPLETE, EXIT_OK, BadInput, SweepError
from orchestrator.pool import open_pool
from orchestrator.progress import say
from orchestrator.ray_runtime import check_reachable
from orchestrator.report import wording
from orchestrator.report.command import PAGE_FILE, SUMMARY_FILE, write_document
from orchestrator.report.document import to_terminal
from orchestrator.store import open_store
from orchestrator.tracking.link import LoggerLink
from orchestrator.tracking.uri import resolve_uri

if TYPE_CHECKING:
    from orchestrator.scheduler import Pool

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
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with open_store(settings.output_dir, settings.name) as store:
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
        self._mlflow = _open_mlflow(recipe, folder)

    def run(self) -> int:
        held_out = sum(sample.held_out for sample in self._samples)
        say(
            f"Fitting {wording.plural(len(self._recipe.knobs), 'parameter')} on "
            f"{wording.plural(len(self._samples) - held_out, 'point')}, with {held_out:,} held "
            f"out, in at most {self._recipe.trials} trials. Files go to {self._folder}"
        )
        try:
            _write_yaml(self._folder / RECIPE_FILE, self._recipe.values)
            with open_pool(self._recipe.settings) as pool:
                outcome = self._fit(pool)
            return self._conclude(outcome)
        except BaseException as error:
            status = "KILLED" if isinstance(error, KeyboardInterrupt) else "FAILED"
            self._mlflow.finish(status, {}, [], interrupted=lambda: True)
            if (self._folder / GPU_FILE).exists():
                say(f"Stopped early. The best GPU so far is {self._folder / GPU_FILE}")
            raise

    def _fit(self, pool: "Pool") -> Outcome:
        samples = self._samples
        before = pool.map([sample.point for sample in samples])
        # A point that fails at the start cannot judge a trial. The outcome reports it.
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
            points = [dataclasses.replace(samples[number].point, gpu=gpu) for number in held_out]
            after |= dict(zip(held_out, pool.map(points), strict=True))
        checked = [
            Checked(sample, before[number], after.get(number, before[number]))
            for number, sample in enumerate(samples)
        ]
        return Outcome(gpu, self._recipe.knobs, search.inert, checked, self._trials - 1)

    def _search(self, pool: "Pool", samples: Sequence[Sample], start_ms: Sequence[float]) -> Search:
        def simulate(requests: Sequence[Request]) -> list[list[float | None]]:
            if time.monotonic() > self._deadline:
                say("The search stops here, since budget_s has passed.")
                raise SearchOver
            points = []
            for values, numbers in requests:
                gpu = self._gpu(values)
                points += [dataclasses.replace(samples[n].point, gpu=gpu) for n in numbers]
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
                _write_yaml(self._folder / GPU_FILE, self._gpu(trial.values).to_dict())
        self._mlflow.log_point(name, self._changes(trial.values), row)

    def _conclude(self, outcome: Outcome) -> int:
        document = outcome.document()
        write_document(document, self._folder)
        print(to_terminal(document.lead, document.sections), flush=True)
        metrics = {
            f"{group.replace(' ', '_')}_{name}": value
            for group, errors in outcome.errors().items()
            for name, value in vars(errors).items()
        }
        files = [self._folder / name for name in OWN_FILES]
        status = "FAILED" if outcome.failures else "FINISHED"
        self._mlflow.finish(status, metrics, files, interrupted=lambda: False)
        print(f"GPU:    gpu={self._folder / GPU_FILE}\nReport: {self._folder / PAGE_FILE}")
        print(f"MLflow: {self._mlflow.uri}" + ("" if self._mlflow.complete else " (incomplete)"))
        return EXIT_INCOMPLETE if outcome.failures else EXIT_OK

    def _changes(self, values: Values) -> dict[str, float]:
        return {knob.name: value for knob, value in zip(self._recipe.knobs, values, strict=True)}

    def _gpu(self, values: Values) -> engine.GpuConfig:
        """It keeps its name, by which sweeps find its shipped measurements."""
        return self._recipe.settings.gpu.replace(calibrated=True, **self._changes(values))


def _open_mlflow(recipe: Recipe, folder: Path) -> LoggerLink:
    """A parent run, whose children will be the trials."""
    settings = recipe.settings
    params = flatten(settings.resolved) | recipe.values
    parent = {
        "sweep_id": uuid.uuid4().hex,
        "generation": 1,
        "uri": resolve_uri(settings.tracking_uri),
        "experiment": settings.experiment,
        "name": settings.name,
        "folder": str(folder.resolve()),
        "params": {key: str(value) for key, value in params.items()},
        "tags": {"output_dir": str(folder.resolve())},
    }
    return LoggerLink(parent, say)


def _write_yaml(path: Path, values: dict) -> None:
    partial = path.with_suffix(".partial")
    partial.write_text(yaml.safe_dump(values, sort_keys=False), encoding="utf-8")
    partial.replace(path)
