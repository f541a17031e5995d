"""Wavefront instructions per CPU second of functional launches, for each benchmark.

Usage: python -m benchmarks.functional_speed [BENCHMARK ...]
"""

import statistics
import sys
import time
from unittest import mock

import engine
import experiments
from engine.module import Kernel

# The defaults of the others run for between a few milliseconds and a second.
SIZES = {
    "cache_bandwidth": {"traffic_bytes": 1 << 28},
    "cache_latency": {"num_accesses": 200_000},
    "fp16_throughput": {"num_blocks": 32},
    "fp32_throughput": {"num_blocks": 128},
    "fp64_throughput": {"num_blocks": 32},
    "gemm": {"M": 512, "N": 512, "K": 512, "num_warmup": 0, "num_outer": 1},
    "int32_throughput": {"num_blocks": 32},
    "polybench_mvt": {"n": 2048},
    "rodinia_pathfinder": {"cols": 100_000, "rows": 100},
    "shared_mem_bandwidth": {"num_blocks": 16},
    "warp_shuffle": {"num_blocks": 16},
}


def measure(name):
    """The instructions executed, and the CPU seconds spent inside launches."""
    seconds, launch = [], Kernel.launch

    def timed_launch(*arguments, **keywords):
        start = time.process_time()
        run = launch(*arguments, **keywords)
        seconds.append(time.process_time() - start)
        return run

    benchmark, gpu = experiments.find_benchmark(name), engine.load_gpu("mi300x")
    with mock.patch.object(Kernel, "launch", timed_launch):
        outcome = experiments.run_point(benchmark, SIZES.get(name, {}), gpu, "functional")
    return outcome.instructions, sum(seconds)


def main(names):
    measure("shoc_triad")  # loads the scheduler
    rates = []
    for name in names:
        instructions, seconds = measure(name)
        rates.append(instructions / seconds / 1e6)
        print(f"{name:24} {instructions / 1e6:8.1f} M {rates[-1]:7.1f} M/s", flush=True)
    print(f"{'median':35} {statistics.median(rates):7.1f} M/s")


if __name__ == "__main__":
    main(sys.argv[1:] or experiments.benchmark_names())
