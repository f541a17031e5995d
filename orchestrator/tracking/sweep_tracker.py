"""What a sweep tells MLflow."""

from collections import Counter
from collections.abc import Callable

from orchestrator import accuracy
from orchestrator.config import Settings
from orchestrator.dotted_keys import flatten
from orchestrator.ledger import Ledger
from orchestrator.point import Status
from orchestrator.progress import say
from orchestrator.store import CONFIG_FILE, REPORT_FILES, Store
from orchestrator.table import TABLE_FILE, Results
from orchestrator.tracking.link import LoggerLink
from orchestrator.tracking.uri import resolve_uri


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
        sweep = store.identity | {
            "uri": resolve_uri(settings.tracking_uri),
            "experiment": settings.experiment,
            "name": settings.name,
            "folder": str(store.folder.resolve()),
            "params": {key: str(value) for key, value in flatten(settings.resolved).items()},
            "tags": {"output_dir": str(store.folder.resolve())},
        }
        self._link = LoggerLink(sweep, say)

    def log_point(self, index: int) -> None:
        if self._logs_points:
            point = self._ledger.points[index]
            names = {"benchmark": point.benchmark, "gpu": point.gpu.name}
            params = names | point.params | point.gpu_axes
            self._link.log_point(str(point), params, self._ledger.row(index))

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
        files = [self._folder / name for name in (*REPORT_FILES, CONFIG_FILE, TABLE_FILE)]
        self._link.finish("FINISHED" if passed else "FAILED", metrics, files, interrupted)
        if not self._link.complete:
            return (
                f"{self._link.uri} is not up to date. Nothing is lost: "
                f"the same command with output_dir={self._folder} catches up."
            )
        if self._settings.tracking_uri is None:
            return f"{self._link.uri} (python -m orchestrator ui)"
        return self._link.uri
