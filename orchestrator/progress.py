"""What the terminal shows while a sweep runs."""

import sys
from collections import Counter
from pathlib import Path

from tqdm import tqdm

from orchestrator.point import Point, Result, Status

MAX_FAILURES_SHOWN = 20
# A log file gets a line this often, where a terminal gets a moving bar.
LOG_INTERVAL_S = 10
# Points run cheapest first, so the latest ones tell most about the time left.
RECENT_WEIGHT = 0.1


def say(message: str) -> None:
    """Prints above the progress bar."""
    tqdm.write(message, file=sys.stderr)


class Progress:
    def __init__(self, points: int) -> None:
        self._failures: Counter[str] = Counter()
        self._recent_s: float | None = None
        self._bar = tqdm(
            total=points,
            bar_format="{percentage:3.0f}%|{bar:20}| {n}/{total} done{postfix} [{elapsed}]",
            postfix="starting workers",
            mininterval=0.1 if sys.stderr.isatty() else LOG_INTERVAL_S,
            maxinterval=LOG_INTERVAL_S,
            miniters=0,
        )

    def advance(self, point: Point, result: Result, log: Path | None) -> None:
        if result.wall_s is not None:
            before = result.wall_s if self._recent_s is None else self._recent_s
            self._recent_s = before + RECENT_WEIGHT * (result.wall_s - before)
        self._bar.n += 1
        if result.status is Status.OK:
            return
        benchmark = point.benchmark
        self._failures[benchmark] += 1
        if self._failures[benchmark] <= MAX_FAILURES_SHOWN:
            where = f" (log: {log})" if log else ""
            say(f"{result.status}: {point}: {result.error}{where}")
        elif self._failures[benchmark] == MAX_FAILURES_SHOWN + 1:
            say(f"Further failures of {benchmark} are only in the table and the report.")

    def drop(self, points: int) -> None:
        self._bar.total -= points

    def refresh(self, actors: int) -> None:
        state = f"{self._failures.total()} failed"
        left = self._bar.total - self._bar.n
        if not actors:
            state += ", starting workers (the first start compiles the engine)"
        elif self._recent_s is not None:
            state += f", {tqdm.format_interval(left * self._recent_s / actors)} left"
        self._bar.set_postfix_str(state, refresh=False)
        self._bar.update(0)

    def close(self) -> None:
        self._bar.set_postfix_str(f"{self._failures.total()} failed", refresh=False)
        self._bar.close()
