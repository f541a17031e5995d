"""`sampled` against `full`, at the largest point of each sweep that `full` should finish in time.

Usage: python -m tools.speed.sampling_error [SECONDS [BENCHMARK ...]]
"""

import itertools
import statistics
import sys
import time
from pathlib import Path

import yaml

import engine
import experiments

SWEEPS = Path(__file__).parents[2] / "conf" / "sweep"
GPU = engine.load_gpu("mi300x")


def timed_run(benchmark, point, fidelity):
    start = time.process_time()
    outcome = experiments.run_point(benchmark, point, GPU, fidelity)
    return outcome, time.process_time() - start


def sweep_points(name):
    file = "fp32" if name == "fp32_throughput" else name
    grid = yaml.safe_load((SWEEPS / f"{file}.yaml").read_text())["grid"]
    del grid["benchmark"]
    axes = [values if isinstance(values, list) else [values] for values in grid.values()]
    return [dict(zip(grid, values, strict=True)) for values in itertools.product(*axes)]


def largest_point(benchmark, seconds):
    """Judged by the time of its `busy` point, which stands in if all are too large."""
    _, busy_seconds = timed_run(benchmark, benchmark.busy, "full")
    affordable = benchmark.cost(benchmark.busy, GPU) * seconds / busy_seconds
    points = sorted(sweep_points(benchmark.name), key=lambda point: benchmark.cost(point, GPU))
    fitting = [point for point in points if benchmark.cost(point, GPU) <= affordable]
    return fitting[-1] if fitting else benchmark.busy


def main(seconds="60", *names):
    engine.Device(GPU, "sampled")
    errors = []
    for name in names or [name for name in experiments.benchmark_names() if name != "gemm"]:
        benchmark = experiments.find_benchmark(name)
        point = largest_point(benchmark, float(seconds))
        full, full_seconds = timed_run(benchmark, point, "full")
        sampled, sampled_seconds = timed_run(benchmark, point, "sampled")
        errors.append(sampled.sim_ms / full.sim_ms - 1)
        print(
            f"{name:24} {errors[-1]:+6.1%} in {sampled_seconds:4.1f} s against "
            f"{full_seconds:4.1f} s at {point}",
            flush=True,
        )
    sizes = [abs(error) for error in errors]
    print(f"mean {statistics.mean(sizes):.1%}, worst {max(sizes):.1%}")


if __name__ == "__main__":
    main(*sys.argv[1:])
