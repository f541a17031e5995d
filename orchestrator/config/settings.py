"""A sweep's settings, validated before anything starts."""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import engine
import experiments
from engine.check.findings import Acceptances
from engine.gpu import stored_form
from experiments.catalogue import benchmark_file, is_benchmark_file
from orchestrator.config import designs
from orchestrator.config.compose import Composed, as_list, compose_config, known_keys
from orchestrator.config.dotted_keys import nest
from orchestrator.errors import BadInput, unknown_name
from orchestrator.passwords import without_password
from orchestrator.point import GPU_PREFIX, Value

GRID_PREFIX = "grid."
OUTPUTS = Path("outputs")
MAX_SECONDS = 10**8
MAX_WORKERS_PER_CORE = 8

_SECONDS = experiments.Parameter(1.0, low=0.001, high=MAX_SECONDS)
_FRACTION = experiments.Parameter(1.0, low=0)
_TEXT = experiments.Parameter("")
_SWITCH = experiments.Parameter(False)
_KINDS = {
    "measured_rows": _SWITCH,
    "allow_invalid": _SWITCH,
    "tune": _SWITCH,
    "check": _SWITCH,
    "fidelity": experiments.Parameter("auto", choices=experiments.FIDELITIES),
    "timeout_s": _SECONDS,
    "budget_s": experiments.Parameter(1.0, low=0, high=MAX_SECONDS),
    "workers": experiments.Parameter(1, low=1),
    "gate.mean_error": _FRACTION,
    "gate.weighted_error": _FRACTION,
    "gate.worst_error": _FRACTION,
    "energy.idle_share": experiments.Parameter(0.0, low=0, high=1),
    **{f"energy.{name}_watts": _FRACTION for name in engine.gpu_names()},
    "mlflow.max_point_runs": experiments.Parameter(0, low=0),
}
_LISTS = ("cases", "designs", "accept")
_REQUIRED = ("name", "fidelity", "energy.idle_share", "mlflow.max_point_runs")


@dataclass(frozen=True)
class Settings:
    """conf/config.yaml explains the fields."""

    name: str
    gpu: engine.GpuConfig
    gpu_axes: dict[str, list[Value]]
    """By column name, such as `gpu.l2_bytes`."""
    gpu_changes: list[str]
    """The parameters to which the sweep gave one value, named likewise."""
    designs: dict[str, engine.GpuConfig]
    """Those of a study. Without any, points run on `gpu`."""
    benchmarks: dict[str, experiments.Benchmark]
    """Those that the grid and the cases name."""
    benchmark_files: dict[str, str]
    """The file of each of those that is a user's."""
    selected: list[str]
    """The grid's `benchmark` axis."""
    axes: dict[str, list[Any]]
    cases: list[dict[str, Any]]
    measured_rows: bool
    allow_invalid: bool
    fidelity: str
    checking: tuple[bool, tuple[str, ...]]
    """`check` and `accept`."""
    timeout_s: float | None
    budget_s: float | None
    workers: int | None
    output_dir: Path | None
    ground_truth: str | None
    ray_address: str | None
    tracking_uri: str | None
    experiment: str | None
    max_point_runs: int
    typed: dict[str, Any]
    """What the command line set."""
    resolved: dict[str, Any]
    """All of it as plain nested data, which is a sweep file for the same sweep."""

    @property
    def user_benchmarks(self) -> list[experiments.Benchmark]:
        return [self.benchmarks[name] for name in self.benchmark_files]


def load_settings(
    overrides: Sequence[str],
    config_dirs: Sequence[Path] = (),
    sections: dict[str, Any] | None = None,
) -> Settings:
    """Raises BadInput with the cause and, for a misspelling, the nearest valid name."""
    try:
        return _validate(compose_config(overrides, config_dirs, sections))
    except (engine.ConfigError, experiments.BenchmarkError) as error:
        raise BadInput(str(error)) from error


