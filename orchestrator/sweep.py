"""Running a sweep: from its grid to its table, its report and its MLflow runs."""

import math
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

from orchestrator import accuracy, report
from orchestrator.config import Settings
from orchestrator.early_stop import EarlyStop
from orchestrator.errors import EXIT_INCOMPLETE, EXIT_INTERRUPTED, EXIT_OK, PoolError, SweepError
from orchestrator.grid import Grid
from orchestrator.ground_truth import GroundTruth
from orchestrator.ledger import Ledger
from orchestrator.point import Result, Status
from orchestrator.pool import open_pool
from orchestrator.progress import Progress, say
from orchestrator.provenance import provenance
from orchestrator.store import REPORT_FILES, Store, open_store
from orchestrator.table import Results
from orchestrator.task import Task, make_task
from orchestrator.tracking.sweep_tracker import SweepTracker
from orchestrator.tuning import LIBRARY_FILES

if TYPE_CHECKING:
    from orchestrator.scheduler import Pool

MIN_CHECKPOINT_INTERVAL_S = 0.5
# Rewriting the table takes longer as it grows, so it gets this share of the driver's time.
CHECKPOINT_SHARE = 0.02


def run_sweep(settings: Settings, grid: Grid, truth: GroundTruth) -> int:
    """Runs what the output folder lacks, and returns the exit status."""
    ledger = Ledger(grid, truth)
    with open_store(settings.output_dir, settings.name) as store, _interruption() as interrupted:
        return _Sweep(settings, ledger, truth, store, interrupted).run()


@contextmanager
def _interruption() -> Iterator[threading.Event]:
    """Turns Ctrl-C and SIGTERM into an event, so that they never cut a step in half."""
    event = threading.Event()
    signals = (signal.SIGINT, signal.SIGTERM)
    earlier = {number: signal.signal(number, lambda *_: event.set()) for number in signals}
    try:
        yield event
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


