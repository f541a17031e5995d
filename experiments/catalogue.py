"""Finding benchmarks and measurements by name."""

import dataclasses
import importlib
import inspect
import os
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from engine.support.settings_file import SUFFIXES
from engine.support.spelling import suggestion
from experiments.kit.definition import Benchmark
from experiments.kit.errors import BenchmarkError
from experiments.kit.user_file import UserFile
from experiments.kit.watch import Signature, signature

_ROOT = Path(__file__).parent
EXAMPLES = _ROOT / "examples"
# With the files that loading read, so that it is done again after an edit.
_loaded: dict[Path, tuple[Benchmark, dict[str, Signature | None]]] = {}


def benchmark_names() -> list[str]:
    """The shipped benchmarks: every folder here that holds a benchmark.py."""
    return sorted(path.parent.name for path in _ROOT.glob("*/benchmark.py"))


def measurements_folder(gpu_name: str) -> Path | None:
    """The folder with the GPU's measured tables, or None if there are none."""
    folders = {path.parent.name: path.parent for path in _ROOT.glob("measurements/*/*.csv")}
    return folders.get(gpu_name)


def find_benchmark(name_or_path: str | Path) -> Benchmark:
    """A shipped benchmark by name, or a user's by the path of its .py or .yaml file."""
    name = str(name_or_path)
    if not is_benchmark_file(name):
        return _load_shipped(name)
    path = benchmark_file(name)
    if not path.is_file():
        raise BenchmarkError(f"the benchmark file {path} does not exist")
    if path not in _loaded or any(signature(file) != was for file, was in _loaded[path][1].items()):
        _loaded[path] = _load_file(path)
    return _loaded[path][0]


def is_benchmark_file(name: str) -> bool:
    return name.endswith(".py") or name.lower().endswith(SUFFIXES)


def benchmark_file(name: str) -> Path:
    """Where a benchmark's file is. The manual's `examples/...` works outside a checkout too."""
    path = Path(name).expanduser()
    if path.parts[0] == EXAMPLES.name and not Path(EXAMPLES.name).exists():
        path = _ROOT / path
    return path.resolve()


@cache
def _load_shipped(name: str) -> Benchmark:
    if name not in benchmark_names():
        raise BenchmarkError(f"unknown benchmark '{name}'; {suggestion(name, benchmark_names())}")
    module = importlib.import_module(f"experiments.{name}.benchmark")
    return _complete(vars(module), name, _ROOT / name / "benchmark.py")


def _load_file(path: Path) -> tuple[Benchmark, dict[str, Signature | None]]:
    if path.suffix.lower() in SUFFIXES:
        from experiments.kit.command.file import load_command  # other sweeps need no HIP runtime

        benchmark = load_command(path)
    else:
        file = UserFile(path)
        benchmark = file.enclose(_complete(file.run(), path.stem, path))
    assert benchmark.watch
    return benchmark, benchmark.watch.peek().read


def _complete(namespace: Mapping[str, Any], name: str, file: Path) -> Benchmark:
    """The benchmark that a file defines, with what follows from the file's place filled in."""
    benchmark = namespace.get("BENCHMARK")
    if not isinstance(benchmark, Benchmark):
        raise BenchmarkError(f"{file} must assign an experiments.Benchmark to BENCHMARK")
    kernels = Path(os.path.normpath(file.parent / (benchmark.kernels or f"{name}.hip")))
    if benchmark.kernels and not kernels.is_file():
        raise BenchmarkError(f"{file} names the kernel file {kernels}, which does not exist")
    description = inspect.cleandoc(namespace["__doc__"] or "").partition("\n")[0]
    return dataclasses.replace(benchmark, name=name, description=description, kernels=kernels)
