"""Noticing that a benchmark's points all fail in the same way."""

import re
from collections import defaultdict

from orchestrator.point import Result, Status

ALIKE_FAILURES = 5


class EarlyStop:
    def __init__(self) -> None:
        self._failures: dict[str, list[str]] = defaultdict(list)
        self._decided: set[str] = set()

    def observe(self, benchmark: str, result: Result) -> str | None:
        """Returns the reason, once, when the rest of the benchmark is not worth running."""
        if benchmark in self._decided or result.status in (Status.INVALID, Status.SKIPPED):
            return None
        if result.status is Status.OK:
            self._decided.add(benchmark)
            return None
        failures = self._failures[benchmark]
        failures.append(re.sub(r"0x[0-9a-f]+|\d[\d.,]*", "N", f"{result.status} {result.error}"))
        if len(failures) < ALIKE_FAILURES:
            return None
        self._decided.add(benchmark)
        if len(set(failures)) > 1:
            return None
        return f"the first {ALIKE_FAILURES} points of {benchmark} all failed alike: {result.error}"
