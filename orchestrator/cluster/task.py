"""A point with what the scheduler needs to know about it."""

from dataclasses import dataclass

from orchestrator.cluster.sources import load_benchmark
from orchestrator.point import GridPoint


@dataclass(slots=True, eq=False)
class Task:
    index: int
    point: GridPoint
    cost: float
    memory_bytes: int
    failed_before: bool = False
    """An earlier run of the sweep tried this point in vain, so the untried ones go first."""
    attempts: int = 0


def make_task(index: int, point: GridPoint, failed_before: bool = False) -> Task:
    benchmark = load_benchmark(point.file or point.benchmark)
    try:
        cost = benchmark.cost(point.params, point.gpu)
        memory_bytes = benchmark.memory_bytes(point.params, point.gpu, point.fidelity)
    except Exception:
        # These are only estimates. If the point itself is at fault, its run will say how.
        cost, memory_bytes = 0.0, 0
    return Task(index, point, cost, memory_bytes, failed_before)
