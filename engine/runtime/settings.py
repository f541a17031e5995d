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
    # These change no time, so stored tunings do not depend on them.
    profiles: bool = field(default=False, repr=False)
    timeline: bool = field(default=False, repr=False)
    threads: int | None = field(default=None, repr=False)
