"""One launch by a program, as a summary and a report see it."""

from __future__ import annotations

from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from engine.emulator.arguments import Dimensions
    from engine.loader import KernelInfo
    from engine.runtime.executor import Run


@dataclass(frozen=True)
class RunFacts:
    """What a ledger reads of a Run, in a form that can pass between processes."""

    instructions: int
    kernel_ms: float | None
    calibrated: bool
    sampled: bool
    sampling_error: float | None
    counters: dict[str, Any]

    @classmethod
    def of(cls, run: Run) -> RunFacts:
        return cls(*(getattr(run, field.name) for field in fields(cls)))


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
    run: Run | RunFacts

    @property
    def duration_ns(self) -> int:
        """As a profiler reports it. 0 without timing."""
        return int((self.run.kernel_ms or 0.0) * 1e6)  # rounded up, it could overlap the one before
