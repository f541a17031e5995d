"""What carries out a device's work. This one keeps no time; `TimedExecutor` adds that."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any

from engine.emulator.launch import Launch
from engine.emulator.untimed import run_untimed
from engine.errors import ConfigError
from engine.gpu import GpuConfig
from engine.profile.instructions import ProfileRow
from engine.runtime.buffer import Buffer
from engine.runtime.fidelity import NEEDS_TIMING


@dataclass
class Run:
    """The result of a launch."""

    time_ms: float | None  # what two events round it would read; None in functional fidelity
    instructions: int  # wavefront instructions, skipped ones included
    sampled: bool = False
    kernel_ms: float | None = None  # the duration that a profiler reports: no launch or event cost
    sampling_error: float | None = None  # estimated distance from `full`, as a share, if sampled
    calibrated: bool = False  # whether measurements back this GPU's times

    @property
    def counters(self) -> dict[str, Any]:
        return {}

    def profile(self) -> list[ProfileRow]:
        """Executions and stall cycles of each instruction that ran."""
        raise ConfigError(NEEDS_TIMING)


def event_reading(gpu: GpuConfig, time_us: float) -> float:
    """The milliseconds that two events read round work of that length."""
    return max(gpu.event_us + time_us, gpu.event_floor_us) / 1000


def run_functionally(launch: Launch) -> int:
    """Returns the count of instructions."""
    launch.restart()
    return run_untimed(launch)


class Executor:
    def __init__(self, gpu: GpuConfig) -> None:
        self.gpu = gpu
        self.instructions = 0
        self.executed_instructions = 0
        self.sampled = False
        self.profiler: Any = None  # a Profiler, which only a timed executor can have
        self.completes_outputs = False  # whether even a sampled launch must compute everything

    @property
    def keeps_time(self) -> bool:
        return type(self) is not Executor

    @property
    def sampling_error(self) -> float | None:
        """Of all work since `reset_counters`."""
        return None

    @property
    def now_us(self) -> float:
        """When the device will have finished the work so far. Always 0 without timing."""
        return 0.0

    def idle_until(self, time_us: float) -> None:
        """Note that the device gets no more work before that time."""

    def host_copy_us(self, size: int, is_pinned: bool) -> float:
        """How long a copy to or from the host takes. It does not occupy the device."""
        return 0.0

    def launch(self, launch: Launch) -> Run:
        return self.count(run_functionally(launch))

    def count(self, instructions: int) -> Run:
        """Note a launch that has run without timing."""
        self.instructions += instructions
        self.executed_instructions += instructions
        return Run(None, instructions)

    def repeat(self, count: int, body: Callable[[int], float | None]) -> float:
        return sum((body(index) or 0.0 for index in range(count)), 0.0)

    def warm_up(self, count: int, body: Callable[[], object]) -> None:
        """`body` queues the same work each time, and nobody reads its times."""
        for _ in range(count):
            body()

    def benchmark(self, queue_work: Callable[[], object], cold: bool) -> float:
        queue_work()
        return 0.0

    def upload(self, offset: int, size: int) -> None:
        """Note that the host has written a range of device memory."""

    def copy_with_host(self, size: int, to_device: bool) -> None:
        """Note that the host waits for a copy."""

    def pinned_copies(self) -> AbstractContextManager[None]:
        return nullcontext()

    def transfer(self, destination: Buffer, source: Buffer | None) -> None:
        """Note a device-side copy, or a fill if there is no source."""

    def synchronize(self) -> None:
        """Note that the host waits for the device."""

    def record(self, on_host: bool) -> float:
        """The time of an event that the host waits for, or of the host's clock."""
        return 0.0

    def elapsed_ms(self, time_us: float, on_host: bool) -> float:
        """What two such read, if they are that far apart."""
        return 0.0

    def counters(self) -> dict[str, Any]:
        return {}

    def reset_counters(self) -> None:
        """Count from here on."""
