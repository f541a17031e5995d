"""Finding benchmarks and measurements by name."""

import dataclasses
import importlib
import inspect
import runpy
import traceback
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from experiments.definition import Benchmark
from experiments.errors import BenchmarkError, suggestion

_ROOT = Path(__file__).parent
_HEADER_SUFFIXES = (".h", ".hpp", ".inc")
_SOURCE_SUFFIXES = (".py", ".hip", ".s", *_HEADER_SUFFIXES)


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
    return _load_file(path, path.read_bytes())


@cache
def _load_shipped(name: str) -> Benchmark:
    if name not in benchmark_names():
        raise BenchmarkError(f"unknown benchmark '{name}'; {suggestion(name, benchmark_names())}")
    module = importlib.import_module(f"experiments.{name}.benchmark")
    folder = _ROOT / name
    files = [*folder.rglob("*"), *_ROOT.glob("shared/*"), *_ROOT.glob("*.py")]
    sources = [path for path in files if path.suffix in _SOURCE_SUFFIXES]
    return _complete(vars(module), name, folder / "benchmark.py", sources)


@cache
def _load_file(path: Path, content: bytes) -> Benchmark:
    """`content` is part of the cache's key, so that an edited file is run again."""
    try:
        namespace = runpy.run_path(str(path))
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(path)]
        place = f"{path}:{lines[-1]}" if lines else str(path)
        raise BenchmarkError(f"{place}: {type(error).__name__}: {error}") from error
    headers = [file for file in path.parent.iterdir() if file.suffix in _HEADER_SUFFIXES]
    return _complete(namespace, path.stem, path, [path, *headers])


def _complete(
    namespace: Mapping[str, Any], name: str, file: Path, sources: list[Path]
) -> Benchmark:
    """The benchmark that a file defines, with what follows from the file's place filled in."""
    benchmark = namespace.get("BENCHMARK")
    if not isinstance(benchmark, Benchmark):
        raise BenchmarkError(f"{file} must assign an experiments.Benchmark to BENCHMARK")
    kernels = (file.parent / (benchmark.kernels or f"{name}.hip")).resolve()
    if kernels.is_file():
        sources = [*sources, kernels]
    elif benchmark.kernels:
        raise BenchmarkError(f"{file} names the kernel file {kernels}, which does not exist")
    return dataclasses.replace(
        benchmark,
        name=name,
        description=inspect.cleandoc(namespace["__doc__"] or "").partition("\n")[0],
        kernels=kernels,
        sources=tuple(sorted(set(sources))),
    )
