"""A sweep's rows while it runs, kept by column so that a large sweep stays small in memory."""

import json
from collections import ChainMap, defaultdict
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import engine
from engine.support.disk_cache import digest
from orchestrator.cluster.snapshot import Snapshot
from orchestrator.cluster.sources import own_code, sweeps_compiler
from orchestrator.errors import BadInput
from orchestrator.ground_truth import GroundTruth
from orchestrator.point import RESULT_FIELDS, GridPoint, Result, Status
from orchestrator.results.table import (
    COUNTER_PREFIX,
    IDENTITY_COLUMNS,
    INPUTS_MARK,
    RESULT_COLUMNS,
    Results,
    Row,
    results_from_columns,
)
from orchestrator.sweep.grid import Grid

NOT_RUN = Result(Status.SKIPPED, "the sweep ended before this point ran")


def point_id(point: GridPoint) -> str:
    """The same in every sweep that has this point, so that sweeps can be compared."""
    return digest(point.benchmark, json.dumps(point.settings, sort_keys=True))[:16]


def fingerprint(point: GridPoint) -> str:
    """Covers all that a result depends on but a user's files, whose digest the table adds."""
    params = json.dumps(point.params, sort_keys=True)
    code = f"{own_code().digest} {sweeps_compiler()} {bool(point.file)}"
    code += f" checked {point.accept}" * point.check
    return digest(point.benchmark, params, _gpu_digest(point.gpu), point.fidelity, code)


@lru_cache(maxsize=64)
def _gpu_digest(gpu: engine.GpuConfig) -> str:
    return digest(json.dumps(gpu.to_dict(), sort_keys=True))


class Ledger:
    """Every point has a row from the start, which says `skipped` until its result is in."""

    def __init__(self, grid: Grid, truth: GroundTruth, snapshot: Snapshot | None = None) -> None:
        self.points = grid.points
        self.parameters = grid.parameters
        self._derived = grid.derived
        for name in self.parameters:
            if name in IDENTITY_COLUMNS or name in RESULT_COLUMNS:
                raise BadInput(f"a parameter cannot be named '{name}': the table has such a column")
        self._truth = truth
        self.snapshot = snapshot or Snapshot()
        self._counters: dict[str, None] = {}
        self._columns: dict[str, list[Any]] = defaultdict(lambda: [None] * len(self.points))
        self.fingerprints = self._columns["fingerprint"]
        self.statuses = self._columns["status"]
        for index, point in enumerate(self.points):
            identity = {
                "point_id": point_id(point),
                "fingerprint": fingerprint(point),
                "benchmark": point.benchmark,
                "gpu": point.gpu.name,
            }
            self._set(index, identity | point.settings)
            refusal = grid.invalid.get(index)
            self.record(index, Result(Status.INVALID, refusal) if refusal else NOT_RUN)

    def record(self, index: int, result: Result) -> None:
        counters = {self._counter_column(name): value for name, value in result.counters.items()}
        self._counters.update(dict.fromkeys(counters))
        point = self.points[index]
        outcome = {name: getattr(result, name) for name in RESULT_FIELDS} | {
            "status": result.status.value,
            "missing": result.status is not Status.OK,
            "calibrated": None if result.sim_ms is None else point.gpu.calibrated,
        }
        self._set(index, outcome | counters | self._truth.columns(point, result.sim_ms))

    def mark_verified(self, index: int) -> None:
        """For a point whose outputs were compared in a run of their own, under the checker."""
        self._set(index, {"verified": True, "checked": True})

    def cell(self, index: int, column: str) -> Any:
        return self._columns[column][index]

    def row(self, index: int) -> Row:
        """The row's values, without the nulls."""
        cells = ((name, values[index]) for name, values in self._columns.items())
        row = {name: value for name, value in cells if value is not None}
        return row | {"fingerprint": self._whole_fingerprint(index)}

    def results(self, metadata: Mapping[str, Any]) -> Results:
        whole = list(map(self._whole_fingerprint, range(len(self.points))))
        columns = ChainMap({"fingerprint": whole}, self._columns)
        metadata = {**metadata, "derived": self._derived, "inputs": self.snapshot.stored()}
        return results_from_columns(columns, self.parameters, list(self._counters), metadata)

    def _whole_fingerprint(self, index: int) -> str:
        inputs = self.snapshot.digest(self.points[index].benchmark)
        return self.fingerprints[index] + (INPUTS_MARK + inputs if inputs else "")

    def _counter_column(self, name: str) -> str:
        is_taken = name in self.parameters or name in RESULT_COLUMNS
        return COUNTER_PREFIX + name if is_taken else name

    def _set(self, index: int, values: Mapping[str, Any]) -> None:
        for name, value in values.items():
            self._columns[name][index] = value