def _validate(composed: Composed) -> Settings:
    values = composed.values
    options = _parse_options(values)
    catalogue = _Catalogue()
    listed = values.get("grid.benchmark")
    names = [] if listed is None else _axis("grid.benchmark", listed)
    selected = [catalogue.add(name) for name in names]
    cases = [_parse_case(case, catalogue) for case in as_list(values.get("cases"))]
    _qualify_gpu_axes(composed, catalogue.benchmarks.values())
    changes, gpu_axes = _parse_gpu(composed)
    gpu = composed.gpu.replace(**changes)
    chips, stored_designs = designs.parse_designs(values, gpu, changes, list(gpu_axes))
    for chip in chips.values() or [gpu]:
        if not chip.timed and options["fidelity"] != "functional":
            raise BadInput(f"{chip.name} has no timing model. Add fidelity=functional.")
    parameters = {name: chip.to_dict() for name, chip in chips.items()}
    designs.choose_baseline(options["baseline"], parameters, gpu.to_dict(), gpu_axes)
    axes = {
        key.removeprefix(GRID_PREFIX): _axis(key, value)
        for key, value in values.items()
        if key.startswith(GRID_PREFIX) and not key.startswith("grid.gpu.") and value is not None
    }
    axes.pop("benchmark", None)
    if not (catalogue.benchmarks or options["measured_rows"]):
        raise BadInput(
            "nothing to run. Name a sweep, as in +sweep=smoke, or a benchmark, as in "
            "grid.benchmark=fp32_throughput. `wavesweep list` shows both."
        )
    axes = _without_stranded_axes(axes, composed, catalogue.benchmarks.values())

    accept = tuple(map(str, as_list(values.get("accept"))))
    Acceptances(accept)

    named = [catalogue.files.get(name, name) for name in selected]
    uri = options["mlflow.tracking_uri"]
    resolved = nest(options | {"mlflow.tracking_uri": uri and without_password(uri)})
    resolved["gpu"] = stored_form(gpu)
    resolved["grid"] = ({"benchmark": named} if named else {}) | axes | gpu_axes
    resolved["cases"] = as_list(values.get("cases"))
    resolved |= {"designs": stored_designs} if chips else {}
    resolved["accept"] = list(accept)
    return Settings(
        name=options["name"],
        gpu=gpu,
        gpu_axes=gpu_axes,
        gpu_changes=[GPU_PREFIX + name for name in changes],
        designs=chips,
        benchmarks=catalogue.benchmarks,
        benchmark_files=catalogue.files,
        selected=list(dict.fromkeys(selected)),
        axes=axes,
        cases=cases,
        measured_rows=bool(options["measured_rows"]),
        allow_invalid=bool(options["allow_invalid"]),
        fidelity=options["fidelity"],
        checking=(bool(options["check"]), accept),
        timeout_s=options["timeout_s"],
        budget_s=options["budget_s"],
        workers=options["workers"],
        output_dir=Path(options["output_dir"]).expanduser() if options["output_dir"] else None,
        ground_truth=options["ground_truth"],
        ray_address=options["ray.address"],
        tracking_uri=uri,
        experiment=options["mlflow.experiment"],
        max_point_runs=options["mlflow.max_point_runs"],
        typed={key: values[key] for key in composed.typed_keys if key in values},
        resolved=resolved,
    )


class _Catalogue:
    """The benchmarks that a sweep names."""

    def __init__(self) -> None:
        self.benchmarks: dict[str, experiments.Benchmark] = {}
        self.files: dict[str, str] = {}

    def add(self, name_or_path: object) -> str:
        text = str(name_or_path).strip()
        benchmark = experiments.find_benchmark(text)
        name = benchmark.name
        if self.benchmarks.setdefault(name, benchmark) is not benchmark:
            raise BadInput(f"two different benchmarks are named '{name}'. Rename one file.")
        if is_benchmark_file(text):
            self.files[name] = str(benchmark_file(text))
        return name


def _parse_options(values: Mapping[str, Any]) -> dict[str, Any]:
    """Every setting apart from the GPU, the grid and the cases."""
    keys = [key for key in known_keys() if key not in _LISTS]
    for key, value in values.items():
        if key in (*keys, *_LISTS) or key.startswith((GRID_PREFIX, GPU_PREFIX, designs.PREFIX)):
            continue
        is_section = key == "grid" or any(name.startswith(f"{key}.") for name in keys)
        if is_section and value is not None:
            raise BadInput(f"'{key}' is a section. Set one of its keys, as in {key}.NAME=VALUE.")
        if not is_section:
            raise _unknown_key(key, values, keys)
    options = {key: values.get(key) for key in keys}
    for key, value in options.items():
        if value is None and key in _REQUIRED:
            raise BadInput(f"{key} needs a value")
        if value is not None:
            options[key] = _parse(key, value, _KINDS.get(key, _TEXT))
    cores = os.cpu_count() or 1
    if not options["ray.address"] and (options["workers"] or 1) > MAX_WORKERS_PER_CORE * cores:
        raise BadInput(f"workers={options['workers']} is too many for this machine's {cores} cores")
    return options


