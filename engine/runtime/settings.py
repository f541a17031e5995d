"""What a program's GPU is to be like."""

from dataclasses import dataclass

from engine.gpu import GpuConfig


@dataclass(frozen=True)
class Settings:
    gpu: GpuConfig
    fidelity: str
    padding: int = 0  # bytes on each side of every allocation
    check: bool = False
    accept: tuple[str, ...] = ()
