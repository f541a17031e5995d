"""What a sweep tells MLflow."""

import heapq
import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from orchestrator.cluster.task import Task
from orchestrator.config.settings import Settings
from orchestrator.point import DESIGN, GridPoint, Status, Value
from orchestrator.report import wording
from orchestrator.report.document import Lead, lead_as_markdown
from orchestrator.results import accuracy
from orchestrator.results.store import CONFIG_FILE, REPORT_FILES, Store
from orchestrator.results.study import Study, is_study
from orchestrator.results.table import TABLE_FILE, Results
from orchestrator.sweep.description import described_designs, title_of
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
        self._naming = _naming_columns(ledger.points) if self._logs_points else {}
        self._link = LoggerLink(
            settings,
            store.folder,
            store.identity,
            title_of(settings),
            self._listing() if self._logs_points else None,
            {f"designs.{n}": each for n, each in enumerate(described_designs(settings), start=1)},
        )

    def expect(self, tasks: Iterable[Task]) -> None:
        """While Ray starts, MLflow has time to open the runs of the first points."""
        if self._logs_points:
            for task in heapq.nsmallest(RUNS_OPENED_AHEAD, tasks, key=lambda task: task.cost):
                point_id = self._ledger.cell(task.index, "point_id")
                self._link.expect_point(*self._name_and_params(task.index), point_id)

    def log_point(self, index: int) -> None:
        if self._logs_points:
            self._link.log_point(*self._name_and_params(index), self._ledger.row(index))

    def abandon(self, status: str, reason: str = "") -> None:
        self._link.finish(status, {}, [], lambda: True, reason)

    def finish(
        self, results: Results, lead: Lead, passed: bool, interrupted: Callable[[], bool]
    ) -> str:
        """Returns a line that says where the runs are, or how to catch up."""
        counts = Counter(self._ledger.statuses)
        points = counts.total()
        metrics = {
            "points": points,
            "missing_points": points - counts[Status.OK],
            **{f"{status}_points": counts[status] for status in Status},
            "wall_s": results.metadata["wall_s"],
            **_findings(results),
        }
        if estimates := results.table["sampling_error"].drop_null().to_pylist():
            metrics["worst_sampling_error"] = max(estimates)
        files = [self._folder / name for name in (*REPORT_FILES, CONFIG_FILE, TABLE_FILE)]
        # Failures come first among the alerts.
        outcome = "" if passed else " ".join(lead.alerts) or "failed: see report.html"
        summary = lead_as_markdown(lead)
        status = "FINISHED" if passed else "FAILED"
        self._link.finish(status, metrics, files, interrupted, outcome, summary)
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
        return self._name(point), names | point.settings

    def _name(self, point: GridPoint) -> str:
        """Only what tells it from the sweep's other points, since a list cuts long names short."""
        values = point.settings
        words = [
            str(values[name]) if name == DESIGN else f"{name}={wording.brief(name, values[name])}"
            for name in self._naming[point.benchmark]
            if name in values
        ]
        return " ".join([point.benchmark] * (len(self._naming) > 1 or not words) + words)

    def _listing(self) -> dict[str, Any]:
        names = dict.fromkeys(name for each in self._naming.values() for name in each)
        return {
            "parameters": ["benchmark"] * (len(self._naming) > 1) + list(names),
            "metrics": ["sim_ms", "real_ms", "rel_error"],
            "name_length": max(len(self._name(point)) for point in self._ledger.points),
        }


def _naming_columns(points: Iterable[GridPoint]) -> dict[str, list[str]]:
    """Those that vary within each benchmark."""
    values: dict[str, dict[str, set[Value]]] = defaultdict(lambda: defaultdict(set))
    for point in points:
        columns = values[point.benchmark]
        for name, value in point.settings.items():
            columns[name].add(value)
    return {
        benchmark: [name for name, seen in columns.items() if len(seen) > 1]
        for benchmark, columns in values.items()
    }


def _findings(results: Results) -> dict[str, float]:
    """The figures by which sweeps are compared."""
    findings = {}
    if times := list(filter(None, results.table["sim_ms"].to_pylist())):
        findings["geomean_sim_ms"] = statistics.geometric_mean(times)
    if not is_study(results):
        return findings | accuracy.accuracy_metrics(accuracy.sweep_accuracy(results))
    speedups = list(filter(None, Study(results).summary["speedup"].to_pylist()[1:]))
    return findings | ({"best_speedup": max(speedups)} if speedups else {})