class _Sweep:
    def __init__(
        self,
        settings: Settings,
        ledger: Ledger,
        truth: GroundTruth,
        store: Store,
        interrupted: threading.Event,
    ) -> None:
        self._settings = settings
        self._ledger = ledger
        self._store = store
        self._interrupted = interrupted
        self._started = time.monotonic()
        self._next_checkpoint = 0.0
        self._unfinished = self._resume()
        self._tracker = SweepTracker(settings, ledger, store)
        self._tuner = None
        if settings.tune:
            from orchestrator.tuning.winners import Tuner  # loads the GEMM generator

            self._tuner = Tuner(ledger)
        self._metadata = {
            "config": settings.resolved,
            "gpu": settings.gpu.to_dict(),
            "ground_truth": truth.describe(ledger.points),
            "provenance": provenance(),
            "identity": store.identity,
        }

    def run(self) -> int:
        folder = self._store.folder
        total = len(self._ledger.points)
        say(f"{self._settings.name}: {total:,} points on {self._settings.gpu.name}, in {folder}")
        self._announce_invalid()
        self._checkpoint()
        self._store.save_config(self._metadata["config"])
        for index in range(total):
            if index not in self._unfinished:
                self._tracker.log_point(index)
        try:
            self._simulate()
            results = self._checkpoint()
            if not self._interrupted.is_set():
                return self._conclude(results)
        except SweepError:
            self._tracker.abandon("FAILED")
            raise
        self._tracker.abandon("KILLED")
        done = self._ledger.statuses.count(Status.OK)
        say(
            f"Interrupted with {done:,} of {total:,} points stored. Resume with output_dir={folder}"
        )
        return EXIT_INTERRUPTED

    def _announce_invalid(self) -> None:
        statuses = self._ledger.statuses
        if Status.INVALID in statuses:
            example = self._ledger.cell(statuses.index(Status.INVALID), "error")
            say(f"{statuses.count(Status.INVALID):,} points are invalid. The first: {example}")

    def _resume(self) -> dict[int, Task]:
        """Takes over the folder's results that still hold. Returns the tasks that are left."""
        ledger = self._ledger
        positions = {fingerprint: index for index, fingerprint in enumerate(ledger.fingerprints)}
        failed, outdated = set(), set()
        for fingerprint, result in self._store.earlier_results():
            index = positions.get(fingerprint)
            if result.status is Status.OK and index is not None:
                ledger.record(index, result)
            elif result.status is Status.OK:
                outdated.add(fingerprint)
            elif result.status is not Status.SKIPPED:
                failed.add(index)
        if outdated:
            say(
                f"{len(outdated):,} stored results are of other points, another GPU or other code. "
                f"The earlier sweep is kept in {self._store.set_aside()}"
            )
        if reused := ledger.statuses.count(Status.OK):
            say(f"Resuming: {reused:,} results are reused.")
        return {
            index: make_task(index, point, index in failed)
            for index, point in enumerate(ledger.points)
            if ledger.statuses[index] == Status.SKIPPED
        }

    def _simulate(self) -> None:
        if self._settings.budget_s == 0:
            self._skip_for_budget()
        if not (self._unfinished or self._has_winners_to_validate()):
            return
        progress = Progress(len(self._unfinished))
        try:
            with closing(progress), open_pool(self._settings) as pool:
                self._drive(pool, progress)
                self._validate_winners(pool)
        except PoolError as error:
            if not self._interrupted.is_set():
                self._skip(list(self._unfinished.values()), str(error))

    def _drive(self, pool: "Pool", progress: Progress) -> None:
        early_stop = EarlyStop(pool.promote)
        for point, status in zip(self._ledger.points, self._ledger.statuses, strict=True):
            if status == Status.OK:
                early_stop.trust(point.benchmark)
        pool.submit(self._unfinished.values())
        while pool.busy and not self._interrupted.is_set():
            if self._is_over_budget():
                self._skip_for_budget()
                return
            for task, result in pool.poll():
                self._finish_point(task, result, progress)
                if hopeless := early_stop.observe(task, result):
                    withdrawn = pool.withdraw(task.point.benchmark)
                    progress.drop(len(withdrawn))
                    self._skip(withdrawn, hopeless)
            progress.refresh(pool.ready_actors)
            if self._store.is_behind and time.monotonic() > self._next_checkpoint:
                self._checkpoint()

    def _is_over_budget(self) -> bool:
        budget_s = math.inf if self._settings.budget_s is None else self._settings.budget_s
        return time.monotonic() - self._started > budget_s

    def _must_stop(self) -> bool:
        return self._interrupted.is_set() or self._is_over_budget()

    def _has_winners_to_validate(self) -> bool:
        return bool(self._tuner and not self._must_stop() and self._tuner.validations())

    def _validate_winners(self, pool: "Pool") -> None:
        if self._tuner is None:
            return
        for index, log in self._tuner.validate(pool, self._must_stop):
            self._store.save_log(self._ledger.cell(index, "point_id"), log)
            self._tracker.log_point(index)
            if time.monotonic() > self._next_checkpoint:
                self._checkpoint()

    def _finish_point(self, task: Task, result: Result, progress: Progress) -> None:
        self._store.append(self._ledger.fingerprints[task.index], result)
        self._record(task, result)
        log = self._store.save_log(self._ledger.cell(task.index, "point_id"), result.log)
        progress.advance(task.point, result, log)

    def _skip_for_budget(self) -> None:
        reason = f"the sweep's budget of {self._settings.budget_s:g} s ended (budget_s)"
        self._skip(list(self._unfinished.values()), reason)

    def _skip(self, tasks: list[Task], reason: str) -> None:
        if tasks:
            say(f"Skipping {len(tasks):,} points: {reason}")
        for task in tasks:
            self._record(task, Result(Status.SKIPPED, reason))

    def _record(self, task: Task, result: Result) -> None:
        del self._unfinished[task.index]
        self._ledger.record(task.index, result)
        self._tracker.log_point(task.index)

    def _checkpoint(self) -> Results:
        began = time.monotonic()
        results = self._ledger.results(self._metadata | {"wall_s": began - self._started})
        self._store.save_table(results)
        took_s = time.monotonic() - began
        self._next_checkpoint = began + max(took_s / CHECKPOINT_SHARE, MIN_CHECKPOINT_INTERVAL_S)
        return results

    def _conclude(self, results: Results) -> int:
        folder = self._store.folder
        with self._store.writing():
            report.write_report(results, folder)
            is_tuned = self._tuner is None or self._tuner.write_library(folder)
        expected = {Status.OK, Status.INVALID} if self._settings.allow_invalid else {Status.OK}
        verdict = accuracy.check_gate(results)
        passed = expected.issuperset(self._ledger.statuses) and (verdict is None or verdict.passed)
        passed = passed and is_tuned
        print(report.headline(results), flush=True)
        if self._tuner and (folder / LIBRARY_FILES[0]).exists():
            print(f"Library: {folder / LIBRARY_FILES[0]}")
        tracking = self._tracker.finish(results, passed, self._interrupted.is_set)
        print(f"Results: {folder}\nReport:  {folder / REPORT_FILES[0]}\nMLflow:  {tracking}")
        if self._interrupted.is_set():
            return EXIT_INTERRUPTED
        return EXIT_OK if passed else EXIT_INCOMPLETE
