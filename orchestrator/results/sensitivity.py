"""What each GPU parameter does alone, from the designs that differ in nothing else."""

import math
import statistics
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from orchestrator.results.study import Design, Study, mean

_NO_PARAMETERS = ("name", "calibrated")


@dataclass(frozen=True)
class Sensitivity:
    parameter: str
    reference: Design
    """The baseline, unless no design differs from that in this parameter alone."""
    speedups: dict[Any, dict[str, float]]
    """Over the reference, by the parameter's value and then by benchmark."""

    @property
    def is_numeric(self) -> bool:
        return all(isinstance(value, int | float) and value > 0 for value in self.speedups)

    def curve(self, benchmark: str | None) -> dict[Any, float]:
        """For None, the geometric mean of all."""
        points = {
            value: each.get(benchmark) if benchmark else mean(each.values())
            for value, each in self.speedups.items()
        }
        return {value: speedup for value, speedup in points.items() if speedup}

    def elasticity(self, benchmark: str | None) -> float | None:
        """The slope of log(speed-up) over log(value): 1 if speed follows the parameter."""
        curve = self.curve(benchmark)
        if not self.is_numeric or len(curve) < 2:
            return None
        values, speedups = list(map(math.log, curve)), list(map(math.log, curve.values()))
        return statistics.linear_regression(values, speedups).slope


def varying_parameters(study: Study) -> list[str]:
    return [
        name
        for name in study.baseline.gpu
        if name not in _NO_PARAMETERS and len({each.gpu.get(name) for each in study.designs}) > 1
    ]


def sensitivities(study: Study) -> list[Sensitivity]:
    varying = varying_parameters(study)
    timed = [design for design in study.designs if study.speedups(design)]
    found = []
    for parameter in varying:
        groups: dict[tuple, dict[Any, Design]] = defaultdict(dict)
        for design in timed:
            others = tuple(design.gpu.get(name) for name in varying if name != parameter)
            groups[others].setdefault(design.gpu[parameter], design)
        # The baseline comes first, and so does its group.
        if group := next((each for each in groups.values() if len(each) > 1), None):
            reference = next(iter(group.values()))
            speedups = {value: study.speedups(group[value], reference) for value in sorted(group)}
            found.append(Sensitivity(parameter, reference, speedups))
    return found


def sensitivity_table(study: Study) -> pa.Table:
    """A row for each numeric parameter and benchmark. That of no benchmark is for their mean."""
    benchmarks = [*study.speedups(study.baseline), None]
    return pa.Table.from_pylist(
        [
            {"parameter": each.parameter, "benchmark": name, "elasticity": each.elasticity(name)}
            for each in sensitivities(study)
            if each.is_numeric
            for name in benchmarks
        ]
    )
