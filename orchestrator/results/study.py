"""A sweep over several chips as a study: each design's results against the baseline's."""

import statistics
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pyarrow as pa

from orchestrator.config.designs import choose_baseline
from orchestrator.errors import BadInput
from orchestrator.point import DESIGN, GPU_PREFIX, Value
from orchestrator.results.energy import ACTIVITY, energy_mj, power_limit_w
from orchestrator.results.table import Results, Row

ENERGY = "estimated_energy_mj"


@dataclass(frozen=True, eq=False)
class Design:
    columns: dict[str, Value]
    """Its name, if the sweep names designs, and its value on each axis of a GPU parameter."""
    gpu: dict[str, Any]
    description: str


@dataclass(frozen=True, eq=False)
class Workload:
    """One benchmark with one choice of parameters."""

    benchmark: str
    rows: dict[Design, Row] = field(default_factory=dict)
    """On every design that it was tried on."""

    def value(self, design: Design, column: str) -> Any:
        row = self.rows.get(design)
        return row.get(column) if row and row["sim_ms"] else None

    def ratio(self, column: str, above: Design, below: Design) -> float | None:
        first, second = self.value(above, column), self.value(below, column)
        return first / second if first and second else None


def is_study(results: Results) -> bool:
    """GPU axes against a ground truth that the user named are no study, but a search for a fit."""
    config, table = results.metadata.get("config", {}), results.table
    if config.get("ground_truth") and not (config.get("designs") or config.get("baseline")):
        return False
    is_timed = table["sim_ms"].null_count < len(table)
    return is_timed and any(len(table[axis].unique()) > 1 for axis in results.gpu_axes)


class Study:
    """`summary` and `points` are for scripts. Reports use the rest."""

    def __init__(self, results: Results, baseline: str | None = None) -> None:
        if not results.gpu_axes:
            raise BadInput("this sweep ran on one chip, and a study needs several")
        self.results = results
        config = results.metadata.get("config", {})
        self.assumptions: Mapping[str, Any] = config.get("energy", {})
        self._named = results.metadata.get("designs", {})
        self._gpu = results.metadata.get("gpu", {})
        self.designs, self.workloads = self._arrange()
        axes = {
            axis: list(dict.fromkeys(design.columns[axis] for design in self.designs))
            for axis in results.gpu_axes
            if axis != DESIGN
        }
        chips = {name: design["gpu"] for name, design in self._named.items()}
        wanted = choose_baseline(baseline or config.get("baseline"), chips, self._gpu, axes)
        self.baseline = next((d for d in self.designs if d.columns == wanted), self.designs[0])
        self.designs.sort(key=lambda design: design is not self.baseline)

    def _arrange(self) -> tuple[list[Design], list[Workload]]:
        results = self.results
        axes, parameters = results.gpu_axes, results.parameters
        shown = ["benchmark", "status", "sim_ms", "instructions", "sampling_error"]
        shown += [name for name in ("bottleneck", ACTIVITY) if name in results.counters]
        derived = results.metadata.get("derived", {})
        designs: dict[tuple, Design] = {}
        limits_w = {}
        workloads: dict[tuple, Workload] = {}
        for row in results.table.select([*parameters, *axes, *shown]).to_pylist():
            chip, benchmark = tuple(row[axis] for axis in axes), row["benchmark"]
            if chip not in designs:
                designs[chip] = self._design(dict(zip(axes, chip, strict=True)))
                limits_w[chip] = power_limit_w(designs[chip].gpu, self.assumptions)
            if row["sim_ms"]:
                row[ENERGY] = energy_mj(row, limits_w[chip], self.assumptions)
            given = (row[name] for name in parameters if name not in derived.get(benchmark, ()))
            if (key := (benchmark, *given)) not in workloads:
                workloads[key] = Workload(benchmark)
            workloads[key].rows[designs[chip]] = row
        return list(designs.values()), list(workloads.values())

    def _design(self, columns: dict[str, Value]) -> Design:
        named = self._named.get(columns.get(DESIGN), {"gpu": self._gpu, "description": ""})
        changes = {
            axis.removeprefix(GPU_PREFIX): value
            for axis, value in columns.items()
            if axis != DESIGN
        }
        return Design(columns, named["gpu"] | changes, named["description"])

    @cached_property
    def common(self) -> list[Workload]:
        """Those with a time on every design that has any, so that no mean gains from a failure."""
        timed = [d for d in self.designs if any(w.value(d, "sim_ms") for w in self.workloads)]
        return [w for w in self.workloads if all(w.value(d, "sim_ms") for d in timed)]

    def by_benchmark(self, figure: Callable[[Workload], float | None]) -> dict[str, float]:
        """The geometric mean over each benchmark's common workloads."""
        figures = defaultdict(list)
        for workload in self.common:
            if value := figure(workload):
                figures[workload.benchmark].append(value)
        return {name: statistics.geometric_mean(values) for name, values in figures.items()}

    def speedups(self, design: Design, over: Design | None = None) -> dict[str, float]:
        return self.by_benchmark(lambda each: each.ratio("sim_ms", over or self.baseline, design))

    def energies(self, design: Design) -> dict[str, float]:
        """As multiples of the baseline's."""
        return self.by_benchmark(lambda each: each.ratio(ENERGY, design, self.baseline))

    def moves(self, design: Design) -> list[Workload]:
        """The workloads whose bottleneck is another than on the baseline."""
        return [
            each
            for each in self.workloads
            if len({each.value(d, "bottleneck") for d in (design, self.baseline)} - {None}) > 1
        ]

    @property
    def summary(self) -> pa.Table:
        """A row for each design, the baseline first, with geometric means over the benchmarks."""
        return pa.Table.from_pylist(
            [
                design.columns
                | {
                    "speedup": mean(self.speedups(design).values()),
                    "estimated_energy_ratio": mean(self.energies(design).values()),
                    "bottlenecks_moved": len(self.moves(design)),
                }
                for design in self.designs
            ]
        )

    @property
    def points(self) -> pa.Table:
        """A row for each workload on each design."""
        return pa.Table.from_pylist(
            [
                row
                | {
                    "speedup": workload.ratio("sim_ms", self.baseline, design),
                    ENERGY: workload.value(design, ENERGY),
                    "estimated_energy_ratio": workload.ratio(ENERGY, design, self.baseline),
                }
                for workload in self.workloads
                for design, row in workload.rows.items()
            ]
        )


def mean(ratios: Iterable[float]) -> float | None:
    """Geometric."""
    values = list(ratios)
    return statistics.geometric_mean(values) if values else None
