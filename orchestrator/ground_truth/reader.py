"""Turns the rows of ground-truth files into measurements."""

import difflib
import json
import math
import re
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import engine
import experiments
from orchestrator.errors import BadInput
from orchestrator.ground_truth.gpu_names import model_of, names_another_gpu
from orchestrator.ground_truth.measurements import GroundTruth, Measurement
from orchestrator.ground_truth.numbers import has_decimal_comma, plain_number, split_time_unit
from orchestrator.ground_truth.sheet import SUFFIXES, TIME_COLUMNS, normalise_name, read_sheet
from orchestrator.point import GPU_PREFIX, Value

_NO_TIME = {"", "-", "na", "n/a", "#n/a", "nan", "null", "none"}
_NOT_EXCLUDED = {*_NO_TIME, "0", "0.0", "false", "no", "n"}
_MAX_NAMES_IN_NOTE = 12
_MISSPELLING_SIMILARITY = 0.8

# A column of this kind tells of other hardware, so rows that differ in it are no repetitions.
_HARDWARE_COLUMN = re.compile(r"clock|clk|freq|[mg]hz|(^|_)cus?($|_)|compute_units|partition")

# MGPUSim's tables leave out what its programs fix. The MI300A, in either layout, was measured
# with earlier programs. Without this their rows would be simulated as another experiment.
_THROUGHPUTS = [f"{kind}_throughput" for kind in ("fp16", "fp32", "fp64", "int32")]
_EARLIER_PROGRAMS = {name: {"warmup_launches": 0} for name in _THROUGHPUTS} | {
    "cache_latency": {"stride_bytes": 4}
}
# The columns that its whole programs print, and that its mi300a.csv has.
_PRINTED = {"kernel_name": "benchmark", "iterations": "reps"}
_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_EQUAL_SIDES = re.compile(r"(?<![\d.])(\d+)(?:x\1)+(?![\d.])")
_LATER_PROGRAMS = {"fp32_throughput": {"warmup_launches": 5}, "cache_latency": {"stride_bytes": 64}}


def load_ground_truth(
    path: str | Path | None,
    gpu: str | engine.GpuConfig,
    user_benchmarks: Iterable[experiments.Benchmark] = (),
) -> GroundTruth:
    """Reads a file, a folder of files, or the shipped measurements of a GPU by its name.

    Without a path, those of `gpu`, which then do not hold for a changed chip.
    """
    gpu = engine.load_gpu(gpu)
    if path is None or not Path(path).exists():
        shipped = experiments.measurements_folder(gpu.name if path is None else str(path))
    else:
        shipped = None
    location = shipped or path
    if location is None:
        return GroundTruth()
    reader = _Reader(gpu, user_benchmarks)
    for file in reader.list_files(Path(location).expanduser()):
        reader.read_file(file)
    source = f"the shipped measurements of {shipped.name}" if shipped else str(path)
    reader.check_repetitions()
    measurements = [_average(rows) for rows in reader.repetitions.values()]
    notes = reader.notes()
    if path is not None and not measurements:
        raise BadInput(" ".join([f"{path} holds no usable measurement.", *notes]))
    chip = engine.load_gpu(gpu.name) if path is None else None
    return GroundTruth(measurements, source, notes, chip)


@dataclass(frozen=True, slots=True)
class _Row:
    measurement: Measurement
    ignored: dict[str, str]
    place: str


