"""Running a sweep: from its grid to its table, its report and its MLflow runs."""

import math
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa

from engine.support.imports import without
from orchestrator import report
from orchestrator.cluster.connection import open_pool
from orchestrator.cluster.snapshot import Snapshot
from orchestrator.cluster.task import Task, make_task
from orchestrator.config.settings import Settings
from orchestrator.errors import EXIT_INCOMPLETE, EXIT_INTERRUPTED, EXIT_OK, PoolError, SweepError
from orchestrator.ground_truth import GroundTruth
from orchestrator.point import Result, Status
from orchestrator.report.document import to_terminal
from orchestrator.report.drawing import load_matplotlib
from orchestrator.results import accuracy
from orchestrator.results.store import REPORT_FILES, Store, open_store
from orchestrator.results.table import Results
from orchestrator.sweep.description import chips_of, describe
from orchestrator.sweep.early_stop import EarlyStop
from orchestrator.sweep.grid import Grid
from orchestrator.sweep.ledger import Ledger
from orchestrator.sweep.progress import Progress
from orchestrator.sweep.provenance import provenance
from orchestrator.sweep.sequel import Sequel
from orchestrator.sweep.tracker import SweepTracker
from orchestrator.terminal import outliving_its_reader, say, stopping_with

if TYPE_CHECKING:
    from orchestrator.cluster.pool import Pool

MIN_CHECKPOINT_INTERVAL_S = 0.5
# Rewriting the table takes longer as it grows, so it gets this share of the driver's time.
CHECKPOINT_SHARE = 0.02
MAX_NAMED_CHANGES = 3


def drive_sweep(
    settings: Settings, grid: Grid, truth: GroundTruth, sequel: Sequel, snapshot: Snapshot
) -> tuple[int, Path]:
    """Runs what the output folder lacks. Returns the exit status, and that folder."""
    with without("pandas"):
        pa.array([])  # pyarrow looks for pandas once
    ledger = Ledger(grid, truth, snapshot)
    with (
        open_store(settings.output_dir, settings.name, sequel.files) as store,
        _interruption() as interrupted,
        outliving_its_reader(),
    ):
        return _Sweep(settings, ledger, truth, store, sequel, interrupted).run(), store.folder


@contextmanager
def _interruption() -> Iterator[threading.Event]:
    """Turns a signal to stop into an event, so that it never cuts a step in half."""
    event = threading.Event()
    with stopping_with(lambda *_: event.set()):
        yield event


class _Sweep:
    def __init__(
        self,
        settings: Settings,
        ledger: Ledger,
        truth: GroundTruth,
        store: Store,
        sequel: Sequel,
        interrupted: threading.Event,
    ) -> None:
        self._settings = settings
        self._ledger = ledger
        self._store = store
        self._sequel = sequel
        self._interrupted = interrupted
        self._started = time.monotonic()
        self._next_checkpoint = 0.0
        self._unfinished = self._resume()
        self._tracker = SweepTracker(settings, ledger, store)
        self._metadata = {
            **describe(settings),
            "ground_truth": truth.describe(ledger.points),
            "provenance": provenance(),
            "identity": store.identity,
        }

    def run(self) -> int:
        folder = self._store.folder
        total = len(self._ledger.points)
        say(f"{self._settings.name}: {total:,} points on {chips_of(self._settings)}, in {folder}")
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
        except SweepError as error:
            self._tracker.abandon("FAILED", str(error))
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
        changes = ledger.snapshot.resume(self._store.earlier_inputs())
        for benchmark, changed in changes.items():
            say(f"The results of {benchmark} are outdated: {changed} has changed.")
        positions = defaultdict(list)  # two designs may be the same chip
        for index, fingerprint in enumerate(ledger.fingerprints):
            if ledger.points[index].benchmark not in changes:
                positions[fingerprint].append(index)
        failed: set[int] = set()
        outdated = set()
        for fingerprint, result in self._store.earlier_results():
            indices = positions.get(fingerprint, [])
            if result.status is Status.OK and indices:
                for index in indices:
                    ledger.record(index, result)
            elif result.status is Status.OK:
                outdated.add(fingerprint)
            elif result.status is not Status.SKIPPED:
                failed.update(indices)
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
        if not (self._unfinished or self._has_sequel_to_run()):
            return
        self._tracker.expect(self._unfinished.values())
        progress = Progress(len(self._unfinished))
        try:
            with (
                closing(progress),
                open_pool(self._settings, self._ledger.snapshot, self._must_stop) as pool,
            ):
                self._drive(pool, progress)
                self._run_sequel(pool)
        except PoolError as error:
            if not self._interrupted.is_set():
                self._skip(list(self._unfinished.values()), str(error))

    def _drive(self, pool: "Pool", progress: Progress) -> None:
        early_stop = EarlyStop(pool.promote)
        for point, status in zip(self._ledger.points, self._ledger.statuses, strict=True):
            if status == Status.OK:
                early_stop.trust(point.benchmark)
        pool.submit(self._unfinished.values())
        threading.Thread(target=load_matplotlib).start()  # for the report, while actors start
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

    def _has_sequel_to_run(self) -> bool:
        return not self._must_stop() and self._sequel.needs_pool(self._ledger)

    def _run_sequel(self, pool: "Pool") -> None:
        for index, log in self._sequel.revise(self._ledger, pool, self._must_stop):
            self._store.save_log(self._ledger.cell(index, "point_id"), log)
            self._tracker.log_point(index)
            if time.monotonic() > self._next_checkpoint:
                self._checkpoint()

    def _finish_point(self, task: Task, result: Result, progress: Progress) -> None:
        self._store.append(
            self._ledger.fingerprints[task.index], result, self._ledger.snapshot.take_news()
        )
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
        self._ledger.snapshot.take_news()  # the table has them
        took_s = time.monotonic() - began
        self._next_checkpoint = began + max(took_s / CHECKPOINT_SHARE, MIN_CHECKPOINT_INTERVAL_S)
        return results

    def _conclude(self, results: Results) -> int:
        folder = self._store.folder
        if changed := self._ledger.snapshot.unguarded_changes():
            say(
                f"{', '.join(changed[:MAX_NAMED_CHANGES])} changed during the sweep. "
                "If compiled code or another program reads that, points may have seen both "
                "versions. A resume runs them again."
            )
        with self._store.writing():
            lead = report.write_report(results, folder, self._sequel.sections(results))
            is_complete = self._sequel.write(self._ledger, folder)
        expected = {Status.OK, Status.INVALID} if self._settings.allow_invalid else {Status.OK}
        verdict = accuracy.check_gate(results)
        passed = expected.issuperset(self._ledger.statuses) and (verdict is None or verdict.passed)
        passed = passed and is_complete
        print(to_terminal(lead), flush=True)
        tracking = self._tracker.finish(results, lead, passed, self._interrupted.is_set)
        print(f"Results: {folder}\nReport:  {folder / REPORT_FILES[0]}\nMLflow:  {tracking}")
        if self._interrupted.is_set():
            return EXIT_INTERRUPTED
        return EXIT_OK if passed else EXIT_INCOMPLETE
