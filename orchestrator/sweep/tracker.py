"""What a sweep tells MLflow."""

import heapq
from collections import Counter
from collections.abc import Callable, Iterable

from orchestrator.cluster.task import Task
from orchestrator.config.settings import Settings
from orchestrator.point import Status, Value
from orchestrator.results import accuracy
from orchestrator.results.store import CONFIG_FILE, REPORT_FILES, Store
from orchestrator.results.table import TABLE_FILE, Results
from orchestrator.sweep.ledger import Ledger
from orchestrator.terminal import say
from orchestrator.tracking.link import LoggerLink

RUNS_OPENED_AHEAD = 256


class SweepTracker:
    def __init__(self, settings: Settings, ledger: Ledger, store: Store) -> None:
        self._settings = settings
        self._ledger = ledger
        self._folder = store.folder
        self._logs_points = len(ledger.points) <= settings.max_point_runs
        if not self._logs_points:
            say(
                f"With more than {settings.max_point_runs:,} points (mlflow.max_point_runs), "
                "MLflow gets the table in place of a run for each point."
            )
        self._link = LoggerLink(settings, store.folder, store.identity)

    def expect(self, tasks: Iterable[Task]) -> None:
        """While Ray starts, MLflow has time to open the runs of the first points."""
        if self._logs_points:
            for task in heapq.nsmallest(RUNS_OPENED_AHEAD, tasks, key=lambda task: task.cost):
                point_id = self._ledger.cell(task.index, "point_id")
                self._link.expect_point(*self._name_and_params(task.index), point_id)

    def log_point(self, index: int) -> None:
        if self._logs_points:
            self._link.log_point(*self._name_and_params(index), self._ledger.row(index))

    def abandon(self, status: str) -> None:
        self._link.finish(status, {}, [], interrupted=lambda: True)

    def finish(self, results: Results, passed: bool, interrupted: Callable[[], bool]) -> str:
        """Returns a line that says where the runs are, or how to catch up."""
        counts = Counter(self._ledger.statuses)
        points = counts.total()
        metrics = {
            "points": points,
            "missing_points": points - counts[Status.OK],
            **{f"{status}_points": counts[status] for status in Status},
            "wall_s": results.metadata["wall_s"],
            **accuracy.accuracy_metrics(accuracy.sweep_accuracy(results)),
        }
        if estimates := results.table["sampling_error"].drop_null().to_pylist():
            metrics["worst_sampling_error"] = max(estimates)
        files = [self._folder / name for name in (*REPORT_FILES, CONFIG_FILE, TABLE_FILE)]
        self._link.finish("FINISHED" if passed else "FAILED", metrics, files, interrupted)
        if not self._link.complete:
            return (
                f"{self._link.uri} is not up to date. Nothing is lost: "
                f"the same command with output_dir={self._folder} catches up."
            )
        if self._settings.tracking_uri is None:
            return f"{self._link.uri} (wavesweep ui)"
        return self._link.uri

    def _name_and_params(self, index: int) -> tuple[str, dict[str, Value]]:
        point = self._ledger.points[index]
        names = {"benchmark": point.benchmark, "gpu": point.gpu.name}
        return str(point), names | point.params | point.gpu_axes