class _Reader:
    def __init__(
        self, gpu: engine.GpuConfig, user_benchmarks: Iterable[experiments.Benchmark]
    ) -> None:
        self.gpu = gpu
        self.model = model_of(gpu)
        self.shipped = set(experiments.benchmark_names())
        self.own = {normalise_name(benchmark.name): benchmark for benchmark in user_benchmarks}
        self.repetitions: dict[tuple, list[_Row]] = defaultdict(list)
        self.unknown_benchmarks: Counter[str] = Counter()
        self.unknown_scalings: Counter[str] = Counter()
        self.other_gpus: Counter[str] = Counter()
        self.untimed: list[str] = []
        self.other_files: list[str] = []
        self.doubtful_files: list[str] = []
        self.sizes: dict[str, str] = {}

    def list_files(self, location: Path) -> list[Path]:
        if not location.exists():
            raise BadInput(f"the ground truth {location} does not exist")
        if not location.is_dir():
            return [location]
        entries = sorted(entry for entry in location.iterdir() if not entry.name.startswith("."))
        files = [entry for entry in entries if entry.suffix.lower() in SUFFIXES]
        self.other_files = [entry.name for entry in entries if entry not in files]
        return files

    def read_file(self, file: Path) -> None:
        sheet = read_sheet(file)
        try:
            times = [split_time_unit(row.get(sheet.time_column, ""))[0] for _, row in sheet.rows]
            decimal_comma = has_decimal_comma(times)
        except ValueError as error:
            raise BadInput(f"{file}: {error}") from None
        for _, cells in sheet.rows:
            if sheet.time_column == "avg_ms" and "benchmark" not in cells:
                cells.update({_PRINTED[x]: cells.pop(x) for x in _PRINTED.keys() & cells.keys()})
        has_benchmark_column = any("benchmark" in cells for _, cells in sheet.rows)
        named = set(normalise_name(file.stem).split("_")).intersection(engine.gpu_names())
        if named and self.model not in named:
            self.doubtful_files.append(file.name)
        for place, cells in sheet.rows:
            if not has_benchmark_column:
                cells["benchmark"] = file.stem
            gpu = cells.pop("gpu", None) or cells.pop("gpu_name", "")
            if names_another_gpu(gpu, self.gpu.name, self.model, self.gpu.arch):
                self.other_gpus[gpu] += 1
            elif cells.get(sheet.time_column, "").lower() in _NO_TIME:
                self.untimed.append(place)
            else:
                try:
                    self._read_row(place, cells, sheet.time_column, decimal_comma)
                except ValueError as error:
                    raise BadInput(f"{place}: {error}") from None

    def _read_row(
        self, place: str, cells: dict[str, str], time_column: str, decimal_comma: bool
    ) -> None:
        """Takes the cells that it understands out of `cells`, which leaves the ignored ones."""
        if "benchmark" not in cells:
            raise ValueError("the benchmark's name is missing")
        name = cells.pop("benchmark")
        benchmark = self._find_benchmark(normalise_name(name))
        if benchmark is None:
            self.unknown_benchmarks[name] += 1
            return
        scaled = normalise_name(cells.get("scaling_param_name", ""))
        if scaled and scaled not in map(normalise_name, benchmark.parameters):
            self.unknown_scalings[f"{scaled} of {benchmark.name}"] += 1
            return
        number, unit_ms = split_time_unit(cells.pop(time_column))
        time = _positive_number(time_column, number, decimal_comma)
        if not (unit_ms := unit_ms or TIME_COLUMNS.get(time_column)):
            raise ValueError(f"the time has no unit. Name the column {' or '.join(TIME_COLUMNS)}.")
        reps = cells.pop("reps", None) or cells.pop("n_reps", "1")
        excluded_reason = _take_exclusion(cells)
        implied = _unfold_mgpusim_columns(cells, decimal_comma, self.model).get(benchmark.name, {})
        if time_column == "avg_ms" and (numbers := _problem_size(benchmark, cells)):
            label = cells.pop("problem_size")
            words = " ".join(f"{name}={number}" for name, number in numbers.items())
            self.sizes.setdefault(benchmark.name, f"{benchmark.name} {label} as {words}")
            cells |= numbers
        given = _take_parameters(benchmark, cells, decimal_comma)
        given |= _take_gpu_parameters(cells, decimal_comma)
        measurement = Measurement(
            benchmark.name,
            given,
            real_ms=time * unit_ms,
            reps=math.ceil(_positive_number("reps", reps, decimal_comma)),
            excluded_reason=excluded_reason,
            implied={name: value for name, value in implied.items() if name not in given},
        )
        self.repetitions[benchmark.name, *given.items()].append(_Row(measurement, cells, place))

    def _find_benchmark(self, name: str) -> experiments.Benchmark | None:
        if name in self.own:
            return self.own[name]
        return experiments.find_benchmark(name) if name in self.shipped else None

    def check_repetitions(self) -> None:
        """Refuses to average rows that a misnamed parameter column was meant to tell apart."""
        for rows in self.repetitions.values():
            first = rows[0].measurement
            benchmark = self._find_benchmark(normalise_name(first.benchmark))
            assert benchmark is not None
            unstated = [name for name in benchmark.parameters if name not in first.given]
            for column in _varying_columns(rows):
                meant = [name for name in unstated if _resembles(column, name)]
                if not meant and _HARDWARE_COLUMN.search(column):
                    meant = ["a GPU parameter, such as clock_mhz"]
                if meant or (unstated and not first.given):
                    raise BadInput(
                        f"{rows[0].place}: rows of {first.benchmark} differ in '{column}', which "
                        f"is none of its parameters. Rename the column to "
                        f"{' or '.join(meant or unstated)}, or remove it to average the rows."
                    )

    def notes(self) -> list[str]:
        ignored: set[str] = set()
        varying: set[str] = set()
        implied: set[str] = set()
        for rows in self.repetitions.values():
            ignored.update(*(row.ignored for row in rows))
            varying.update(_varying_columns(rows))
            first = rows[0].measurement
            implied |= {f"{first.benchmark} {key}={value}" for key, value in first.implied.items()}
        findings = {
            "Rows of unknown benchmarks were left out": _with_counts(self.unknown_benchmarks),
            "Rows that scale an unknown parameter were left out": _with_counts(
                self.unknown_scalings
            ),
            f"Rows of other GPUs than {self.gpu.name} were left out": _with_counts(self.other_gpus),
            f"Held against {self.gpu.name}, though named after another GPU": self.doubtful_files,
            "Rows without a time were left out": self.untimed,
            "Ignored columns, which are no parameter of their rows' benchmark": sorted(ignored),
            "Rows were averaged as repetitions although they differ in": sorted(varying),
            "Measured rows run as MGPUSim's programs did, with": sorted(implied),
            "Problem sizes were read like": list(self.sizes.values()),
            "Not read, being neither CSV nor Parquet files": self.other_files,
        }
        return [f"{finding}: {_some(names)}." for finding, names in findings.items() if names]


