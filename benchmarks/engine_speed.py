"""Wavefront instructions per CPU second inside launches, for each benchmark at its `busy` size.

Usage: python -m benchmarks.engine_speed full|functional [BENCHMARK ...]
"""

import statistics
import sys
import time
from unittest import mock

import engine
import experiments
from engine.module import Kernel


def rate(name, fidelity, size="busy"):
    """Millions of instructions a second. Neither fidelity skips any."""
    seconds, launch = [], Kernel.launch

    def timed_launch(*arguments, **keywords):
        start = time.process_time()
        run = launch(*arguments, **keywords)
        seconds.append(time.process_time() - start)
        return run

    benchmark, gpu = experiments.find_benchmark(name), engine.load_gpu("mi300x")
    with mock.patch.object(Kernel, "launch", timed_launch):
        outcome = experiments.run_point(benchmark, getattr(benchmark, size), gpu, fidelity)
    return outcome.instructions / sum(seconds) / 1e6


def main(fidelity, *names):
    rates = []
    for name in names or [name for name in experiments.benchmark_names() if name != "gemm"]:
        rates.append(rate(name, fidelity))
        print(f"{name:24} {rates[-1]:7.1f} M/s", flush=True)
    print(f"{'median':24} {statistics.median(rates):7.1f} M/s")


if __name__ == "__main__":
    main(*sys.argv[1:])
