"""Choosing the measured points to fit on, and those to hold out."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import engine
from orchestrator.calibrate.recipe import Recipe
from orchestrator.errors import BadInput, unknown_name
from orchestrator.ground_truth import GroundTruth
from orchestrator.point import GPU_PREFIX, GridPoint, with_gpu_values
from orchestrator.report.series import spread_evenly

# Unless the recipe names some, one benchmark in so many is held out.
HOLD_OUT_EVERY = 4


@dataclass(frozen=True)
class Sample:
    point: GridPoint
    real_ms: float
    held_out: bool

    def on(self, gpu: engine.GpuConfig) -> GridPoint:
        """The point on another GPU, set up as it was for the measurement."""
        return replace(self.point, gpu=with_gpu_values(gpu, self.point.gpu_axes))


def choose_samples(recipe: Recipe, points: Sequence[GridPoint], truth: GroundTruth) -> list[Sample]:
    """Kept rows only, spread evenly over each benchmark's range of times."""
    for knob in recipe.knobs:
        if GPU_PREFIX + knob.name in truth.gpu_columns:
            raise BadInput(f"{knob.name} cannot be fitted: the measured rows state it")
    by_benchmark = defaultdict(list)
    for point in points:
        measurement = truth.match(point.benchmark, point.params | point.gpu_axes)
        if measurement is not None and measurement.excluded_reason is None:
            by_benchmark[point.benchmark].append((point, measurement.real_ms))

    names = sorted(by_benchmark)
    hold_out = recipe.hold_out
    if hold_out is None:
        hold_out = names[HOLD_OUT_EVERY - 1 :: HOLD_OUT_EVERY]
    for name in hold_out:
        if name not in names:
            raise unknown_name("measured benchmark to hold out", name, names)
    if not set(names) - set(hold_out):
        raise BadInput("no row is left to fit on: all are excluded or held out")

    samples = []
    for name in names:
        rows = sorted(by_benchmark[name], key=lambda row: row[1])
        for point, real_ms in spread_evenly(rows, recipe.max_points or len(rows)):
            samples.append(Sample(point, real_ms, name in hold_out))
    return samples
