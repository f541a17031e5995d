"""The GPU of a Python program: its launches and their times."""

from __future__ import annotations

import contextlib
import functools
import itertools
import math
import os
import threading
import time
import warnings
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from engine.errors import ConfigError, SimulationError
from engine.runtime.dispatch import Dispatch, RunFacts
from engine.runtime.settings import Settings

if TYPE_CHECKING:
    from engine.emulator.arguments import Dimensions
    from engine.emulator.launch import Launch
    from engine.emulator.memory import DeviceMemory
    from engine.runtime.device import Device
    from engine.runtime.module import Kernel
    from engine.runtime.triton.link import Link

_TARGETS = ("gfx942", "gfx950")
_PROGRESS_SECONDS = 0.2
_ON_THE_HOST = "PyTorch's own operators ran on the host, and took no simulated time"
_HOSTCALLS = "kernels waited for the host (device_print), which makes their times rough"
_NOTHING_TO_TIME = (
    "do_bench gave NaN for a function that launches no Triton kernel: "
    "PyTorch's own operators are not simulated"
)
_numbers = itertools.count()


class Simulation:
    """The simulator is loaded when it is first needed. With a `link`, `exec` hears of its work."""

    active: Simulation

    def __init__(self, settings: Settings, link: Link | None = None) -> None:
        self.settings, self.link = settings, link
        self.number = next(_numbers)  # Triton keeps what it has loaded by device number
        self.launches = 0
        self._counted_pid = 0
        self._progress_due = 0.0

    @property
    def memory(self) -> DeviceMemory:
        memory = _unified_memory()
        memory.capacity = self.settings.gpu.hbm_bytes
        return memory

    @functools.cached_property
    def device(self) -> Device:
        from engine.runtime.device import Device

        settings, gpu = self.settings, self.settings.gpu
        if gpu.arch not in _TARGETS:
            raise ConfigError(f"Triton runs on {' and '.join(_TARGETS)}, not on {gpu.arch}")
        device = Device(
            gpu,
            settings.fidelity,
            False,
            self.memory,
            settings.check,
            settings.accept,
            settings.threads,
        )
        if device.checker and self.link:
            device.checker.listener = functools.partial(self._tell, "add_findings")
        if settings.profiles or settings.timeline:
            record = functools.partial(self._tell, "record")
            device.start_profiler(record, settings.profiles, settings.timeline)
        device.executor.completes_outputs = True
        device.services.on_pause = self._show_progress
        return device

    @property
    def properties(self) -> dict[str, Any]:
        """As in hipDeviceProp_t."""
        from engine.runtime.hip.calls.devices import properties_of

        return properties_of(self.settings.gpu)

    @property
    def tag(self) -> str:
        """For the keys of stored timings, which hold for one model of one GPU."""
        return _tag_of(self.settings)

    def launch(
        self,
        kernel: Kernel,
        grid: Dimensions,
        block: Dimensions,
        values: Sequence[Any],
        lds_bytes: int,
        is_cooperative: bool,
    ) -> None:
        device, name = self.device, kernel.info.name
        if self._counted_pid != os.getpid():
            self._counted_pid = os.getpid()
            self._tell("count_program")
            self._tell("note_on_times", _ON_THE_HOST)
        self._tell_progress(name, 0.0)
        hostcalls = device.services.hostcalls
        try:
            run = kernel.launch(grid, block, values, lds_bytes, is_cooperative)
        except SimulationError as error:
            reason = str(error).partition("\n")[0]
            self._tell("note_failure", f"{name} raised {type(error).__name__}", reason)
            raise
        self.launches += 1
        if device.services.hostcalls > hostcalls:
            self._tell("note_on_times", _HOSTCALLS)
        if self.link:
            origin = (os.getpid(), threading.get_native_id(), 0)
            outcome = (device.executor.now_us, RunFacts.of(run))
            self._tell("add", Dispatch(*origin, kernel.info, grid, block, lds_bytes, *outcome))

    def benchmark(self, work: Callable[[], object], cold: bool) -> float:
        """Milliseconds. Programs divide by them, so they are not 0 even without timing."""
        before = self.launches
        time_ms = self.device.benchmark(work, cold)
        if self.launches == before:
            self.warn(_NOTHING_TO_TIME)
            return math.nan
        return time_ms or self.elapsed_ms(0.0)

    def score(self, work: Callable[[], object]) -> float:
        """What autotuners minimise: cold milliseconds, or without timing, instructions."""
        before = self.device.instructions
        profiler = self.device.executor.profiler
        with profiler.resting() if profiler else contextlib.nullcontext():
            time_ms = self.device.benchmark(work, cold=True)
        return time_ms or float(self.device.instructions - before)

    def elapsed_ms(self, time_us: float) -> float:
        from engine.runtime.executor import event_reading

        return math.copysign(event_reading(self.settings.gpu, abs(time_us)), time_us)

    def synchronize(self) -> None:
        if self.launches:
            self.device.synchronize()

    def warn(self, message: str) -> None:
        if self.link:
            self.link.tell("warn", message)
        else:
            warnings.warn(message, stacklevel=2)

    def _tell(self, *message: object) -> None:
        if self.link:
            self.link.tell(*message)

    def _show_progress(self, launch: Launch) -> None:
        self._tell_progress(launch.kernel.name, launch.finished_share)

    def _tell_progress(self, name: str, share: float) -> None:
        if time.monotonic() > self._progress_due:
            self._progress_due = time.monotonic() + _PROGRESS_SECONDS
            self._tell("running", name, share)


@functools.cache
def _unified_memory() -> DeviceMemory:
    """One for all of a process's simulations, since tensors outlive them."""
    import gc

    from engine.emulator.memory import DeviceMemory
    from engine.emulator.state import ARENA_BASE

    gc.collect()
    memory = DeviceMemory(0, unified=True)
    if memory.arena.address != ARENA_BASE:
        raise ConfigError("Triton needs the process's one unified memory, which is in use")
    return memory


@functools.cache
def _tag_of(settings: Settings) -> str:
    from pathlib import Path

    from engine.support.disk_cache import digest, digest_files

    sources = Path(__file__).parents[2].rglob("*.py")
    return f"wavesweep-{digest(repr(settings), digest_files(sources))}"
