"""One launch by a program, as a summary and a report see it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from engine.emulator.arguments import Dimensions
    from engine.loader import KernelInfo
    from engine.runtime.executor import Run


@dataclass(frozen=True)
class Dispatch:
    process: int
    thread: int
    stream: int
    kernel: KernelInfo
    grid: Dimensions  # in workgroups
    block: Dimensions
    dynamic_lds: int
    end_us: float  # on the device's clock
    run: Run

    @property
    def duration_ns(self) -> int:
        """As a profiler reports it. 0 without timing."""
        return round((self.run.kernel_ms or 0.0) * 1e6)
