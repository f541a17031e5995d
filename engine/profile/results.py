"""A launch's profile, as plain data that can pass between processes."""

import contextlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from engine.gpu import GpuConfig
from engine.loader.source_lines import SourceLine


@dataclass(frozen=True)
class AccessCost:
    """What a memory instruction met. A figure that does not apply is None."""

    conflict_factor: float | None  # its LDS bank cycles, over those without conflicts
    coalescing: float | None  # the lines that its bytes would fill, over those that it touches
    l1_hit_rate: float | None  # for a scalar load, in the scalar cache
    l2_hit_rate: float | None
    infinity_cache_hit_rate: float | None


@dataclass(frozen=True)
class InstructionCost:
    offset: int
    text: str
    place: SourceLine | None
    executions: int
    lanes: float  # active, on average
    issue_cycles: float
    stall_cycles: float  # that it caused, to any wave
    share: float  # of both, in the time of all waves
    access: AccessCost | None

    @property
    def where(self) -> str:
        return where(self.place, self.offset)


@dataclass(frozen=True)
class LineCost:
    """Without a line table, each instruction is a line."""

    place: SourceLine | None
    text: str
    instructions: list[InstructionCost] = field(repr=False)

    @property
    def where(self) -> str:
        return self.instructions[0].where

    @property
    def share(self) -> float:
        return sum(each.share for each in self.instructions)

    @property
    def stall_share(self) -> float:
        """Of its own share."""
        stalls = sum(each.stall_cycles for each in self.instructions)
        return stalls / max(stalls + sum(each.issue_cycles for each in self.instructions), 1)


@dataclass(frozen=True)
class Advice:
    cause: str
    place: SourceLine | None
    offset: int
    text: str
    gain: float  # the share of the kernel's time that went when it was timed without that cost

    @property
    def where(self) -> str:
        return where(self.place, self.offset)


class Limit(NamedTuple):
    """One of the things that bound occupancy."""

    name: str  # as in `occupancy_limiter`
    use: str
    waves_per_simd: float


@dataclass(frozen=True, repr=False)
class Profile:
    kernel: str
    key: str  # tells apart kernels of one name
    gpu: GpuConfig
    grid: tuple[int, int, int]
    block: tuple[int, int, int]
    launch: int  # which of the kernel's launches it was, from 1
    kernel_ms: float
    sampled: bool
    counters: dict[str, Any]
    loads: dict[str, float]  # how busy each resource was
    limits: list[Limit]
    flops: float
    peak_flops: dict[str, float]  # per second, for the kinds of arithmetic that it has
    advice: list[Advice]  # the best first
    lines: list[LineCost]  # the costliest first
    accesses: list[InstructionCost]  # likewise; each sums a line's instructions that are alike
    instructions: list[InstructionCost]  # those that ran, in the order of the code
    sources: dict[str, dict[int, str]]  # the text round those lines, by file and number
    notes: list[str]
    was_tried: bool  # again without its costs. If not, there is no advice.

    def __repr__(self) -> str:
        return f"Profile({self.kernel}, {self.kernel_ms * 1000:.2f} us)"


def short_path(file: str) -> str:
    with contextlib.suppress(ValueError, OSError):
        return str(Path(file).relative_to(Path.cwd()))
    return file


def where(place: SourceLine | None, offset: int) -> str:
    return f"{short_path(place.file)}:{place.line}" if place else f"{offset:#x}"
