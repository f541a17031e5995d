"""How long a selection takes in a library of 10,000 sizes."""

import random
import statistics
from collections.abc import Iterator
from functools import partial
from typing import Any

import engine
from benchmarks.measure import cpu_seconds
from benchmarks.table import Figure
from experiments.gemm.kernel import GemmKernel
from experiments.gemm.library import Entry, Library, Request, Row, Table, Winner, build_record
from experiments.gemm.library.request import Size
from experiments.gemm.problem import Problem
from experiments.gemm.solution import Solution

SIZES = 10_000
SOLUTIONS = 500
QUERIES = 2000
GPU = engine.load_gpu("mi300x")


def random_size(rng: random.Random) -> Size:
    m, n, k = (round(2 ** rng.uniform(3, 13)) for _ in range(3))
    return m, n, 1, k


def tensile_library(sizes: list[Size], rng: random.Random) -> Library:
    """Most of its solutions have conditions that a random size does not meet."""
    entries = []
    for index in range(SOLUTIONS):
        state = {
            "SolutionIndex": index,
            "ISA": "gfx942",
            "ProblemType": {"DataType": 0, "TransposeA": False, "TransposeB": False},
            "MacroTile0": 16 * rng.randint(1, 16),
            "MacroTile1": 16 * rng.randint(1, 16),
            "DepthU": rng.choice([16, 32, 64, 128]),
            "GlobalSplitU": rng.choice([1, 1, 4, 16]),
            "_GlobalAccumulation": "MultipleBuffer",
            "_WorkspaceSizePerElemC": 4,
            "AssertFree0ElementMultiple": rng.choice([1, 1, 4, 8]),
            "AssertSummationElementMultiple": rng.choice([1, 8, 32]),
        }
        entries.append(Entry(build_record(state)))
    return Library(entries, [Table([Row(size, rng.randrange(SOLUTIONS)) for size in sizes])])


def own_library(sizes: list[Size], rng: random.Random) -> Library:
    """Nothing is launched, so the kernels need no code."""
    kernels = []
    for _ in range(SOLUTIONS):
        options = {
            "wgts": f"{rng.choice([64, 128])}x{rng.choice([64, 128])}x{rng.choice([8, 16, 32])}",
            "streamK": rng.choice(["None", "None", "Standard"]),
            "tailLoops": rng.random() < 0.5,
            "workgroupMappingDim": 0,
            "workgroupMappingValue": rng.randint(1, 32),
        }
        kernels.append(GemmKernel(Solution.from_options(options), b""))
    return Library.of_winners([Winner(size, rng.choice(kernels), 1.0) for size in sizes], GPU)


def percentiles_ms(library: Library, sizes: list[Size], **demands: Any) -> list[float]:
    problems = (Problem.from_options({"M": m, "N": n, "K": k}) for m, n, _, k in sizes)
    requests = (Request(problem, GPU, **demands) for problem in problems)
    times = [1000 * cpu_seconds(partial(library.select, request)) for request in requests]
    return statistics.quantiles(times, n=100)


def selection() -> Iterator[Figure]:
    """The slowest of four cases: a tuned size, another, one without workspace, and no solution."""
    rng = random.Random(1)
    tuned = [random_size(rng) for _ in range(SIZES)]
    others = [random_size(rng) for _ in range(QUERIES)]
    for name, make in (("a TensileLite", tensile_library), ("our", own_library)):
        library = make(tuned, rng)
        cases = [
            percentiles_ms(library, tuned[:QUERIES]),
            percentiles_ms(library, others),
            percentiles_ms(library, others, workspace=0),
            percentiles_ms(library, others, bias=True),
        ]
        for label, index in (("median", 49), ("99th percentile", 98)):
            what = f"{name} library of {SIZES:,} sizes, {label}"
            yield Figure(what, max(case[index] for case in cases), "ms", at_most=1)
