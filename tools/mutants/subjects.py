"""Correct kernels, as assembly, each with a way to run an edited copy under the checker."""

import dataclasses
import itertools
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

import engine
import experiments
from engine import loader
from experiments.gemm import run as gemm
from experiments.gemm.combinations import Combination, combinations
from experiments.gemm.generator.kernel import GemmKernel, assembly

SYNCHRONISED = Path(__file__).with_name("synchronised.hip")
_GPU, _ARCH = "mi300x", "gfx942"
_GROUPS, _THREADS = 6, 256
# One needs aiter, one has a race, and GEMM has its combinations.
_LEFT_OUT = ("aiter_gemm", "tango_binomial_options", "gemm")


@dataclasses.dataclass(frozen=True)
class Subject:
    name: str
    assembly: Callable[[], str]
    run: Callable[[str], object]  # raises CheckError
    arch: str = _ARCH


def subjects(gemm_count: int) -> Iterator[Subject]:
    for name in experiments.benchmark_names():
        benchmark = experiments.find_benchmark(name)
        if name not in _LEFT_OUT and benchmark.kernels and Path(benchmark.kernels).is_file():
            source = partial(_compiled, Path(benchmark.kernels))
            yield Subject(name, source, partial(_run_benchmark, benchmark))
    for name in loader.load_code_object(SYNCHRONISED).kernels:
        yield Subject(name, partial(_compiled, SYNCHRONISED), partial(_run_synchronised, name))
    for number, each in enumerate(itertools.islice(combinations(seed=1), gemm_count)):
        source = partial(assembly, each.solution)
        yield Subject(f"gemm {number}", source, partial(_run_gemm, each), each.solution.arch)


def launch_synchronised(gpu: engine.Device, kernel: engine.Kernel) -> np.ndarray:
    size = _GROUPS * _THREADS
    values = np.random.default_rng(0).integers(1, 1 << 20, size, np.int32)
    out, work, flags = (gpu.zeros(2 * size, np.int32) for _ in range(3))
    kernel.launch(_GROUPS, _THREADS, [out, gpu.to_device(values), work, flags], cooperative=True)
    return out.numpy()


def _compiled(file: Path) -> str:
    return loader.hip_to_assembly(file.read_text(), _ARCH, (), file)


def _run_benchmark(benchmark: experiments.Benchmark, text: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "mutant.s")).write_text(text)
        mutant = dataclasses.replace(benchmark, kernels=file)
        experiments.run_point(mutant, mutant.small, engine.load_gpu(_GPU), "functional", check=True)


def _run_synchronised(name: str, text: str) -> None:
    gpu = engine.Device(_GPU, "functional", check=True)
    launch_synchronised(gpu, gpu.load(loader.assemble(text, _ARCH))[name])


def _run_gemm(combination: Combination, text: str) -> None:
    kernel = GemmKernel(combination.solution, loader.assemble(text, combination.solution.arch))
    gemm.validate(kernel, combination.problem, combination.gpu)
