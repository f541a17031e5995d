"""Measured points, indexed by the parameters that their files give."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import engine
from orchestrator.point import GPU_PREFIX, GridPoint, Value, gpu_values

MAX_LISTED_UNCOVERED = 1000


@dataclass(frozen=True, eq=False, slots=True)
class Measurement:
    benchmark: str
    given: dict[str, Value]
    """What the file states, such as `size` and `gpu.clock_mhz`. A point that agrees matches."""
    real_ms: float
    std_ms: float | None = None
    """The sample standard deviation of repeated rows."""
    reps: int = 1
    excluded_reason: str | None = None
    implied: Mapping[str, Value] = field(default_factory=dict)
    """How the published program ran, where its table does not say."""

    @property
    def params(self) -> dict[str, Value]:
        """The parameters to simulate this row with. The others take their defaults."""
        return {**self.implied, **self.given}


class GroundTruth:
    def __init__(
        self,
        measurements: Sequence[Measurement] = (),
        source: str | None = None,
        notes: Sequence[str] = (),
        chip: engine.GpuConfig | None = None,
    ) -> None:
        """With a `chip`, the measurements hold only for that one, and for calibrations of it."""
        self.measurements = list(measurements)
        self.source = source
        self.notes = list(notes)
        """What the reader left out or assumed, for the user to see."""
        self.of_other_gpus: dict[str, GroundTruth] = {}
        """By name, for the designs of a study that have measurements of their own."""
        self._chip = chip
        stated = {name for row in self.measurements for name in row.given}
        self.gpu_columns = sorted(name for name in stated if name.startswith(GPU_PREFIX))
        self._index: dict[str, dict[tuple[str, ...], dict[tuple, Measurement]]] = defaultdict(dict)
        for measurement in sorted(self.measurements, key=lambda row: -len(row.given)):
            names = tuple(sorted(measurement.given))
            values = tuple(measurement.given[name] for name in names)
            self._index[measurement.benchmark].setdefault(names, {})[values] = measurement

    def match(self, benchmark: str, params: Mapping[str, Value]) -> Measurement | None:
        """The measurement of a point. Of several, the one that states most parameters."""
        return next(self._matches(benchmark, params), None)

    def columns(self, point: GridPoint, sim_ms: float | None) -> dict[str, Any]:
        """The columns of a point's row that come from its measurement."""
        if own := self.of_other_gpus.get(point.gpu.name):
            return own.columns(point, sim_ms)
        measurement = self.match(point.benchmark, self._settings(point))
        if measurement is None or not self._holds_for(point.gpu):
            return {"excluded": False}
        return {
            "real_ms": measurement.real_ms,
            "real_std_ms": measurement.std_ms,
            "real_reps": measurement.reps,
            "rel_error": None if sim_ms is None else sim_ms / measurement.real_ms - 1,
            "excluded": measurement.excluded_reason is not None,
            "excluded_reason": measurement.excluded_reason,
        }

    def uncovered(self, points: Iterable[GridPoint]) -> list[Measurement]:
        """The measurements that none of the points matches."""
        covered: set[Measurement] = set()
        for point in points:
            covered.update(self._matches(point.benchmark, self._settings(point)))
        return [row for row in self.measurements if row not in covered]

    def describe(self, points: Sequence[GridPoint]) -> dict[str, Any]:
        """What a report needs beyond the table. It is stored as the metadata's `ground_truth`."""
        swept = {point.benchmark for point in points}
        uncovered = sorted(self.uncovered(points), key=lambda row: row.benchmark not in swept)
        return {
            "source": self.source,
            "notes": self.notes,
            "gpu_columns": self.gpu_columns,
            "on_changed_chip": sum(
                bool(self.match(point.benchmark, point.params)) and not self._holds_for(point.gpu)
                for point in points
            ),
            "measured": Counter(row.benchmark for row in self.measurements),
            "not_simulated": Counter(row.benchmark for row in uncovered),
            "not_simulated_rows": [
                {"benchmark": row.benchmark, "params": row.given, "real_ms": row.real_ms}
                for row in uncovered[:MAX_LISTED_UNCOVERED]
            ],
        }

    def _holds_for(self, gpu: engine.GpuConfig) -> bool:
        return self._chip is None or gpu.calibrated or gpu.is_same_chip(self._chip)

    def _settings(self, point: GridPoint) -> dict[str, Value]:
        return point.params | gpu_values(point.gpu, self.gpu_columns)

    def _matches(self, benchmark: str, params: Mapping[str, Value]) -> Iterator[Measurement]:
        for names, by_values in self._index.get(benchmark, {}).items():
            measurement = by_values.get(tuple(params.get(name) for name in names))
            if measurement is not None:
                yield measurement
