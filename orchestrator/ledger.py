"""A sweep's rows while it runs, kept by column so that a large sweep stays small in memory."""

import json
from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import engine
from engine.disk_cache import digest
from orchestrator.errors import BadInput
from orchestrator.grid import Grid
from orchestrator.ground_truth import GroundTruth
from orchestrator.point import Point, Result, Status
from orchestrator.sources import benchmark_digest
from orchestrator.table import IDENTITY_COLUMNS, RESULT_COLUMNS, Results, Row, results_from_columns

NOT_RUN = Result(Status.SKIPPED, "the sweep ended before this point ran")
COUNTER_PREFIX = "counter."


def point_id(point: Point) -> str:
    """The same in every sweep that has this point, so that sweeps can be compared."""
    return digest(point.benchmark, json.dumps(point.params | point.gpu_axes, sort_keys=True))[:16]


def fingerprint(point: Point) -> str:
    """Covers everything that the point's result depends on."""
    params = json.dumps(point.params, sort_keys=True)
    code = benchmark_digest(point.file)
    return digest(point.benchmark, params, _gpu_digest(point.gpu), point.fidelity, code)


@lru_cache(maxsize=64)
def _gpu_digest(gpu: engine.GpuConfig) -> str:
    return digest(json.dumps(gpu.to_dict(), sort_keys=True))


class Ledger:
    """Every point has a row from the start, which says `skipped` until its result is in."""

    def __init__(self, grid: Grid, truth: GroundTruth) -> None:
        self.points = grid.points
        self.parameters = grid.parameters
        for name in self.parameters:
            if name in IDENTITY_COLUMNS or name in RESULT_COLUMNS:
                raise BadInput(f"a parameter cannot be named '{name}': the table has such a column")
        self._truth = truth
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
            self._set(index, identity | point.params | point.gpu_axes)
            refusal = grid.invalid.get(index)
            self.record(index, Result(Status.INVALID, refusal) if refusal else NOT_RUN)

    def record(self, index: int, result: Result) -> None:
        counters = {self._counter_column(name): value for name, value in result.counters.items()}
        self._counters.update(dict.fromkeys(counters))
        outcome = {
            "status": result.status.value,
            "missing": result.status is not Status.OK,
            "error": result.error,
            "fidelity": result.fidelity,
            "verified": result.verified,
            "sim_ms": result.sim_ms,
            "instructions": result.instructions,
            "wall_s": result.wall_s,
        }
        self._set(
            index, outcome | counters | self._truth.columns(self.points[index], result.sim_ms)
        )

    def mark_verified(self, index: int) -> None:
        """For a point whose outputs were checked in a run of their own."""
        self._set(index, {"verified": True})

    def cell(self, index: int, column: str) -> Any:
        return self._columns[column][index]

    def row(self, index: int) -> Row:
        """The row's values, without the nulls."""
        cells = ((name, values[index]) for name, values in self._columns.items())
        return {name: value for name, value in cells if value is not None}

    def results(self, metadata: Mapping[str, Any]) -> Results:
        return results_from_columns(self._columns, self.parameters, list(self._counters), metadata)

    def _counter_column(self, name: str) -> str:
        return COUNTER_PREFIX + name if name in self.parameters else name

    def _set(self, index: int, values: Mapping[str, Any]) -> None:
        for name, value in values.items():
            self._columns[name][index] = value
