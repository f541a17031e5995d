"""A code object loaded on a device, and its kernels."""

from __future__ import annotations

import functools
import math
import struct
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from engine.emulator.arguments import Dimensions
from engine.emulator.launch import Launch, dimensions
from engine.emulator.memory import DeviceMemory
from engine.emulator.program import Program
from engine.errors import LaunchError, UnknownSymbolError
from engine.loader import CodeObject, KernelInfo
from engine.runtime.buffer import Buffer
from engine.runtime.console import Console
from engine.runtime.executor import Executor, Run
from engine.runtime.services import Services

_REMEMBERED_SHAPES = 16
_MANAGED = ".managed"


@dataclass(frozen=True)
class DeviceParts:
    """What a device's modules share with it. Whoever uses the executor holds the lock."""

    memory: DeviceMemory
    executor: Executor
    services: Services
    lock: threading.RLock
    launch: Callable[[Launch], Run]  # the executor's, or the checker's
    threads: int | None

    def note_copy(self, buffer: Buffer, to_device: bool) -> None:
        with self.lock:
            if to_device:
                self.executor.upload(buffer.offset, buffer.nbytes)
            self.executor.copy_with_host(buffer.nbytes, to_device)


class Kernel:
    def __init__(self, module: Module, info: KernelInfo, skips_values: bool = False) -> None:
        self.info = info
        self._parts, self._image, self._lines = module.parts, module.image, module.code.lines
        self._console = Console(module.code, module.image)
        program = Program(module.code, info, module.image.address, skips_values)
        self._prepared = functools.lru_cache(_REMEMBERED_SHAPES)(
            functools.partial(Launch, module.parts.executor.gpu, module.image.memory, info, program)
        )

    def launch(
        self,
        grid: int | Sequence[int],
        block: int | Sequence[int],
        args: Sequence[Any] | bytes = (),
        lds_bytes: int = 0,
        cooperative: bool = False,
    ) -> Run:
        """Run `grid` workgroups of `block` threads, with `lds_bytes` of dynamic LDS each.

        `args` is a list of values, or the whole argument block as bytes. A `cooperative` launch
        may synchronise its whole grid.
        """
        if not isinstance(lds_bytes, int | np.integer) or lds_bytes < 0:
            raise LaunchError(f"lds_bytes must be a whole number, at least 0, not {lds_bytes!r}")
        values = self._values(args)
        shape: Dimensions = dimensions("block", block)
        groups, services = dimensions("grid", grid), self._parts.services
        with self._parts.lock:
            launch = self._prepared(shape, int(lds_bytes))
            launch.lines, launch.attend = self._lines, services.attend
            launch.threads = self._parts.threads
            if cooperative and math.prod(groups) > launch.capacity:
                raise LaunchError(
                    f"{self.info.name}: a cooperative launch may have {launch.capacity} "
                    f"workgroups, which is what the GPU holds at once, but grid {groups} has more"
                )
            try:
                launch.bind(groups, values, services.hidden_arguments(launch, groups, cooperative))
                return self._parts.launch(launch)
            except BaseException:
                services.abandon()
                raise
            finally:
                launch.unbind()
                for stream, text in self._console.take():
                    services.write(stream, text)

    def _values(self, args: object) -> list[Any] | bytes:
        if isinstance(args, bytes | bytearray | memoryview):
            return bytes(args)
        if not isinstance(args, list | tuple):
            raise LaunchError(f"args must be a list or bytes, not {type(args).__name__}")
        return [self._argument(value) for value in args]

    def _argument(self, value: Any) -> Any:
        if not isinstance(value, Buffer):
            return value
        if value.allocation.memory is not self._image.memory:
            raise LaunchError(f"{self.info.name}: {value} belongs to another Device")
        is_whole = value.address == value.allocation.address
        return value.allocation if is_whole else np.uint64(value.address)


class Module:
    """`module["name"]` takes a kernel's plain, demangled or mangled name."""

    def __init__(self, code: CodeObject, parts: DeviceParts) -> None:
        self.code, self.parts = code, parts
        self.image = parts.memory.allocate(code.image_bytes)
        image = code.image(self.image.address)
        self.image.bytes[: len(image)] = np.frombuffer(image, np.uint8)
        self._kernels: dict[str, Kernel] = {}
        self._managed = {
            name.removesuffix(_MANAGED): extent
            for name, extent in code.variables.items()
            if name.endswith(_MANAGED) and name.removesuffix(_MANAGED) in code.variables
        }
        for name, (start, _) in self._managed.items():
            self.place_managed(name, self.image.address + start)

    def __getitem__(self, name: str) -> Kernel:
        if name not in self._kernels:
            self._kernels[name] = Kernel(self, self.code.kernel(name))
        return self._kernels[name]

    def without_values(self, name: str) -> Kernel:
        """For timing alone: matrix instructions do nothing, and loads and stores wider than a dword
        move nothing. The caller must know that none of these reaches a branch or an address."""
        return Kernel(self, self.code.kernel(name), skips_values=True)

    def __contains__(self, name: str) -> bool:
        try:
            self.code.kernel(name)
        except UnknownSymbolError:
            return False
        return True

    def __iter__(self) -> Iterator[str]:
        """The kernels' mangled names."""
        return iter(self.code.kernels)

    def place_managed(self, name: str, address: int) -> None:
        """Kernels from hipcc reach a __managed__ variable through a pointer of the same name."""
        if name in self._managed:
            struct.pack_into("<Q", self.image.bytes.data, self.code.variables[name][0], address)

    def variable(self, name: str, dtype: DTypeLike = np.uint8) -> Buffer:
        """A __device__ or __constant__ variable, as a flat array."""
        start, size = self._managed.get(name) or self.code.variable(name)
        element = np.dtype(dtype)
        if size % element.itemsize:
            raise LaunchError(f"{name} has {size} bytes, which is no whole number of {element}")
        return Buffer(self.image, (size // element.itemsize,), element, self.parts.note_copy, start)
