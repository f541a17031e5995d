"""What is simulated: the benchmarks, and the times that they took on real hardware."""

from experiments.catalogue import benchmark_names, find_benchmark, measurements_folder
from experiments.definition import Benchmark
from experiments.errors import BenchmarkError, InvalidPoint, WrongResult
from experiments.host import Host, blocks
from experiments.parameter import Parameter, Point
from experiments.runner import FIDELITIES, Outcome, run_point

__all__ = [
    "FIDELITIES",
    "Benchmark",
    "BenchmarkError",
    "Host",
    "InvalidPoint",
    "Outcome",
    "Parameter",
    "Point",
    "WrongResult",
    "benchmark_names",
    "blocks",
    "find_benchmark",
    "measurements_folder",
    "run_point",
]
