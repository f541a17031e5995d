"""A code object loaded on a device, and its kernels."""

import functools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from engine.buffer import Buffer
from engine.console import Console
from engine.emulator.arguments import Dimensions
from engine.emulator.launch import Launch, dimensions
from engine.emulator.memory import DeviceMemory
from engine.emulator.program import build_program
from engine.errors import LaunchError, UnknownSymbolError
from engine.loader import CodeObject, KernelInfo
from engine.stream import Run, Stream

_REMEMBERED_SHAPES = 16


class Kernel:
    def __init__(self, module: "Module", info: KernelInfo) -> None:
        self.info = info
        self._stream, self._image = module.stream, module.image
        self._console = Console(module.code, module.image)
        program = build_program(module.code, info, module.image.address)
        self._prepared = functools.lru_cache(_REMEMBERED_SHAPES)(
            functools.partial(Launch, module.stream.gpu, module.image.memory, info, program)
        )

    def launch(
        self,
        grid: int | Sequence[int],
        block: int | Sequence[int],
        args: Sequence[Any] = (),
        lds_bytes: int = 0,
    ) -> Run:
        """Run `grid` workgroups of `block` threads, with `lds_bytes` of dynamic LDS each."""
        if not isinstance(lds_bytes, int | np.integer) or lds_bytes < 0:
            raise LaunchError(f"lds_bytes must be a whole number, at least 0, not {lds_bytes!r}")
        if not isinstance(args, list | tuple):
            raise LaunchError(f"args must be a list, not {type(args).__name__}")
        shape: Dimensions = dimensions("block", block)
        launch = self._prepared(shape, int(lds_bytes))
        try:
            launch.bind(dimensions("grid", grid), [self._argument(value) for value in args])
            return self._stream.launch(launch)
        finally:
            launch.unbind()
            self._console.flush()

    def _argument(self, value: Any) -> Any:
        if not isinstance(value, Buffer):
            return value
        if value.allocation.memory is not self._image.memory:
            raise LaunchError(f"{self.info.name}: {value} belongs to another Device")
        is_whole = value.address == value.allocation.address
        return value.allocation if is_whole else np.uint64(value.address)


class Module:
    """`module["name"]` takes a kernel's plain, demangled or mangled name."""

    def __init__(self, code: CodeObject, memory: DeviceMemory, stream: Stream) -> None:
        self.code, self.stream = code, stream
        self.image = memory.allocate(code.image_bytes)
        image = code.image(self.image.address)
        self.image.bytes[: len(image)] = np.frombuffer(image, np.uint8)
        self._kernels: dict[str, Kernel] = {}

    def __getitem__(self, name: str) -> Kernel:
        if name not in self._kernels:
            self._kernels[name] = Kernel(self, self.code.kernel(name))
        return self._kernels[name]

    def __contains__(self, name: str) -> bool:
        try:
            self.code.kernel(name)
        except UnknownSymbolError:
            return False
        return True

    def __iter__(self) -> Iterator[str]:
        """The kernels' mangled names."""
        return iter(self.code.kernels)

    def variable(self, name: str, dtype: DTypeLike = np.uint8) -> Buffer:
        """A __device__ or __constant__ variable, as a flat array."""
        start, size = self.code.variable(name)
        element = np.dtype(dtype)
        if size % element.itemsize:
            raise LaunchError(f"{name} has {size} bytes, which is no whole number of {element}")
        return Buffer(self.image, (size // element.itemsize,), element, self.stream.upload, start)