def _varying_columns(rows: list[_Row]) -> list[str]:
    columns = sorted({column for row in rows for column in row.ignored})
    return [name for name in columns if len({row.ignored.get(name) for row in rows}) > 1]


def _resembles(column: str, parameter: str) -> bool:
    similarity = difflib.SequenceMatcher(a=column, b=parameter).ratio()
    return column in parameter.split("_") or similarity >= _MISSPELLING_SIMILARITY


def _positive_number(column: str, text: str, decimal_comma: bool) -> float:
    try:
        number = float(plain_number(text, decimal_comma))
    except ValueError:
        raise ValueError(f"{column} is '{text}', which is not a plain number") from None
    if not 0 < number < math.inf:
        raise ValueError(f"{column} must be above zero and finite, not {text}")
    return number


def _take_exclusion(cells: dict[str, str]) -> str | None:
    flag = cells.pop("excluded", "")
    reason = cells.pop("excluded_reason", flag)
    return None if flag.lower() in _NOT_EXCLUDED else reason


def _unfold_mgpusim_columns(
    cells: dict[str, str], decimal_comma: bool, model: str | None
) -> Mapping[str, Mapping[str, Value]]:
    """Gives each parameter a cell of its own. Returns what the layout implies, by benchmark."""
    absent = [name for name in ("scaling_param_name", "scaling_param_value") if name not in cells]
    if len(absent) == 2 and "non_scaling_json" not in cells:
        return {}
    if absent:
        raise ValueError(f"{absent[0]} is missing")
    cells[normalise_name(cells.pop("scaling_param_name"))] = cells.pop("scaling_param_value")
    if "non_scaling_json" not in cells:
        return _EARLIER_PROGRAMS
    text = cells.pop("non_scaling_json")
    try:
        others = json.loads(text).items()
    except (json.JSONDecodeError, AttributeError):
        raise ValueError(f"non_scaling_json is not a JSON object: {text}") from None
    for name, value in others:
        # JSON has a decimal point whatever the rest of the file has.
        as_cell = str(value).replace(".", ",") if decimal_comma else str(value)
        if value is not None:
            cells.setdefault(normalise_name(name), as_cell)
    return _EARLIER_PROGRAMS if model == "mi300a" else _LATER_PROGRAMS


