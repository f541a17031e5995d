"""What host programs have in common: inputs, launches, timed windows, warm-ups and checks."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from engine.support.integers import divide_up
from experiments.kit.errors import BenchmarkError, WrongResult

if TYPE_CHECKING:
    from engine import Buffer, Device, Module

Shape = int | tuple[int, ...]
Step = Callable[[], object]

WARMUP_PASSES = 5
ALL_PASSES = WARMUP_PASSES + 1
_SEED = 42
_SCALAR_TYPES: dict[tuple[type, int], type] = {
    (int, 4): np.int32,
    (int, 8): np.int64,
    (float, 4): np.float32,
    (float, 8): np.float64,
}


def blocks(items: int, per_block: int) -> int:
    """How many blocks cover the items."""
    return divide_up(items, per_block)


class Host:
    """A benchmark's view of the machine. `gpu` is the engine's Device, and `rng` is seeded.

    With `blank_inputs`, the arrays that `uniform` and `generate` make are zeros that take no
    memory here or on the device, and outputs go unchecked.
    """

    def __init__(
        self,
        gpu: Device,
        kernels: str | Path | None,
        blank_inputs: bool = False,
        options: Sequence[str] = (),
    ) -> None:
        self.gpu = gpu
        self.rng = np.random.default_rng(_SEED)
        self.blank_inputs = blank_inputs
        self.verified: bool | None = None
        self._kernels, self._options = kernels, options

    def generate(self, shape: Shape, dtype: DTypeLike, make: Callable[[], ArrayLike]) -> np.ndarray:
        """An input whose values steer no branch or address. `make` is called only if needed."""
        if self.blank_inputs:
            return np.broadcast_to(np.zeros((), dtype), shape)
        return np.asarray(make(), dtype).reshape(shape)

    def uniform(self, shape: Shape, low: float = 0.0, high: float = 1.0) -> np.ndarray:
        """Random floats in [low, high) that steer no branch or address."""
        return self.generate(
            shape, np.float32, lambda: low + (high - low) * self.rng.random(shape, np.float32)
        )

    def zeros(self, shape: Shape, dtype: DTypeLike = np.float32) -> Buffer:
        return self.gpu.zeros(shape, dtype)

    def upload(self, array: np.ndarray, into: Buffer | None = None) -> Buffer:
        """Copy an array to the device, into a new buffer unless one is given."""
        buffer = self.zeros(array.shape, array.dtype) if into is None else into
        is_blank = self.blank_inputs and not any(array.strides) and not array.flat[:1].any()
        with buffer.mapped() as view:  # the caches see an upload even if no byte is touched
            if not is_blank:
                view[...] = array
        return buffer

    @cached_property
    def module(self) -> Module:
        """The benchmark's kernel file, compiled and loaded."""
        if self._kernels is None or not Path(self._kernels).is_file():
            raise BenchmarkError(f"the kernel file {self._kernels} does not exist")
        from engine.loader.files import is_source

        if self._options and not is_source(self._kernels):
            raise BenchmarkError(f"options cannot change {self._kernels}, which is compiled")
        return self.gpu.load(self._kernels, self._options)

    def kernel(self, name: str, grid: Shape, block: Shape, *args: Any, lds_bytes: int = 0) -> Step:
        """A launch that is queued each time it is called. The grid counts blocks.

        Give a Python int where the kernel takes an integer, and a float for a float or double.
        """
        kernel, values = self.module[name], list(args)
        declared = [argument for argument in kernel.info.arguments or () if not argument.hidden]
        for position, (value, argument) in enumerate(zip(args, declared, strict=False)):
            if scalar_type := _SCALAR_TYPES.get((type(value), argument.size)):
                values[position] = scalar_type(value)
        return partial(kernel.launch, grid, block, values, lds_bytes)

    def time(self, *steps: Step) -> float:
        """Queue the steps between two events and return the milliseconds between those."""
        with self.gpu.window() as window:
            for step in steps:
                step()
        return window.time_ms

    def mean_time(self, *steps: Step) -> float:
        """Time each step in a window of its own and return the mean."""
        return sum(self.time(step) for step in steps) / len(steps)

    def in_turn(self, count: int, *steps: Step) -> Step:
        """One step that queues `count` launches, going round and round the given ones."""

        def queue(index: int) -> None:
            steps[index % len(steps)]()

        return partial(self.gpu.repeat, count, queue)

    def measure(self, one_pass: Callable[[], float], warmups: int = WARMUP_PASSES) -> float:
        """Run untimed passes, then the one whose time and counters are reported."""
        if warmups:
            self.gpu.warm_up(warmups, one_pass)
            self.gpu.synchronize()
        self.gpu.reset_counters()
        return one_pass()

    @property
    def can_verify(self) -> bool:
        """Whether all work so far was really done, on real inputs."""
        return not (self.blank_inputs or self.gpu.sampled)

    def expect(
        self,
        name: str,
        output: Buffer,
        reference: ArrayLike | Callable[[], ArrayLike],
        rtol: float = 0.0,
        atol: ArrayLike = 0.0,
    ) -> None:
        """Raise WrongResult unless every element is within atol + rtol * |reference|.

        After sampling there is nothing to check, so give a costly reference as a function.
        """
        if not self.can_verify:
            return
        actual = output.numpy()
        expected = np.asarray(reference() if callable(reference) else reference)
        if expected.size != actual.size:
            raise WrongResult(f"{name} has {actual.size} elements, its reference {expected.size}")
        expected = expected.reshape(actual.shape)
        if rtol or np.any(atol):
            wrong = ~np.isclose(actual, expected, rtol, np.asarray(atol))
        else:
            wrong = actual != expected  # isclose would round 64-bit integers
        if wrong.any():
            first = np.unravel_index(wrong.argmax(), wrong.shape)
            raise WrongResult(
                f"{name}{[int(index) for index in first]} is {actual[first]}, expected "
                f"{expected[first]} ({wrong.sum()} of {wrong.size} elements are wrong)"
            )
        self.verified = True
