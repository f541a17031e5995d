"""Expanding a sweep's axes, cases or measured rows into points."""

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import engine
import experiments
from orchestrator.config.settings import Settings
from orchestrator.errors import BadInput, unknown_name
from orchestrator.ground_truth import GroundTruth, load_ground_truth
from orchestrator.point import DESIGN, GPU_PREFIX, GridPoint, Value, gpu_values, with_gpu_values

MAX_POINTS = 250_000

MeasuredRow = tuple[str, Mapping[str, Value]]
GpuVariant = tuple[str | None, dict[str, Value], engine.GpuConfig]


@dataclass
class Grid:
    points: list[GridPoint] = field(default_factory=list)
    invalid: dict[int, str] = field(default_factory=dict)
    """Why a benchmark refuses a point, by the point's position."""
    derived: dict[str, list[str]] = field(default_factory=dict)
    """Each benchmark's parameters that no point sets, and that may thus follow from its GPU."""

    @property
    def parameters(self) -> list[str]:
        """The names of the table's parameter columns."""
        names = dict.fromkeys(name for point in self.points for name in point.params)
        first = self.points[0]
        return [*names, *(name for name in first.settings if name not in first.params)]


@dataclass(frozen=True)
class _Block:
    """The full product of some axes of one benchmark."""

    benchmark: experiments.Benchmark
    axes: Mapping[str, Sequence[Any]]
    measured_on: tuple[tuple[str, Value], ...] = ()
    """The GPU parameters that a measured row states."""

    def __iter__(self) -> Iterator[dict[str, Any]]:
        for values in itertools.product(*self.axes.values()):
            yield dict(zip(self.axes, values, strict=True))


def plan(settings: Settings) -> tuple[Grid, GroundTruth]:
    """The sweep's points, and the measurements to hold them against."""
    truth = load_ground_truth(settings.ground_truth, settings.gpu, settings.user_benchmarks)
    if settings.ground_truth is None:
        others = {chip.name: chip for chip in settings.designs.values()}
        others.pop(settings.gpu.name, None)
        truth.of_other_gpus = {name: load_ground_truth(None, gpu) for name, gpu in others.items()}
    return expand(settings, ((row.benchmark, row.params) for row in truth.measurements)), truth


def expand(settings: Settings, measured: Iterable[MeasuredRow] = ()) -> Grid:
    """Every distinct point, in the order of the axes. Raises BadInput for an impossible grid."""
    blocks = list(
        _measured_blocks(settings, measured) if settings.measured_rows else _case_blocks(settings)
    )
    _check_size(blocks, settings)
    stated = dict.fromkeys(block.measured_on for block in blocks)
    columns = [*settings.gpu_axes, *(column for each in stated for column, _ in each)]
    gpus = {each: _gpu_variants(settings, dict(each), columns) for each in stated}
    grid = Grid()
    seen = set()
    for block in blocks:
        benchmark = block.benchmark
        file = settings.benchmark_files.get(benchmark.name)
        if settings.designs and DESIGN in benchmark.parameters:
            raise BadInput(f"{benchmark.name} has a parameter '{DESIGN}', a name that studies use")
        derived = [name for name, each in benchmark.parameters.items() if each.derive]
        unset = grid.derived.get(benchmark.name, derived)
        grid.derived[benchmark.name] = [name for name in unset if name not in block.axes]
        for (design, gpu_axes, gpu), given in itertools.product(gpus[block.measured_on], block):
            params, refusal = _resolve(benchmark, given, gpu, settings.fidelity)
            identity = (benchmark.name, design, *gpu_axes.values(), *params.items())
            if identity in seen:
                continue
            seen.add(identity)
            if refusal:
                grid.invalid[len(grid.points)] = refusal
            grid.points.append(
                GridPoint(
                    benchmark.name,
                    params,
                    gpu,
                    settings.fidelity,
                    gpu_axes,
                    file,
                    *settings.checking,
                    design,
                )
            )
    _check_possible(grid, settings)
    return grid


def _case_blocks(settings: Settings) -> Iterator[_Block]:
    """An axis of the grid replaces a case's value for the same parameter."""
    _check_names(settings.axes, settings.benchmarks.values())
    parsed = {name: _own_axes(settings.axes, each) for name, each in settings.benchmarks.items()}
    for case in settings.cases or [{}]:
        names = case.get("benchmark", settings.selected)
        if not names:
            raise BadInput(f"the case {case} names no benchmark, and neither does the grid")
        case_axes = {key: values for key, values in case.items() if key != "benchmark"}
        _check_names(case_axes, [settings.benchmarks[name] for name in names])
        for name in names:
            if name in settings.selected or not settings.selected:
                benchmark = settings.benchmarks[name]
                yield _Block(benchmark, _own_axes(case_axes, benchmark) | parsed[name])


