"""From the arguments of a Triton call to a launch."""

from __future__ import annotations

import struct
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import torch

from engine.errors import LaunchError, MemoryFault
from engine.runtime.padding import padding_advice
from engine.runtime.triton.patching import untraced
from engine.runtime.triton.simulation import Simulation
from engine.runtime.triton.tensors import address_of, reachable

if TYPE_CHECKING:
    from engine.runtime.module import Kernel

_WAVE_SIZE = 64
_WORDS = ("i64", "u64")
_FLOATS: dict[str, Callable[[float], bytes]] = {
    "fp16": lambda value: np.float16(value).tobytes(),
    "bf16": lambda value: np.float32(value).tobytes()[2:],  # Triton's own launcher truncates too
    "fp32": lambda value: np.float32(value).tobytes(),
    "f32": lambda value: np.float32(value).tobytes(),
    "fp64": struct.Struct("<d").pack,
}


class Loaded(NamedTuple):
    """What Triton holds as a function's handle."""

    simulation: Simulation
    kernel: Kernel


class _Argument(NamedTuple):
    name: str
    kind: str  # as in Triton's signatures
    value: Any


class Launcher:
    """Triton makes one for each compiled kernel."""

    def __init__(self, source: Any, metadata: Any) -> None:
        self._signature, self._metadata = source.signature, metadata
        # Triton 3.7 has no global scratch.
        self._scratch_sizes = (
            getattr(metadata, "global_scratch_size", 0),
            metadata.profile_scratch_size,
        )

    @untraced
    def __call__(
        self,
        x: int,
        y: int,
        z: int,
        stream: object,
        function: Loaded,
        packed_metadata: object,
        launch_metadata: object,
        on_enter: Callable[[object], None] | None,
        on_exit: Callable[[object], None] | None,
        *values: Any,
    ) -> None:
        if on_enter is not None:
            on_enter(launch_metadata)
        if x and y and z:
            named = zip(map(str, self._signature), self._signature.values(), values, strict=True)
            self._launch(function, (int(x), int(y), int(z)), list(_flattened(named)))
        if on_exit is not None:
            on_exit(launch_metadata)

    def _launch(
        self, function: Loaded, grid: tuple[int, int, int], arguments: list[_Argument]
    ) -> None:
        (simulation, kernel), metadata = function, self._metadata
        scratch = [
            simulation.memory.allocate(size * grid[0] * grid[1] * grid[2]) if size else None
            for size in self._scratch_sizes
        ]
        words = {
            place: _address(argument) if argument.kind[0] == "*" else int(argument.value)
            for place, argument in enumerate(arguments)
            if argument.kind[0] == "*" or argument.kind in _WORDS
        }
        tables = [word for place, word in words.items() if arguments[place].kind[1:] in _WORDS]
        with reachable(list(words.values()), tables) as translated:
            words = dict(zip(words, translated, strict=True))
            slots = kernel.info.explicit_arguments
            values = [
                _encoded(argument.kind, words.get(place, argument.value), slots[place].size)
                for place, argument in enumerate(arguments)
            ]
            block = (metadata.num_warps * _WAVE_SIZE, 1, 1)
            options = (metadata.shared, metadata.launch_cooperative_grid)
            try:
                simulation.launch(kernel, grid, block, [*values, *scratch], *options)
            except MemoryFault as fault:
                _explain(fault, simulation, [(arguments[n].name, at) for n, at in words.items()])
                raise


def _flattened(arguments: Iterable[tuple[str, Any, Any]]) -> Iterator[_Argument]:
    """Those that reach the machine code, in its order."""
    for name, kind, value in arguments:
        if isinstance(kind, tuple):
            names = (f"{name}[{place}]" for place in range(len(kind)))
            yield from _flattened(zip(names, kind, value, strict=True))
        elif kind.startswith("tensordesc"):
            yield from _descriptor(name, value)
        elif kind != "constexpr":
            yield _Argument(name, kind, value)


def _descriptor(name: str, descriptor: Any) -> Iterator[_Argument]:
    """These GPUs have no hardware for descriptors, so the compiler takes their fields."""
    layout = [*descriptor.shape, *descriptor.strides]
    flags = [descriptor.padding == "nan", descriptor.round_f32_to_tf32]
    yield _Argument(name, "*", descriptor.base)
    yield from (_Argument(name, "integer", field) for field in (*layout, *flags, *layout))


def _address(argument: _Argument) -> int:
    value = argument.value
    if isinstance(value, torch.Tensor):
        if value.numel() and not (address := address_of(value)):
            raise LaunchError(f"the tensor given for {argument.name} has no memory")
        return address if value.numel() else 0
    if value is None or isinstance(value, int):
        return value or 0
    return value.data_ptr()


def _encoded(kind: str, value: Any, size: int) -> int | bytes:
    if kind[0] == "*":
        return value
    if kind in _FLOATS:
        with np.errstate(over="ignore"):
            return _FLOATS[kind](float(value))
    return (int(value) % 256**size).to_bytes(size, "little")


def _explain(fault: MemoryFault, simulation: Simulation, words: list[tuple[str, int]]) -> None:
    memory = simulation.memory
    if fault.address is None or memory.freed_at(fault.address):
        return
    nearest = memory.nearest(fault.address)
    advice = padding_advice(fault, memory, simulation.settings.padding).strip()
    if advice and (names := [name for name, word in words if memory.holder(word) is nearest]):
        fault.add_note(f"That buffer is the storage of {' and '.join(names)}.")
    if advice:
        fault.add_note(advice)
