"""How kernels reach the memory of CPU tensors.

A storage moves into device memory when its address is first asked for. That memory has the same
addresses on the host, so PyTorch goes on using it, and views and stored pointers need no care.
A storage that something else also points to, such as a numpy array, cannot move. It is copied to a
mirror and back round each launch.
"""

import bisect
import threading
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch

from engine.emulator.state import ARENA_BASE, ARENA_BYTES
from engine.runtime.triton.patching import program_is_calling, replacing
from engine.runtime.triton.simulation import Simulation
from engine.support.integers import round_up

_ALIGNMENT = 256
_SPECIALISED_ALIGNMENT = 16  # what Triton compiles for, going by the host's address
_tensor_address = torch.Tensor.data_ptr
_storage_address = torch.UntypedStorage.data_ptr
_lock = threading.RLock()
_unmoved: weakref.WeakSet[Any] = weakref.WeakSet()
_mirrors: dict[tuple[int, int], np.ndarray] = {}  # kept, so that the GPU's caches know them again


def install() -> None:
    @replacing(torch.Tensor, "data_ptr")
    def data_ptr(original: Any, tensor: Any) -> int:
        return address_of(tensor) if program_is_calling() else original(tensor)

    @replacing(torch.UntypedStorage, "data_ptr")
    def storage_data_ptr(original: Any, storage: Any) -> int:
        if program_is_calling() and _is_outside(original(storage)):
            _move_in(storage)
        return original(storage)

    @replacing(torch.Tensor, "__dlpack__")
    def export(original: Any, tensor: Any, *args: Any, **kwargs: Any) -> Any:
        address_of(tensor)  # it must not move once another library points to it
        return original(tensor, *args, **kwargs)

    @replacing(torch.Tensor, "resize_", "resize_as_")
    def resize(original: Any, tensor: Any, *args: Any, **kwargs: Any) -> Any:
        if not tensor._python_dispatch and _has_moved(storage := tensor.untyped_storage()):
            elements = original(torch.empty(0, device="meta"), *args, **kwargs).numel()
            if (tensor.storage_offset() + elements) * tensor.element_size() > storage.nbytes():
                _move_out(storage)
        return original(tensor, *args, **kwargs)

    @replacing(torch.UntypedStorage, "resize_")
    def resize_storage(original: Any, storage: Any, size: int) -> Any:
        if _has_moved(storage):
            _move_out(storage)
        return original(storage, size)


def address_of(tensor: Any) -> int:
    """Its address on the host, after moving it if that can be done."""
    if _is_outside(_tensor_address(tensor)):
        _move_in(tensor.untyped_storage())
    return _tensor_address(tensor)


@contextmanager
def reachable(words: Sequence[int], tables: Sequence[int]) -> Iterator[list[int]]:
    """The 64-bit arguments of a launch, with host addresses turned into those of mirrors.

    The same is done within the `tables`, which are the addresses of tensors of 64-bit integers.
    """
    if not _unmoved:
        _mirrors.clear()
        yield list(words)
        return
    with _lock:
        mirrors = _Mirrors()
        try:
            translated = list(map(mirrors.address, words))
            for table in tables:
                mirrors.translate_table(mirrors.address(table))
            yield translated
        finally:
            mirrors.write_back()


def _is_outside(address: int) -> bool:
    return address != 0 and not ARENA_BASE <= address < ARENA_BASE + ARENA_BYTES


def _has_moved(storage: Any) -> bool:
    return hasattr(storage, "_moved_to") and not _is_outside(_storage_address(storage))


def _allocate(size: int, misalignment: int = 0) -> np.ndarray:
    simulation = Simulation.active
    padding = round_up(simulation.settings.padding, _ALIGNMENT)
    allocation = simulation.memory.allocate(misalignment + size + 2 * padding)
    return allocation.bytes[padding + misalignment :][:size]


def _host_bytes(address: int, size: int) -> np.ndarray:
    return np.asarray(_Span(address, size))


class _Span:
    def __init__(self, address: int, size: int) -> None:
        self.__array_interface__ = {"shape": (size,), "typestr": "|u1", "data": (address, False)}


def _move_in(storage: Any) -> None:
    with _lock:
        if not _is_outside(address := _storage_address(storage)):
            return
        # PyTorch forbids resizing a storage whose memory it has lent or borrowed.
        if not storage.resizable() or storage.is_shared():
            _unmoved.add(storage)
            return
        room = _allocate(storage.nbytes())
        room[:] = _host_bytes(address, len(room))
        with torch._C._DisableTorchDispatch(), torch._C.DisableTorchFunction():
            storage._swap_data_ptr_(torch.from_numpy(room).untyped_storage())
        storage._moved_to = room


def _move_out(storage: Any) -> None:
    """Only PyTorch's own memory can grow. `_moved_to` keeps the old alive for any numpy view."""
    own = torch.UntypedStorage(storage.nbytes(), device="cpu")
    storage._swap_data_ptr_(own.copy_(storage))


class _Mirrors:
    """Those of one launch. Storages that overlap share one, as they share memory."""

    def __init__(self) -> None:
        self._storages = list(_unmoved)
        self._spans: list[tuple[int, int]] = []
        starts = map(_storage_address, self._storages)
        for start, size in sorted(zip(starts, (s.nbytes() for s in self._storages), strict=True)):
            if self._spans and start < self._spans[-1][1]:
                first, end = self._spans.pop()
                self._spans.append((first, max(end, start + size)))
            else:
                self._spans.append((start, start + size))
        for span in _mirrors.keys() - self._spans:
            del _mirrors[span]
        self._used: dict[tuple[int, int], np.ndarray] = {}
        self._tables: list[tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]] = []

    def address(self, word: int) -> int:
        position = bisect.bisect(self._spans, word, key=lambda span: span[0])
        if not position or word >= self._spans[position - 1][1]:
            return word
        start, end = span = self._spans[position - 1]
        if span not in self._used:
            if span not in _mirrors:
                _mirrors[span] = _allocate(end - start, start % _SPECIALISED_ALIGNMENT)
            self._used[span] = _mirrors[span]
            self._used[span][:] = _host_bytes(start, end - start)
        return self._used[span].ctypes.data + word - start

    def translate_table(self, address: int) -> None:
        holder = Simulation.active.memory.holder(address)
        if holder is None or not self._spans:
            return
        data = holder.bytes[address % 8 :]
        table = data[: len(data) // 8 * 8].view(np.uint64)
        (places,) = np.nonzero((table >= self._spans[0][0]) & (table < self._spans[-1][1]))
        old = table[places]
        table[places] = new = np.array(list(map(self.address, old.tolist())), np.uint64)
        self._tables.append((table, places, old, new))

    def write_back(self) -> None:
        """Only what changed, since the host's pages may be read-only."""
        for table, places, old, new in reversed(self._tables):
            table[places] = np.where(table[places] == new, old, table[places])
        for (start, end), mirror in self._used.items():
            host = _host_bytes(start, end - start)
            if (changed := mirror != host).any():
                np.copyto(host, mirror, where=changed)
