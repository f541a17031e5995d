"""Wavefront instructions per second inside launches. Neither fidelity here skips any."""

import os
import statistics
import time
from collections.abc import Iterator
from functools import cache
from typing import Any
from unittest import mock

import engine
import experiments
from tools.speed.fresh.hosts import FRESH
from tools.speed.measure import in_new_process, on_threads
from tools.speed.table import Figure, Rival

# GEMMs have sections of their own, and the copies launch nothing.
_LEFT_OUT = ("gemm", "aiter_gemm", "memory_bandwidth", "pcie_bandwidth")
# These have a few dozen waves, which do not fill the chip.
_TOO_NARROW = ("cache_latency", "polybench_atax", "polybench_bicg", "polybench_mvt")
_KNOWN_FINDINGS = {"tango_binomial_options": ["*:lds-race"]}
SHIPPED = {
    name: experiments.find_benchmark(name)
    for name in experiments.benchmark_names()
    if name not in _LEFT_OUT
}
KERNELS = SHIPPED | FRESH
ALU_BOUND = [f"{type}_throughput" for type in ("fp32", "fp16", "fp64", "int32")] + ["mixbench"]
FIDELITIES = ("full", "functional")

# All in millions of instructions a second.
LEAST_MEDIAN = {"full": 20, "functional": 80}
LEAST_RATE = {"full": 2, "functional": 10}
LEAST_FUNCTIONAL_ALU_RATE = 250
MOST_CHECKER_COST = 5
LEAST_GAIN_OF_TWO_THREADS = 1.7
# MGPUSim 4.2 on its nearest programs. Where several were measured, this is the fastest.
MGPUSIM = {
    "median": {"full": 0.02, "functional": 0.78},
    "shoc_triad": {"full": 0.012, "functional": 0.28},
    "parboil_sgemm": {"full": 0.02, "functional": 0.8},
    "polybench_atax": {"full": 0.002, "functional": 0.6},
    "fp32_throughput": {"full": 0.11, "functional": 1.6},
}


@cache
def rate(name: str, fidelity: str, check: bool = False, threads: int = 1) -> float:
    """At the kernel's `busy` size, in M/s. A wrong output raises WrongResult."""
    seconds, launch = [], engine.Kernel.launch

    def timed_launch(*arguments: Any, **keywords: Any) -> engine.Run:
        started = time.perf_counter()
        run = launch(*arguments, **keywords)
        seconds.append(time.perf_counter() - started)
        return run

    benchmark, gpu = KERNELS[name], engine.load_gpu("mi300x")
    as_after_some_runs = mock.patch.dict(os.environ, {"WAVESWEEP_TIER": "hot"})
    with (
        mock.patch.object(engine.Kernel, "launch", timed_launch),
        on_threads(threads),
        as_after_some_runs,
    ):
        accept = _KNOWN_FINDINGS.get(name, []) * check
        outcome = experiments.run_point(benchmark, benchmark.busy, gpu, fidelity, check, accept)
    return outcome.instructions / sum(seconds) / 1e6


def of_each(*names: str) -> Iterator[Figure]:
    return (_of_one(name, fidelity) for fidelity in FIDELITIES for name in names)


def summary(fidelity: str) -> Iterator[Figure]:
    for group, names in (("benchmarks", SHIPPED), ("fresh kernels", FRESH)):
        rates = {name: rate(name, fidelity) for name in names}
        yield Figure(
            f"{fidelity}, median of {len(rates)} {group}",
            statistics.median(rates.values()),
            "M/s",
            at_least=LEAST_MEDIAN[fidelity],
            rival=_mgpusim("median", fidelity),
        )
        slowest = min(rates, key=rates.__getitem__)
        what = f"{fidelity}, slowest of them: {slowest}"
        yield Figure(what, rates[slowest], "M/s", at_least=LEAST_RATE[fidelity])
    shown = [*MGPUSIM, *ALU_BOUND] if fidelity == "functional" else [*MGPUSIM]
    yield from (_of_one(name, fidelity) for name in dict.fromkeys(shown) if name in KERNELS)


def checker() -> Iterator[Figure]:
    for check in (False, True):  # loading the engine is not counted
        rate.__wrapped__("empty_kernel", "functional", check)
    costs = {name: rate(name, "functional") / rate(name, "functional", True) for name in KERNELS}
    median, worst = statistics.median(costs.values()), max(costs, key=costs.__getitem__)
    what = f"checked against functional, median of {len(costs)} kernels"
    yield Figure(what, median, "times", at_most=MOST_CHECKER_COST)
    yield Figure(f"the worst of them: {worst}", costs[worst], "times")


def two_threads() -> Iterator[Figure]:
    """Amdahl's law gives the serial share, and from that the gain on more cores."""
    # After a reference's matrix product, the threads of BLAS would spin on the second core.
    for fidelity, gains in in_new_process(_gains, OPENBLAS_NUM_THREADS="1").items():
        median, least = statistics.median(gains.values()), min(gains, key=gains.__getitem__)
        what = f"{fidelity}, two threads against one, median of {len(gains)} kernels"
        yield Figure(what, median, "times", at_least=LEAST_GAIN_OF_TWO_THREADS)
        yield Figure(f"{fidelity}, the least of them: {least}", gains[least], "times")
        yield Figure(f"{fidelity}, serial share", 100 * max(2 / median - 1, 0), "%")


def _gains() -> dict[str, dict[str, float]]:
    def gain(name: str, fidelity: str) -> float:
        pairs = [[rate.__wrapped__(name, fidelity, threads=n) for n in (1, 2)] for _ in range(3)]
        return statistics.median(two / one for one, two in pairs)

    wide = [name for name in KERNELS if name not in _TOO_NARROW]
    return {fidelity: {name: gain(name, fidelity) for name in wide} for fidelity in FIDELITIES}


def without_avx512() -> Iterator[Figure]:
    medians = in_new_process(_medians, NUMBA_CPU_NAME="haswell", NUMBA_CPU_FEATURES="")
    for fidelity, median in medians.items():
        what = f"{fidelity}, median of {len(SHIPPED)} benchmarks, AVX2 only"
        yield Figure(what, median, "M/s", rival=_mgpusim("median", fidelity))


def _medians() -> dict[str, float]:
    return {
        fidelity: statistics.median(rate(name, fidelity) for name in SHIPPED)
        for fidelity in FIDELITIES
    }


def _of_one(name: str, fidelity: str) -> Figure:
    is_fast = fidelity == "functional" and name in ALU_BOUND
    return Figure(
        f"{fidelity}, {name}",
        rate(name, fidelity),
        "M/s",
        at_least=LEAST_FUNCTIONAL_ALU_RATE if is_fast else LEAST_RATE[fidelity],
        rival=_mgpusim(name, fidelity),
    )


def _mgpusim(name: str, fidelity: str) -> Rival | None:
    return Rival("MGPUSim", MGPUSIM[name][fidelity]) if name in MGPUSIM else None
