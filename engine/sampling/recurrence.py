"""Noticing launches that take what earlier ones took, so that they need not be timed again."""

from collections import deque
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Generic, TypeVar

Timing = TypeVar("Timing")

_CONTEXT = 2  # the earlier steps that must match too, since they decide what the caches hold
_AGREEMENT = 0.01
_MOST_SURPRISES = 2
_MOST_KINDS = 4096


@dataclass
class Kind(Generic[Timing]):
    """Launches that are alike, and follow alike steps."""

    timing: Timing | None = None
    time_us: float = 0.0
    credit: int = 0  # how many more may go untimed
    stride: int = 0
    untimed: int = 0
    surprises: int = 0
    scatter: float = 0.0

    def take(self) -> Timing | None:
        if self.credit <= 0:
            return None
        self.credit -= 1
        self.untimed += 1
        return self.timing

    def learn(self, timing: Timing, time_us: float, longest_stride: float) -> float:
        """Returns by how many microseconds the launches since the last timed one may be off."""
        change_us = abs(time_us - self.time_us)
        doubt_us = change_us * self.untimed / 2
        if self.timing is not None and change_us <= _AGREEMENT * time_us:
            self.stride = int(min(max(4 * self.stride, 4), longest_stride))
            self.scatter = change_us / time_us
        else:
            self.surprises += self.untimed > 0
            self.stride = 0
        self.credit = self.stride if self.surprises < _MOST_SURPRISES else 0
        self.timing, self.time_us, self.untimed = timing, time_us, 0
        return doubt_us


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
