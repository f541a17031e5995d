"""What is simulated: the benchmarks, and the times that they took on real hardware."""

from experiments.catalogue import benchmark_names, find_benchmark, measurements_folder
from experiments.kit.definition import Benchmark, Outcome
from experiments.kit.errors import BenchmarkError, CommandError, InvalidPoint, WrongResult
from experiments.kit.hooks import depends_on
from experiments.kit.host import Host, blocks
from experiments.kit.parameter import Parameter, Point
from experiments.kit.runner import FIDELITIES, run_point

__all__ = [
    "FIDELITIES",
    "Benchmark",
    "BenchmarkError",
    "CommandError",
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
