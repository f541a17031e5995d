"""How long a selection takes in a library of 10,000 sizes, and reading a logic file."""

import random
import statistics
import tempfile
import uuid
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import yaml

import engine
from experiments.gemm.generator.kernel import GemmKernel
from experiments.gemm.generator.solution import Solution
from experiments.gemm.library import (
    Entry,
    Library,
    Request,
    Row,
    Table,
    Winner,
    build_record,
    read_library,
)
from experiments.gemm.library.request import Size
from experiments.gemm.problem.definition import Problem
from tools.speed.measure import cpu_seconds
from tools.speed.table import Figure

SIZES = 10_000
SOLUTIONS = 500
QUERIES = 2000
OTHER_KEYS = 300  # as in a real state, where they steer the code generator
GPU = engine.load_gpu("mi300x")


def random_size(rng: random.Random) -> Size:
    m, n, k = (round(2 ** rng.uniform(3, 13)) for _ in range(3))
    return m, n, 1, k


def random_state(index: int, rng: random.Random) -> dict[str, Any]:
    """Most have conditions that a random size does not meet."""
    return {
        "SolutionIndex": index,
        "AssignedDerivedParameters": True,
        "ISA": "gfx942",
        "ProblemType": {"DataType": 0, "TransposeA": False, "TransposeB": False},
        "MacroTile0": 16 * rng.randint(1, 16),
        "MacroTile1": 16 * rng.randint(1, 16),
        "DepthU": rng.choice([16, 32, 64, 128]),
        "GlobalSplitU": rng.choice([1, 1, 4, 16]),
        "AssertFree0ElementMultiple": rng.choice([1, 1, 4, 8]),
        "AssertSummationElementMultiple": rng.choice([1, 8, 32]),
    }


def tensile_library(sizes: list[Size], rng: random.Random) -> Library:
    entries = [Entry(build_record(random_state(index, rng))) for index in range(SOLUTIONS)]
    return Library(entries, [Table([Row(size, rng.randrange(SOLUTIONS)) for size in sizes])])


def reading(rng: random.Random) -> Iterator[Figure]:
    others = {f"GeneratorKey{number}": number % 9 for number in range(OTHER_KEYS)}
    states = [random_state(index, rng) | others for index in range(SOLUTIONS)]
    # A new name keeps the first reading from the cache.
    logic = [{}, str(uuid.uuid4()), "gfx942", [], states[0]["ProblemType"], states]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "logic.yaml")
        path.write_text(yaml.dump(logic, Dumper=yaml.CSafeDumper))
        for when in ("first", "again"):
            what = f"reading a logic file of {path.stat().st_size / 1e6:.1f} MB, {when}"
            yield Figure(what, cpu_seconds(partial(read_library, path)), "s")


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
    yield from reading(rng)
