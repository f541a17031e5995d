"""Noticing launches that take what earlier ones took, so that they need not be timed again."""

import math
from collections import deque
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Generic, TypeVar

Timing = TypeVar("Timing")

_CONTEXT = 2  # the earlier steps that must match too, since they decide what the caches hold
_AGREEMENT = 0.01
_MOST_SURPRISES = 2
# Launches that keep differing a little are drawn from, ever more thinly as their mean settles.
_MOST_SCATTER, _LEAST_DRAWS, _DRAWS_PER_STRIDE = 0.15, 24, 3
_MOST_KINDS = 4096


@dataclass
class Kind(Generic[Timing]):
    """Launches that are alike, and follow alike steps."""

    timing: Timing | None = None
    time_us: float = 0.0
    error: float = 0.0  # of those that go untimed, all together
    credit: int = 0  # how many more may go untimed
    stride: int = 0
    untimed: int = 0
    surprises: int = 0
    draws: int = 0
    squared_changes: float = 0.0

    def take(self) -> Timing | None:
        if self.credit <= 0:
            return None
        self.credit -= 1
        self.untimed += 1
        return self.timing

    def learn(self, timing: Timing, time_us: float, longest_stride: float) -> float:
        """Returns by how many microseconds the launches since the last timed one may be off."""
        if self.timing is None:
            self.timing, self.time_us = timing, time_us
            return 0.0
        change = abs(time_us - self.time_us) / time_us
        doubt_us = change * time_us * self.untimed / 2
        if self.surprises >= _MOST_SURPRISES or self.draws >= _LEAST_DRAWS:
            self._draw(change)
            doubt_us /= math.sqrt(self.draws)
        elif change <= _AGREEMENT:
            self.stride, self.error = max(4 * self.stride, 4), change
        else:
            self.surprises += self.untimed > 0
            self._draw(change)
        self.credit = self.stride = int(min(self.stride, longest_stride))
        self.timing, self.time_us, self.untimed = timing, time_us, 0
        return doubt_us

    def _draw(self, change: float) -> None:
        self.draws += 1
        self.squared_changes += change**2
        scatter = math.sqrt(self.squared_changes / self.draws)
        is_settled = self.draws >= _LEAST_DRAWS and scatter <= _MOST_SCATTER
        self.stride = self.draws // _DRAWS_PER_STRIDE * is_settled
        self.error = scatter / math.sqrt(self.draws)


class Recurrence(Generic[Timing]):
    def __init__(self) -> None:
        self._recent: deque[Hashable] = deque(maxlen=_CONTEXT)
        self._kinds: dict[Hashable, Kind[Timing]] = {}

    def note(self, step: Hashable) -> None:
        self._recent.append(step)

    def kind_of(self, step: Hashable) -> Kind[Timing]:
        if len(self._kinds) >= _MOST_KINDS:
            self._kinds.clear()
        key = (*self._recent, step)
        self.note(step)
        return self._kinds.get(key) or self._kinds.setdefault(key, Kind())