def _problem_size(benchmark: experiments.Benchmark, cells: dict[str, str]) -> dict[str, str]:
    """The numbers in a size such as `128x128_mask3` are the parameters that no column gives.

    They are taken in order. Equal sides, as in `128x128`, may stand for one parameter.
    """
    names = [name for name in map(normalise_name, benchmark.parameters) if name not in cells]
    is_parameter = "problem_size" in map(normalise_name, benchmark.parameters)
    if not names or is_parameter or "problem_size" not in cells:
        return {}
    label = cells["problem_size"]
    for text in (label, _EQUAL_SIDES.sub(r"\1", label)):
        if len(numbers := _NUMBER.findall(text)) == len(names):
            return dict(zip(names, numbers, strict=True))
    raise ValueError(
        f"the numbers in the problem_size '{label}' do not fit the parameters of "
        f"{benchmark.name}: {', '.join(names)}. Give it one for each number, in that order."
    )


def _take_parameters(
    benchmark: experiments.Benchmark, cells: dict[str, str], decimal_comma: bool
) -> dict[str, Value]:
    given = {}
    for name, parameter in benchmark.parameters.items():
        text = cells.pop(normalise_name(name), None)
        if text is None:
            continue
        if parameter.type in (int, float):
            text = plain_number(text, decimal_comma)
        try:
            given[name] = parameter.parse(text)
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from None
    return given


def _take_gpu_parameters(cells: dict[str, str], decimal_comma: bool) -> dict[str, Value]:
    """A column may be named `clock_mhz` or `gpu.clock_mhz`, and a cell may repeat the unit."""
    given = {}
    for column in sorted(cells, key=lambda column: column.removeprefix("gpu_")):
        name = column.removeprefix("gpu_")
        if parameter := engine.GPU_PARAMETERS.get(name):
            unit = rf"\s*{re.escape(parameter.unit)}$"
            text = re.sub(unit, "", cells.pop(column), flags=re.IGNORECASE)
            given[GPU_PREFIX + name] = parameter.check(name, plain_number(text, decimal_comma))
    return given


def _average(rows: list[_Row]) -> Measurement:
    """One measurement from repeated rows. Excluded rows count only if there is no other."""
    every = [row.measurement for row in rows]
    used = [row for row in every if row.excluded_reason is None] or every
    times = [row.real_ms for row in used]
    return Measurement(
        used[0].benchmark,
        used[0].given,
        real_ms=statistics.fmean(times),
        std_ms=statistics.stdev(times) if len(times) > 1 else None,
        reps=sum(row.reps for row in used),
        excluded_reason=used[0].excluded_reason,
        implied=used[0].implied,
    )


def _with_counts(counts: Counter[str]) -> list[str]:
    return [f"{name} ({count})" for name, count in counts.items()]


def _some(names: list[str]) -> str:
    rest = len(names) - _MAX_NAMES_IN_NOTE
    return ", ".join(names[:_MAX_NAMES_IN_NOTE]) + (f" and {rest} more" if rest > 0 else "")
