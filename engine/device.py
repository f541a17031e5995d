"""A simulated GPU, as programs see it."""

from __future__ import annotations

import math
import operator
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from engine.buffer import Buffer
from engine.emulator.memory import DeviceMemory
from engine.errors import ConfigError, LaunchError
from engine.gpu import GpuConfig, load_gpu
from engine.loader import CodeObject, compile_hip, load_code_object
from engine.loader.targets import runs_on, wrong_target
from engine.spelling import suggestion

# These bring in numba, for which an error in a Device's arguments should not wait.
if TYPE_CHECKING:
    from engine.module import Module
    from engine.stream import Stream

FIDELITIES = ("full", "sampled", "functional")


@dataclass
class Window:
    """`time_ms` is set when the `with` block ends. It is 0 in functional fidelity."""

    time_ms: float = 0.0


class Device:
    """`gpu` is a name, a YAML file or a GpuConfig.

    With `lazy_loading` the first launch also pays for loading code, as in a linked HIP program.
    """

    def __init__(
        self,
        gpu: str | os.PathLike[str] | GpuConfig,
        fidelity: str = "full",
        lazy_loading: bool = False,
    ) -> None:
        if fidelity not in FIDELITIES:
            raise ConfigError(f"unknown fidelity {fidelity!r}; {suggestion(fidelity, FIDELITIES)}")
        self.config = load_gpu(gpu)
        self.fidelity = fidelity
        self._memory = DeviceMemory(self.config.hbm_bytes)
        self._stream = _stream_for(self.config, fidelity, lazy_loading)

    def compile(self, source: str, options: Sequence[str] = ()) -> Module:
        """Compile HIP source. `options` go to clang."""
        return self.load(compile_hip(source, self.config.arch, options))

    def load(
        self, code: str | os.PathLike[str] | bytes | CodeObject, options: Sequence[str] = ()
    ) -> Module:
        """Load HIP source, assembly, a code object, a bundle or a program's fat binary."""
        from engine.module import Module

        if not isinstance(code, CodeObject):
            code = load_code_object(code, self.config.arch, options)
        if not runs_on(code.arch, self.config.arch):
            raise wrong_target([code.arch], self.config.arch)
        return Module(code, self._memory, self._stream)

    def zeros(self, shape: int | Sequence[int], dtype: DTypeLike = np.float32) -> Buffer:
        """A buffer that takes host memory only where it is written."""
        sizes = tuple(map(operator.index, np.atleast_1d(shape).tolist()))
        element = np.dtype(dtype)
        if min(sizes, default=0) < 0 or element.hasobject or not element.isnative:
            raise LaunchError(f"device memory cannot hold {element}{list(sizes)}")
        allocation = self._memory.allocate(math.prod(sizes) * element.itemsize)
        return Buffer(allocation, sizes, element, self._stream.upload)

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
        self._stream.transfer(buffer, None)

    def copy(self, destination: Buffer, source: Buffer) -> None:
        if destination.nbytes != source.nbytes:
            raise LaunchError(f"cannot copy {source} into {destination}: their sizes differ")
        destination.bytes[:] = source.bytes
        destination.mark_overwritten()
        destination.allocation.incomplete |= source.allocation.incomplete
        self._stream.transfer(destination, source)

    def synchronize(self) -> None:
        """Wait for the device, which takes time inside a window."""
        self._stream.synchronize()

    @contextmanager
    def window(self) -> Iterator[Window]:
        """Two events round the work that the block queues."""
        window, opened = Window(), self._stream.open_window()
        try:
            yield window
        finally:
            window.time_ms = self._stream.close_window(opened)

    def repeat(self, count: int, body: Callable[[int], float | None]) -> float:
        """The sum of `body(0)` to `body(count - 1)`, which should queue like work.

        A sampled device stops calling once that has become costly, and extrapolates.
        """
        return self._stream.repeat(count, body)

    @property
    def instructions(self) -> int:
        """Wavefront instructions of all launches so far, skipped ones included."""
        return self._stream.instructions

    @property
    def executed_instructions(self) -> int:
        return self._stream.executed_instructions

    @property
    def sampled(self) -> bool:
        """Whether anything was extrapolated. A sampled device runs cheap work in full."""
        return self._stream.sampled

    @property
    def counters(self) -> dict[str, Any]:
        """Over all launches since `reset_counters`."""
        return self._stream.counters()

    def reset_counters(self) -> None:
        self._stream.reset_counters()


def _stream_for(gpu: GpuConfig, fidelity: str, lazy_loading: bool) -> Stream:
    if fidelity == "functional":
        from engine.stream import Stream

        return Stream(gpu)
    if not gpu.timed:
        raise ConfigError(f'{gpu.arch} has no timing model: use fidelity="functional"')
    # Functional runs should not wait for the timing model to load.
    from engine.timing.sampled_stream import SampledStream
    from engine.timing.stream import TimedStream

    return (SampledStream if fidelity == "sampled" else TimedStream)(gpu, lazy_loading)
