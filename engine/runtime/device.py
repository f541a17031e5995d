"""A simulated GPU, as programs see it."""

from __future__ import annotations

import math
import operator
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from engine.check.findings import Acceptances, Finding
from engine.emulator.memory import DeviceMemory
from engine.errors import ConfigError, LaunchError
from engine.gpu import GpuConfig, load_gpu
from engine.loader import CodeObject, compile_hip, load_code_object
from engine.loader.targets import runs_on, wrong_target
from engine.runtime.buffer import Buffer
from engine.runtime.fidelity import NEEDS_TIMING, check_fidelity
from engine.support.thread_count import check_threads

# These are slow to import, for which an error in a Device's arguments should not wait.
if TYPE_CHECKING:
    from engine.profile.recording import Recording
    from engine.runtime.checker import Checker
    from engine.runtime.executor import Executor
    from engine.runtime.module import Module

_UNSAVED_FILE = "kernel.hip"


@dataclass
class Window:
    """`time_ms` is set when the `with` block ends. It is 0 in functional fidelity."""

    time_ms: float = 0.0


class Device:
    """`gpu` is a name, a YAML file or a GpuConfig.

    With `lazy_loading` the first launch also pays for loading code, as in a linked HIP program.
    `memory` replaces its own. Threads that share a Device take turns, as on one stream.
    With `check`, a launch raises CheckError for its findings, except each KERNEL:KIND of `accept`.
    A launch uses up to `threads` host threads, by default one for each usable core.
    """

    def __init__(
        self,
        gpu: str | os.PathLike[str] | GpuConfig,
        fidelity: str = "full",
        lazy_loading: bool = False,
        memory: DeviceMemory | None = None,
        check: bool = False,
        accept: str | Sequence[str] = (),
        threads: int | None = None,
    ) -> None:
        self.config = load_gpu(gpu)
        check_fidelity(self.config, fidelity)
        acceptances = Acceptances(accept)
        check_threads(threads)
        from engine.runtime.module import DeviceParts
        from engine.runtime.services import Services

        self.fidelity = fidelity
        self.memory = memory or DeviceMemory(self.config.hbm_bytes)
        self.executor = _executor_for(self.config, fidelity, lazy_loading)
        self.services = Services(self.config, self.memory)
        self._lock = threading.RLock()
        self.checker: Checker | None = None
        if check:
            from engine.runtime import checker

            self.checker = checker.Checker(self.executor, self.services, acceptances)
        launch = (self.checker or self.executor).launch
        self._parts = DeviceParts(
            self.memory, self.executor, self.services, self._lock, launch, threads
        )

    def compile(self, source: str, options: Sequence[str] = ()) -> Module:
        """Compile HIP source. `options` go to clang."""
        module = self.load(compile_hip(source, self.config.arch, options, _UNSAVED_FILE))
        module.code.lines.texts[_UNSAVED_FILE] = source
        return module

    def load(
        self, code: str | os.PathLike[str] | bytes | CodeObject, options: Sequence[str] = ()
    ) -> Module:
        """Load HIP source, assembly, a code object, a bundle or a program's fat binary."""
        from engine.runtime.module import Module

        if not isinstance(code, CodeObject):
            code = load_code_object(code, self.config.arch, options)
        if not runs_on(code.arch, self.config.arch):
            raise wrong_target([code.arch], self.config.arch)
        return Module(code, self._parts)

    def zeros(self, shape: int | Sequence[int], dtype: DTypeLike = np.float32) -> Buffer:
        """A buffer that takes host memory only where it is written."""
        sizes = tuple(map(operator.index, np.atleast_1d(shape).tolist()))
        element = np.dtype(dtype)
        if min(sizes, default=0) < 0 or element.hasobject or not element.isnative:
            raise LaunchError(f"device memory cannot hold {element}{list(sizes)}")
        allocation = self.memory.allocate(math.prod(sizes) * element.itemsize)
        return Buffer(allocation, sizes, element, self._parts.note_copy)

    def to_device(self, array: ArrayLike) -> Buffer:
        source = np.asarray(array)
        buffer = self.zeros(source.shape, source.dtype)
        buffer.write(source)
        return buffer

    def memset(self, buffer: Buffer, byte: int = 0) -> None:
        if byte == 0 and 0 < buffer.nbytes == buffer.allocation.size:
            buffer.allocation.memory.arena.clear(buffer.offset, buffer.nbytes)
        else:
            buffer.bytes[:] = byte
        buffer.mark_overwritten()
        with self._lock:
            self.executor.transfer(buffer, None)

    def copy(self, destination: Buffer, source: Buffer) -> None:
        if destination.nbytes != source.nbytes:
            raise LaunchError(f"cannot copy {source} into {destination}: their sizes differ")
        destination.bytes[:] = source.bytes
        destination.mark_overwritten()
        destination.allocation.incomplete |= source.allocation.incomplete
        with self._lock:
            self.executor.transfer(destination, source)

    def synchronize(self) -> None:
        """Wait for the device, which takes time inside a window."""
        with self._lock:
            self.executor.synchronize()

    @contextmanager
    def window(self, on_host: bool = False) -> Iterator[Window]:
        """Two events round the work that the block queues, or two readings of the host's clock."""
        executor = self.executor
        with self._lock:
            window, opened = Window(), executor.record(on_host)
        try:
            yield window
        finally:
            with self._lock:
                window.time_ms = executor.elapsed_ms(executor.record(on_host) - opened, on_host)

    @contextmanager
    def pinned_copies(self) -> Iterator[None]:
        """The block's uploads and downloads use pinned memory, and the two directions overlap."""
        with self._lock, self.executor.pinned_copies():
            yield

    def repeat(self, count: int, body: Callable[[int], float | None]) -> float:
        """The sum of `body(0)` to `body(count - 1)`.

        Once that has become costly, a sampled device times only some of the launches that recur.
        """
        with self._lock:
            return self.executor.repeat(count, body)

    def warm_up(self, count: int, queue_work: Callable[[], object]) -> None:
        """Queue the same work `count` times. A sampled device may stop calling, and extrapolate."""
        with self._lock:
            self.executor.warm_up(count, queue_work)

    def benchmark(self, queue_work: Callable[[], object], cold: bool = False) -> float:
        """The milliseconds that the work takes at the settled clock, whatever ran before.

        It runs once to warm the caches and once to be timed; if `cold`, only once, on empty caches.
        """
        with self._lock:
            return self.executor.benchmark(queue_work, cold)

    @contextmanager
    def profiling(self, profiles: bool = True, timeline: bool = True) -> Iterator[Recording]:
        """Record the block's work. Results and times stay as they would be without it."""
        from engine.profile.recording import Recording

        recording = Recording(self.config, timeline)
        self.start_profiler(recording.add, profiles, timeline)
        try:
            yield recording
        finally:
            self.executor.profiler = None

    def start_profiler(
        self, listener: Callable[[Any], None], profiles: bool, timeline: bool
    ) -> Any:
        """From now on, `listener` gets what a Recording takes. Returns the Profiler."""
        executor: Any = self.executor
        if not executor.keeps_time:
            raise ConfigError(NEEDS_TIMING)
        from engine.runtime.profiler.profiler import Profiler

        with self._lock:
            if executor.profiler:
                raise ConfigError("the device is being profiled already")
            executor.profiler = Profiler(executor, listener, profiles, timeline)
        return executor.profiler

    @property
    def findings(self) -> list[Finding]:
        """Of all checked launches so far, accepted ones included."""
        return list(self.checker.findings) if self.checker else []

    @property
    def instructions(self) -> int:
        """Wavefront instructions of all launches so far, skipped ones included."""
        return self.executor.instructions

    @property
    def executed_instructions(self) -> int:
        return self.executor.executed_instructions

    @property
    def sampled(self) -> bool:
        """Whether anything was extrapolated. A sampled device runs cheap work in full."""
        return self.executor.sampled

    @property
    def sampling_error(self) -> float | None:
        """The estimated distance from `full` since `reset_counters`, as a share, if sampled."""
        return self.executor.sampling_error

    @property
    def counters(self) -> dict[str, Any]:
        """Over all launches since `reset_counters`."""
        with self._lock:
            return self.executor.counters()

    def reset_counters(self) -> None:
        with self._lock:
            self.executor.reset_counters()


def _executor_for(gpu: GpuConfig, fidelity: str, lazy_loading: bool) -> Executor:
    if fidelity == "functional":
        from engine.runtime.executor import Executor

        return Executor(gpu)
    # Functional runs should not wait for the timing model to load.
    from engine.runtime.sampled_executor import SampledExecutor
    from engine.runtime.timed_executor import TimedExecutor

    return (SampledExecutor if fidelity == "sampled" else TimedExecutor)(gpu, lazy_loading)