def _measured_blocks(settings: Settings, measured: Iterable[MeasuredRow]) -> Iterator[_Block]:
    """An axis of the grid selects among the rows, and multiplies those that lack its column."""
    rows = [row for row in measured if row[0] in settings.selected or not settings.selected]
    benchmarks = {
        name: settings.benchmarks.get(name) or experiments.find_benchmark(name) for name, _ in rows
    }
    unmeasured = [name for name in settings.selected if name not in benchmarks]
    if unmeasured or not rows:
        raise BadInput(
            f"there are no measurements of {', '.join(unmeasured) or 'any benchmark'} on "
            f"{settings.gpu.name}. Choose another gpu=, or name a file with ground_truth=."
        )
    _check_names(settings.axes, benchmarks.values())
    parsed = {name: _own_axes(settings.axes, benchmark) for name, benchmark in benchmarks.items()}
    changed = gpu_values(settings.gpu, settings.gpu_changes)
    gpu_axes = {column: [value] for column, value in changed.items()} | settings.gpu_axes
    for name, params in rows:
        axes = parsed[name]
        selecting = axes | gpu_axes
        if all(params[key] in values for key, values in selecting.items() if key in params):
            chip = {key: value for key, value in params.items() if key.startswith(GPU_PREFIX)}
            own = {key: [value] for key, value in params.items() if key not in chip}
            yield _Block(benchmarks[name], axes | own, tuple(chip.items()))


def _check_names(axes: Iterable[str], benchmarks: Iterable[experiments.Benchmark]) -> None:
    known = {name for benchmark in benchmarks for name in benchmark.parameters}
    for name in axes:
        if name in engine.GPU_PARAMETERS and name not in known:
            raise BadInput(f"{name} is a GPU parameter, which only the grid can vary")
        if name not in known:
            raise unknown_name("parameter", name, known | {"benchmark"})


def _own_axes(axes: Mapping[str, Sequence[Any]], benchmark: experiments.Benchmark) -> dict:
    """The axes that apply to a benchmark, with values of its types and without repeats."""
    own = {}
    for name, values in axes.items():
        if name in benchmark.parameters:
            try:
                own[name] = list(dict.fromkeys(map(benchmark.parameters[name].parse, values)))
            except ValueError as error:
                raise BadInput(f"{name} of {benchmark.name}: {error}") from None
    return own


def _check_size(blocks: Sequence[_Block], settings: Settings) -> None:
    size = sum(math.prod(map(len, block.axes.values())) for block in blocks)
    size *= math.prod(map(len, settings.gpu_axes.values())) * max(len(settings.designs), 1)
    if size == 0:
        raise BadInput("the grid selects none of the sweep's cases or measured rows")
    if size > MAX_POINTS:
        raise BadInput(f"the grid has {size:,} points, and the limit is {MAX_POINTS:,}. Split it.")


def _gpu_variants(
    settings: Settings, measured_on: Mapping[str, Value], columns: Sequence[str]
) -> list[GpuVariant]:
    axes = settings.gpu_axes | {column: [value] for column, value in measured_on.items()}
    variants: list[GpuVariant] = []
    for design, values in itertools.product(
        settings.designs or [None], itertools.product(*axes.values())
    ):
        chip = settings.designs[design] if design else settings.gpu
        try:
            gpu = with_gpu_values(chip, dict(zip(axes, values, strict=True)))
        except engine.ConfigError as error:
            raise BadInput(str(error)) from error
        variants.append((design, gpu_values(gpu, columns), gpu))
    return variants


def _resolve(
    benchmark: experiments.Benchmark, given: dict[str, Any], gpu: engine.GpuConfig, fidelity: str
) -> tuple[dict[str, Value], str | None]:
    """The point's parameters, and the reason if the benchmark refuses them."""
    try:
        params = benchmark.resolve(given, gpu)
    except experiments.InvalidPoint as error:
        defaults = {
            name: each.default for name, each in benchmark.parameters.items() if not each.derive
        }
        return defaults | given, str(error)
    except Exception as error:
        raise BadInput(f"{benchmark.name} failed to check {given}: {error!r}") from error
    if fidelity == "sampled" and not benchmark.can_sample:
        return params, f"{benchmark.name} cannot be sampled. Use fidelity=auto."
    return params, None


def _check_possible(grid: Grid, settings: Settings) -> None:
    """Refuses a grid without a valid point, and an axis value that is part of none."""
    if len(grid.invalid) == len(grid.points):
        raise BadInput(f"no point is valid: {grid.invalid[0]}")
    if not grid.invalid or settings.allow_invalid or settings.measured_rows:
        return
    possible = {
        item
        for position, point in enumerate(grid.points)
        if position not in grid.invalid
        for item in point.params.items()
    }
    for position, reason in grid.invalid.items():
        for name, value in grid.points[position].params.items():
            if name in settings.axes and (name, value) not in possible:
                raise BadInput(
                    f"no point with {name}={value} is valid: {reason}. "
                    "allow_invalid=true would run the others."
                )
