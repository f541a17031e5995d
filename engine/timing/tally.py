"""What a stretch of simulation counted."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from engine.profile.formulas import Totals
from engine.timing.records import EVENTS

EVENT_COUNT = EVENTS.itemsize // 8


@dataclass(frozen=True)
class Tally:
    """It is one vector, so that sampling can do sums on it."""

    vector: np.ndarray

    @property
    def events(self) -> np.void:
        return self.vector[:EVENT_COUNT].view(EVENTS)[0]

    @property
    def issues_and_stalls(self) -> np.ndarray:
        return self.vector[EVENT_COUNT:]

    @property
    def issues(self) -> np.ndarray:
        return self.vector[EVENT_COUNT::2]

    @property
    def stall_cycles(self) -> np.ndarray:
        return self.vector[EVENT_COUNT + 1 :: 2]

    def totals(self) -> Totals:
        """The events by name."""
        return defaultdict(
            float, zip(EVENTS.names or (), self.vector[:EVENT_COUNT].tolist(), strict=True)
        )
