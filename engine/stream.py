"""The queue of a device's work. This one keeps no time; engine.timing.stream adds that."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from engine.buffer import Buffer
from engine.emulator.faults import drive
from engine.emulator.launch import Launch
from engine.emulator.scheduler import run_untimed
from engine.errors import ConfigError
from engine.gpu import GpuConfig


class ProfileRow(NamedTuple):
    offset: int
    text: str
    executions: int
    stall_cycles: int


@dataclass
class Run:
    """The result of a launch."""

    time_ms: float | None  # what two events round it would read; None in functional fidelity
    instructions: int  # wavefront instructions, skipped ones included
    sampled: bool = False

    @property
    def counters(self) -> dict[str, Any]:
        return {}

    def profile(self) -> list[ProfileRow]:
        """Executions and stall cycles of each instruction that ran."""
        raise ConfigError('a profile needs timing: use fidelity="full" or "sampled"')


class Stream:
    def __init__(self, gpu: GpuConfig) -> None:
        self.gpu = gpu
        self.instructions = 0
        self.executed_instructions = 0
        self.sampled = False

    def launch(self, launch: Launch) -> Run:
        drive(launch, partial(run_untimed, launch.address))
        count = int(launch.state["instructions"])
        self.instructions += count
        self.executed_instructions += count
        return Run(None, count)

    def repeat(self, count: int, body: Callable[[int], float | None]) -> float:
        return sum((body(index) or 0.0 for index in range(count)), 0.0)

    def upload(self, offset: int, size: int) -> None:
        """Note that the host has written a range of device memory."""

    def transfer(self, destination: Buffer, source: Buffer | None) -> None:
        """Note a device-side copy, or a fill if there is no source."""

    def synchronize(self) -> None:
        """Note that the host waits for the device."""

    def open_window(self) -> float:
        return 0.0

    def close_window(self, opened: float) -> float:
        """The milliseconds that the pair of events reads."""
        return 0.0

    def counters(self) -> dict[str, Any]:
        return {}

    def reset_counters(self) -> None:
        """Count from here on."""
