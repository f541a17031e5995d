"""An array in device memory."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from engine.emulator.memory import Allocation
from engine.errors import IncompleteOutputError, LaunchError


class Buffer:
    """Made by Device.zeros and Device.to_device, and freed with its last reference."""

    def __init__(
        self,
        allocation: Allocation,
        shape: tuple[int, ...],
        dtype: np.dtype,
        note_copy: Callable[["Buffer", bool], None] = lambda buffer, to_device: None,
        start: int = 0,
    ) -> None:
        self.allocation = allocation
        self.offset = allocation.offset + start
        self.address = allocation.address + start
        whole = allocation.bytes
        self._array: np.ndarray = np.ndarray(shape, dtype, whole, start)
        self.shape, self.dtype, self.nbytes = shape, dtype, self._array.nbytes
        self.bytes = whole[start : start + self.nbytes]
        self._note_copy = note_copy

    def numpy(self, copy: bool = True) -> np.ndarray:
        """A download. Without `copy` it is a read-only view, which later launches change."""
        if self.allocation.incomplete:
            raise IncompleteOutputError(
                "this buffer is incomplete, as sampling skipped some of the work that writes it; "
                'use fidelity="full" or "functional" to read outputs'
            )
        self._note_copy(self, False)
        return self._array.copy() if copy else np.broadcast_to(self._array, self.shape)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> np.ndarray:
        """Without this, numpy would take a buffer for a single object."""
        if copy is False:
            raise ValueError("device memory can only be read as a copy")
        return np.asarray(self.numpy(), dtype)

    def write(self, array: ArrayLike) -> None:
        """Upload an array of the same shape."""
        source = np.asarray(array)
        if source.shape != self.shape or not np.can_cast(source.dtype, self.dtype, "same_kind"):
            raise LaunchError(f"cannot write {source.dtype}{list(source.shape)} into {self}")
        with self.mapped() as view:
            view[...] = source

    @contextmanager
    def mapped(self) -> Iterator[np.ndarray]:
        """An upload that is written in place, for inputs too large to hold twice."""
        yield self._array
        self.mark_overwritten()
        self._note_copy(self, True)

    def mark_overwritten(self) -> None:
        if self.nbytes == self.allocation.size:
            self.allocation.incomplete = False

    def __repr__(self) -> str:
        return f"Buffer({self.dtype}{list(self.shape)} at {self.address:#x})"
