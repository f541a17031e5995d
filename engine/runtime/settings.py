"""What a program's GPU is to be like."""

from dataclasses import dataclass, field

from engine.gpu import GpuConfig


@dataclass(frozen=True)
class Settings:
    gpu: GpuConfig
    fidelity: str
    padding: int = 0  # bytes on each side of every allocation
    check: bool = False
    accept: tuple[str, ...] = ()
    # What a profiler is to record. It changes no time, so stored tunings do not depend on it.
    profiles: bool = field(default=False, repr=False)
    timeline: bool = field(default=False, repr=False)
