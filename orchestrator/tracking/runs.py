"""A sweep's MLflow runs: a parent, and a child for each point. Every step can be repeated."""

import math
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from engine.support.disk_cache import digest
from orchestrator.text import storable
from orchestrator.tracking.client import open_client
from orchestrator.tracking.views import (
    NOTE_TAG,
    PARENT_TAG,
    SWEEP_TAG,
    save_points_view,
    sweeps_page,
)

GENERATION_TAG = "wavesweep.generation"
POINT_TAG = "point_id"
OUTCOME_TAG = "wavesweep.outcome"
# A point whose row differs in these is logged again.
OUTCOME_COLUMNS = ("status", "error", "verified", "sim_ms", "calibrated", "real_ms", "excluded")
MAX_NAME_LENGTH = 250
MAX_TEXT_LENGTH = 5000
_OUTCOMES = {"FINISHED": "ok", "FAILED": "failed", "KILLED": "interrupted"}


class _Child(NamedTuple):
    run_id: str
    status: str
    outcome: str
    start_ms: int


class SweepRuns:
    """Picks up the runs that earlier attempts at the same sweep left in the store."""

    def __init__(self, sweep: Mapping[str, Any]) -> None:
        self._sweep = sweep
        self._client, self.experiment_id = open_client(sweep["uri"], sweep["experiment"])
        self._children: dict[str, _Child] = {}
        self.parent_id = self._open_parent()
        self._link = self._save_views()

    def expect_point(self, name: str, params: dict[str, Any], point_id: str) -> None:
        """Opens a run ahead of its result, which then takes half as long to log."""
        if point_id not in self._children:
            run_id, start_ms = self._create(name, {POINT_TAG: point_id, PARENT_TAG: self.parent_id})
            self._children[point_id] = _Child(run_id, "RUNNING", "", start_ms)
            self._log(run_id, params, {}, {})

    def log_point(self, name: str, params: dict[str, Any], row: dict[str, Any]) -> None:
        status = "FAILED" if row["missing"] else "FINISHED"
        outcome = digest(repr([row.get(column) for column in OUTCOME_COLUMNS]))
        earlier = self._children.get(row["point_id"])
        if earlier and (earlier.status, earlier.outcome) == (status, outcome):
            return
        values = {key: value for key, value in row.items() if key not in params}
        metrics = {key: value for key, value in values.items() if type(value) in (int, float)}
        if "rel_error" in metrics:
            metrics["abs_error"] = abs(metrics["rel_error"])
        tags = {key: value for key, value in values.items() if key not in metrics}
        tags |= {PARENT_TAG: self.parent_id, OUTCOME_TAG: outcome}
        if earlier:
            run_id, start_ms, was_waiting = earlier.run_id, earlier.start_ms, not earlier.outcome
            if not (was_waiting or "error" in tags) and self._has_error(run_id):
                self._client.delete_tag(run_id, "error")
            self._log(run_id, {} if earlier.status == "RUNNING" else params, metrics, tags)
        else:
            run_id, start_ms = self._create(name, tags)
            self._log(run_id, params, metrics, {})
        # A run lasts as long as its simulation did, whenever it was opened.
        end_ms = start_ms + math.ceil(1000 * row.get("wall_s", 0))
        self._client.set_terminated(run_id, status, end_ms)
        self._children[row["point_id"]] = _Child(run_id, status, outcome, start_ms)

    def finish(
        self,
        status: str,
        metrics: dict[str, float],
        files: list[str],
        outcome: str = "",
        summary: str = "",
    ) -> None:
        """`outcome` says in a line how the sweep ended, and `summary` in Markdown what it found."""
        for child in self._children.values():
            if child.status == "RUNNING":
                self._client.set_terminated(child.run_id, "KILLED")
        note = f"{self._link}\n\n{summary}"
        self._log(
            self.parent_id, {}, metrics, {"outcome": outcome or _OUTCOMES[status], NOTE_TAG: note}
        )
        self._client.set_terminated(self.parent_id, status)
        for file in files:
            if Path(file).exists():
                self._client.log_artifact(self.parent_id, file)

    def _save_views(self) -> str:
        """Returns a link to the points, in Markdown."""
        store, sweep = (self._client, self.experiment_id), self._sweep
        sweeps_page(*store)
        if not sweep.get("points"):
            return ""
        page = save_points_view(*store, self.parent_id, sweep["name"], **sweep["points"])
        self._log(self.parent_id, {}, {}, {NOTE_TAG: (link := f"[List its points]({page})")})
        return link

    def _has_error(self, run_id: str) -> bool:
        return "error" in self._client.get_run(run_id).data.tags

    def _open_parent(self) -> str:
        sweep = self._sweep
        tags = {SWEEP_TAG: sweep["sweep_id"], GENERATION_TAG: str(sweep["generation"])}
        parent = None
        for run in self._search(SWEEP_TAG, sweep["sweep_id"]):
            children = list(self._search(PARENT_TAG, run.info.run_id))
            for abandoned in (run, *children):
                if abandoned.info.status == "RUNNING":
                    self._client.set_terminated(abandoned.info.run_id, "KILLED")
            if run.data.tags[GENERATION_TAG] == tags[GENERATION_TAG]:
                parent = run
                # A run that was left open may lack its params.
                self._children = {
                    child.data.tags[POINT_TAG]: _Child(
                        child.info.run_id,
                        child.info.status.replace("RUNNING", "KILLED"),
                        child.data.tags.get(OUTCOME_TAG, ""),
                        child.info.start_time,
                    )
                    for child in children
                }
        if parent is None:
            run_id, _ = self._create(sweep["name"], tags | sweep["tags"])
            self._log(run_id, sweep["params"], {}, {})
            return run_id
        # MLflow's params cannot change, so the settings that a resume changed become tags.
        logged = parent.data.params
        new = {key: value for key, value in sweep["params"].items() if key not in logged}
        changed = {
            f"resumed.{key}": value
            for key, value in _texts(sweep["params"]).items()
            if key in logged and logged[key] != value
        }
        self._client.update_run(parent.info.run_id, status="RUNNING")
        changed["outcome"] = "resumed"
        self._log(parent.info.run_id, new, {}, changed)
        return parent.info.run_id

    def _search(self, tag: str, value: str) -> Iterator[Any]:
        condition = f"tags.`{tag}` = '{value}'"
        token = None
        while True:
            page = self._client.search_runs([self.experiment_id], condition, page_token=token)
            yield from page
            if not (token := page.token):
                return

    def _create(self, name: str, tags: Mapping[str, Any]) -> tuple[str, int]:
        """The run's id and start."""
        name = storable(name)[:MAX_NAME_LENGTH]
        run = self._client.create_run(self.experiment_id, None, _texts(tags), name).info
        return run.run_id, run.start_time

    def _log(
        self,
        run_id: str,
        params: Mapping[str, Any],
        metrics: Mapping[str, float],
        tags: Mapping[str, Any],
    ) -> None:
        from mlflow.entities import Metric, Param, RunTag

        now_ms = int(1000 * time.time())
        self._client.log_batch(
            run_id,
            [Metric(key, value, now_ms, 0) for key, value in _finite(metrics).items()],
            [Param(key, value) for key, value in _texts(params).items()],
            [RunTag(key, value) for key, value in _texts(tags).items()],
        )


def _texts(values: Mapping[str, Any]) -> dict[str, str]:
    return {key: storable(str(value))[:MAX_TEXT_LENGTH] for key, value in values.items()}


def _finite(metrics: Mapping[str, float]) -> dict[str, float]:
    return {key: float(value) for key, value in metrics.items() if math.isfinite(value)}
