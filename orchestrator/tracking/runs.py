"""A sweep's MLflow runs: a parent, and a child for each point. Every step can be repeated."""

import math
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from engine.disk_cache import digest
from orchestrator.tracking.client import open_client

PARENT_TAG = "mlflow.parentRunId"
SWEEP_TAG = "wavesweep.sweep_id"
GENERATION_TAG = "wavesweep.generation"
POINT_TAG = "point_id"
OUTCOME_TAG = "wavesweep.outcome"
# A point whose row differs in these is logged again.
OUTCOME_COLUMNS = ("status", "error", "verified", "sim_ms", "real_ms", "excluded")
MAX_TEXT_LENGTH = 5000


class SweepRuns:
    """Picks up the runs that earlier attempts at the same sweep left in the store."""

    def __init__(self, sweep: Mapping[str, Any]) -> None:
        self._sweep = sweep
        self._client, self.experiment_id = open_client(sweep["uri"], sweep["experiment"])
        self._children: dict[str, Any] = {}
        self._run_ids: dict[str, str] = {}  # tuning logs a winner again once it is validated
        self.parent_id = self._open_parent()

    def log_point(self, name: str, params: dict[str, Any], row: dict[str, Any]) -> None:
        outcome = digest(repr([row.get(column) for column in OUTCOME_COLUMNS]))
        earlier = self._children.pop(row["point_id"], None)
        if earlier:
            self._run_ids[row["point_id"]] = earlier.info.run_id
        if earlier and earlier.data.tags.get(OUTCOME_TAG) == outcome and earlier.info.end_time:
            status = "FAILED" if row["missing"] else "FINISHED"
            if earlier.info.status == status:
                return
        values = {key: value for key, value in row.items() if key not in params}
        metrics = {key: value for key, value in values.items() if type(value) in (int, float)}
        if "rel_error" in metrics:
            metrics["abs_error"] = abs(metrics["rel_error"])
        tags = {key: value for key, value in values.items() if key not in metrics}
        tags |= {PARENT_TAG: self.parent_id, OUTCOME_TAG: outcome}
        if run_id := self._run_ids.get(row["point_id"]):
            if earlier and "error" in earlier.data.tags and "error" not in tags:
                self._client.delete_tag(run_id, "error")
            self._log(run_id, params, metrics, tags)
        else:
            run_id = self._run_ids[row["point_id"]] = self._create(name, tags)
            self._log(run_id, params, metrics)
        self._client.set_terminated(run_id, "FAILED" if row["missing"] else "FINISHED")

    def finish(self, status: str, metrics: dict[str, float], files: list[str]) -> None:
        self._log(self.parent_id, metrics=metrics)
        self._client.set_terminated(self.parent_id, status)
        for file in files:
            if Path(file).exists():
                self._client.log_artifact(self.parent_id, file)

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
                self._children = {child.data.tags.get(POINT_TAG): child for child in children}
        if parent is None:
            run_id = self._create(sweep["name"], tags | sweep["tags"])
            self._log(run_id, sweep["params"])
            return run_id
        # MLflow's params cannot change, so the settings that a resume changed become tags.
        logged = parent.data.params
        new = {key: value for key, value in sweep["params"].items() if key not in logged}
        changed = {
            f"resumed.{key}": value
            for key, value in sweep["params"].items()
            if key in logged and logged[key] != _text(value)
        }
        self._client.update_run(parent.info.run_id, status="RUNNING")
        self._log(parent.info.run_id, new, tags=changed)
        return parent.info.run_id

    def _search(self, tag: str, value: str) -> Iterator[Any]:
        condition = f"tags.`{tag}` = '{value}'"
        token = None
        while True:
            page = self._client.search_runs([self.experiment_id], condition, page_token=token)
            yield from page
            if not (token := page.token):
                return

    def _create(self, name: str, tags: Mapping[str, Any]) -> str:
        texts = {key: _text(value) for key, value in tags.items()}
        return self._client.create_run(self.experiment_id, None, texts, name[:250]).info.run_id

    def _log(
        self,
        run_id: str,
        params: Mapping[str, Any] | None = None,
        metrics: Mapping[str, float] | None = None,
        tags: Mapping[str, Any] | None = None,
    ) -> None:
        from mlflow.entities import Metric, Param, RunTag

        now_ms = int(1000 * time.time())
        finite = {key: value for key, value in (metrics or {}).items() if math.isfinite(value)}
        self._client.log_batch(
            run_id,
            [Metric(key, float(value), now_ms, 0) for key, value in finite.items()],
            [Param(key, _text(value)) for key, value in (params or {}).items()],
            [RunTag(key, _text(value)) for key, value in (tags or {}).items()],
        )


def _text(value: object) -> str:
    return str(value)[:MAX_TEXT_LENGTH]
