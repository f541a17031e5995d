"""What is simulated: the benchmarks, and the times that they took on real hardware."""

from experiments.catalogue import benchmark_names, find_benchmark, measurements_folder
from experiments.kit.definition import Benchmark
from experiments.kit.errors import BenchmarkError, InvalidPoint, WrongResult
from experiments.kit.hooks import depends_on
from experiments.kit.host import Host, blocks
from experiments.kit.parameter import Parameter, Point
from experiments.kit.runner import FIDELITIES, Outcome, run_point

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
    "depends_on",
    "find_benchmark",
    "measurements_folder",
    "run_point",
]