def _unknown_key(key: str, values: Mapping[str, Any], options: list[str]) -> BadInput:
    """The likeliest slips are a forgotten section and a misspelt one."""
    if key.startswith("hydra."):
        return BadInput(f"{key} has no effect here. A sweep's folder is set with output_dir=DIR.")
    if "run" in values:
        return BadInput("a file with `run` is a benchmark. Name it with grid.benchmark=FILE.")
    if key in engine.GPU_PARAMETERS | engine.GPU_POLICIES:
        return unknown_name("key", key, [GPU_PREFIX + key])
    benchmarks = map(experiments.find_benchmark, map(str, as_list(values.get("grid.benchmark"))))
    if key == "benchmark" or any(key in benchmark.parameters for benchmark in benchmarks):
        return unknown_name("key", key, [GRID_PREFIX + key])
    rest = key.partition(".")[2]
    sections = [GRID_PREFIX + rest, GPU_PREFIX + rest] if rest else ["grid", "gpu"]
    return unknown_name("key", key, [*options, *sections, "sweep", *_LISTS])


def _parse(key: str, value: object, kind: experiments.Parameter) -> Any:
    if isinstance(value, list):
        raise BadInput(f"{key} takes one value, not a list")
    try:
        return kind.parse(value)
    except ValueError as error:
        raise BadInput(f"{key}: {error}") from None


def _axis(key: str, value: Any) -> list[Any]:
    values = as_list(value)
    if not values or any(item is None or isinstance(item, list | dict) for item in values):
        raise BadInput(f"{key} must be a value or a list of values, not {value}")
    return values


def _qualify_gpu_axes(composed: Composed, chosen: Collection[experiments.Benchmark]) -> None:
    """`grid.clock_mhz` means `grid.gpu.clock_mhz`, unless a benchmark has such a parameter."""
    taken = {name for benchmark in chosen for name in benchmark.parameters}
    for name in engine.GPU_PARAMETERS | engine.GPU_POLICIES:
        short, full = GRID_PREFIX + name, GRID_PREFIX + GPU_PREFIX + name
        if short in composed.values and name not in taken:
            axis = composed.values.pop(short)
            is_overridden = GPU_PREFIX + name in composed.typed_keys or full in composed.typed_keys
            if short in composed.typed_keys or not is_overridden:
                composed.values[full] = axis


def _parse_gpu(composed: Composed) -> tuple[dict[str, Value], dict[str, list[Value]]]:
    """The changes to the GPU, and its axes."""
    base = composed.gpu
    changes, axes = {}, {}
    for key, value in composed.values.items():
        column = key.removeprefix(GRID_PREFIX)
        if not column.startswith(GPU_PREFIX) or value is None:
            continue
        name = column.removeprefix(GPU_PREFIX)
        if name not in base.to_dict():
            raise unknown_name("GPU parameter", name, base.to_dict())
        kind = _TEXT if name in engine.GPU_POLICIES else experiments.Parameter(getattr(base, name))
        if key != column or isinstance(value, list):
            if name not in engine.GPU_PARAMETERS | engine.GPU_POLICIES:
                raise BadInput(f"{column} cannot be an axis")
            parsed = [_parse(key, item, kind) for item in _axis(key, value)]
            axes[column] = list(dict.fromkeys(parsed))
        else:
            changes[name] = _parse(key, value, kind)
    return changes, axes


def _parse_case(case: object, catalogue: _Catalogue) -> dict[str, Any]:
    if not isinstance(case, dict):
        raise BadInput(f"each of the cases must hold `parameter: value` lines, not {case!r}")
    axes = {str(key): _axis(f"cases: {key}", value) for key, value in case.items()}
    if "benchmark" in axes:
        axes["benchmark"] = [catalogue.add(name) for name in axes["benchmark"]]
    return axes


def _without_stranded_axes(
    axes: dict[str, list[Any]], composed: Composed, chosen: Collection[experiments.Benchmark]
) -> dict[str, list[Any]]:
    """Drops the sweep file's axes that only served benchmarks the command line took away."""
    replaced = map(experiments.find_benchmark, map(str, composed.replaced_benchmarks))
    stranded = {name for benchmark in replaced for name in benchmark.parameters}
    stranded -= {name for benchmark in chosen for name in benchmark.parameters}
    stranded -= {key.removeprefix(GRID_PREFIX) for key in composed.typed_keys}
    return {name: values for name, values in axes.items() if name not in stranded}
