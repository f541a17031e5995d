"""Noticing that a benchmark's points all fail in the same way."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

from orchestrator.cluster.task import Task
from orchestrator.point import Result, Status

FIRST_FAILURES = 3
PROBES = 4


@dataclass
class _Record:
    failures: list[str] = field(default_factory=list)
    probes: set[int] = field(default_factory=set)


class EarlyStop:
    """The first points may share a bad value, so a few from all over the grid must fail too."""

    def __init__(self, promote: Callable[[str, int], list[Task]]) -> None:
        """`promote` moves that many of a benchmark's tasks to the front, and returns them."""
        self._promote = promote
        self._records: dict[str, _Record] = defaultdict(_Record)
        self._decided: set[str] = set()

    def trust(self, benchmark: str) -> None:
        self._decided.add(benchmark)

    def observe(self, task: Task, result: Result) -> str | None:
        """Returns the reason, once, when the rest of the benchmark is not worth running."""
        benchmark = task.point.benchmark
        if benchmark in self._decided:
            return None
        record = self._records[benchmark]
        record.probes.discard(task.index)
        if result.status not in (Status.INVALID, Status.SKIPPED):
            record.failures.append(re.sub(r"0x[0-9a-f]+|\d[\d.,]*", "N", result.error or ""))
        if result.status is Status.OK or len(set(record.failures)) > 1:
            self.trust(benchmark)
            return None
        if len(record.failures) < FIRST_FAILURES or record.probes:
            return None
        if len(record.failures) == FIRST_FAILURES:
            record.probes = {probe.index for probe in self._promote(benchmark, PROBES)}
            return None
        self._decided.add(benchmark)
        count = len(record.failures)
        return f"the first {count} points of {benchmark} all failed alike: {result.error}"
