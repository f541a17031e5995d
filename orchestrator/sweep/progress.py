"""What the terminal shows while a sweep runs."""

import shutil
import time
from collections import Counter
from pathlib import Path

from tqdm import tqdm

from orchestrator.point import GridPoint, Result, Status
from orchestrator.terminal import say

MAX_FAILURES_SHOWN = 20
# A log file gets a line this often, where a terminal gets a moving bar.
LOG_INTERVAL_S = 10
# Points run cheapest first, so the latest ones tell most about the time left.
RECENT_WEIGHT = 0.1


class Progress:
    def __init__(self, points: int) -> None:
        self._points = points
        self._done = 0
        self._failures: Counter[str] = Counter()
        self._recent_s: float | None = None
        self._next_line = time.monotonic() + LOG_INTERVAL_S
        columns, rows = shutil.get_terminal_size()  # tqdm hides in a terminal that has no size
        self._bar = tqdm(
            desc="starting Ray",
            total=points,
            bar_format="{percentage:3.0f}%|{bar:20}| {elapsed} {desc}",
            ncols=columns - 1,
            nrows=rows,
            miniters=0,
            disable=None,
        )

    def advance(self, point: GridPoint, result: Result, log: Path | None) -> None:
        self._done += 1
        if result.wall_s is not None:
            before = result.wall_s if self._recent_s is None else self._recent_s
            self._recent_s = before + RECENT_WEIGHT * (result.wall_s - before)
        if result.status is Status.OK:
            return
        self._failures[point.benchmark] += 1
        if self._failures[point.benchmark] <= MAX_FAILURES_SHOWN:
            where = f" (log: {log})" if log else ""
            say(f"{result.status}: {point}: {result.error}{where}")
        elif self._failures[point.benchmark] == MAX_FAILURES_SHOWN + 1:
            say(f"Further failures of {point.benchmark} are only in the table and the report.")

    def drop(self, points: int) -> None:
        self._points -= points
        self._bar.total = self._points

    def refresh(self, actors: int) -> None:
        state = self._counts()
        if not actors:
            state += ", starting workers" + ("" if self._done else " (the first start compiles)")
        elif self._recent_s is not None:
            left_s = (self._points - self._done) * self._recent_s / actors
            state += f", {tqdm.format_interval(left_s)} left"
        self._bar.set_description_str(state, refresh=False)
        self._bar.update(self._done - self._bar.n)
        if self._bar.disable and time.monotonic() > self._next_line:
            self._next_line = time.monotonic() + LOG_INTERVAL_S
            say(state)

    def close(self) -> None:
        if self._bar.disable:
            say(self._counts())
        self._bar.set_description_str(self._counts(), refresh=False)
        self._bar.close()

    def _counts(self) -> str:
        return f"{self._done}/{self._points} done, {self._failures.total()} failed"
