"""Finding benchmarks and measurements by name."""

import dataclasses
import importlib
import inspect
import os
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from engine.spelling import suggestion
from experiments.definition import Benchmark
from experiments.errors import BenchmarkError
from experiments.user_file import SOURCE_SUFFIXES, named_files, run_file

_ROOT = Path(__file__).parent


def benchmark_names() -> list[str]:
    """The shipped benchmarks: every folder here that holds a benchmark.py."""
    return sorted(path.parent.name for path in _ROOT.glob("*/benchmark.py"))


def measurements_folder(gpu_name: str) -> Path | None:
    """The folder with the GPU's measured tables, or None if there are none."""
    folders = {path.parent.name: path.parent for path in _ROOT.glob("measurements/*/*.csv")}
    return folders.get(gpu_name)


def find_benchmark(name_or_path: str | Path) -> Benchmark:
    """A shipped benchmark by name, or a user's by the path of its .py file."""
    name = str(name_or_path)
    if not name.endswith(".py"):
        return _load_shipped(name)
    path = Path(name).expanduser().resolve()
    if not path.is_file():
        raise BenchmarkError(f"the benchmark file {path} does not exist")
    files = named_files(path, path.with_suffix(".hip"))
    return _load_file(
        path, frozenset((file, file.stat().st_mtime_ns, file.stat().st_size) for file in files)
    )


@cache
def _load_shipped(name: str) -> Benchmark:
    if name not in benchmark_names():
        raise BenchmarkError(f"unknown benchmark '{name}'; {suggestion(name, benchmark_names())}")
    module = importlib.import_module(f"experiments.{name}.benchmark")
    folder = _ROOT / name
    files = [*folder.rglob("*"), *_ROOT.glob("shared/*"), *_ROOT.glob("*.py")]
    sources = sorted(path for path in files if path.suffix in SOURCE_SUFFIXES)
    benchmark = _complete(vars(module), name, folder / "benchmark.py")
    return dataclasses.replace(benchmark, sources=tuple(sources))


@cache
def _load_file(path: Path, versions: frozenset[tuple[Path, int, int]]) -> Benchmark:
    """`versions` is part of the cache's key, so that edited files are run again."""
    benchmark = _complete(run_file(path), path.stem, path)
    sources = named_files(path, path.parent / str(benchmark.kernels))
    return dataclasses.replace(benchmark, sources=tuple(sorted(sources)))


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
