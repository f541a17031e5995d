"""Device memory: allocations inside one lazily backed host mapping."""

import bisect
import mmap
import sys
import weakref

import numpy as np

from engine.emulator.state import ARENA_BASE, ARENA_BYTES, PAGE_SHIFT
from engine.errors import OutOfMemoryError
from engine.integers import divide_up, round_up

PAGE_BYTES = 1 << PAGE_SHIFT
_HUGE_PAGE_BYTES = 2 << 20
# Huge pages spare page faults, but would make a sparsely written giant buffer costly.
_MOST_HUGE_PAGE_BYTES = 1 << 30
_MAP_NORESERVE = 0x4000 if sys.platform == "linux" else 0


class LazyBytes:
    """Zeros that take host memory only where they are written."""

    def __init__(self, size: int) -> None:
        flags = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | _MAP_NORESERVE
        self._mapping = mmap.mmap(-1, size + _HUGE_PAGE_BYTES, flags)
        whole = np.frombuffer(self._mapping, np.uint8)
        self._skipped = -whole.ctypes.data % _HUGE_PAGE_BYTES
        self.bytes = whole[self._skipped : self._skipped + size]
        self.address = self.bytes.ctypes.data

    def use_huge_pages(self, start: int, size: int) -> None:
        if sys.platform == "linux" and size >= _HUGE_PAGE_BYTES:
            self._mapping.madvise(mmap.MADV_HUGEPAGE, self._skipped + start, size)

    def clear(self, start: int, size: int) -> None:
        """Zero a range that starts on a page and owns the rest of its last one."""
        if sys.platform == "linux":
            self._mapping.madvise(mmap.MADV_DONTNEED, self._skipped + start, size)
        else:
            self.bytes[start : start + size] = 0


class Allocation:
    """A range of the arena, freed with its last reference."""

    def __init__(self, memory: "DeviceMemory", offset: int, size: int) -> None:
        self.memory = memory
        self.offset = offset
        self.size = size
        self.address = ARENA_BASE + offset
        self.bytes = memory.arena.bytes[offset : offset + size]
        self.incomplete = False  # sampling skipped work that would have written it


class DeviceMemory:
    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.arena = LazyBytes(ARENA_BYTES)
        self.extents = LazyBytes((ARENA_BYTES >> PAGE_SHIFT) * 16)
        self._extent_table = self.extents.bytes.view(np.int64).reshape(-1, 2)
        self._ranges: list[tuple[int, int]] = []
        self._live: weakref.WeakValueDictionary[int, Allocation] = weakref.WeakValueDictionary()
        self._used = 0

    def allocate(self, size: int) -> Allocation:
        offset = self._find_room(size) if self._used + size <= self.capacity else None
        if offset is None:
            raise OutOfMemoryError(
                f"no room for {size:,} bytes: {self._used:,} of the GPU's "
                f"{min(self.capacity, ARENA_BYTES):,} are in use"
            )
        bisect.insort(self._ranges, (offset, offset + size))
        self._used += size
        self._pages(offset, size)[:] = offset, offset + size
        if size <= _MOST_HUGE_PAGE_BYTES:
            self.arena.use_huge_pages(offset, size)
        allocation = self._live[offset] = Allocation(self, offset, size)
        weakref.finalize(allocation, _free, weakref.ref(self), offset, size).atexit = False
        return allocation

    def allocations(self) -> list[Allocation]:
        return list(self._live.values())

    def nearest(self, address: int) -> Allocation | None:
        def distance(allocation: Allocation) -> int:
            return max(allocation.address - address, address - allocation.address - allocation.size)

        return min(self.allocations(), key=distance, default=None)

    def _pages(self, offset: int, size: int) -> np.ndarray:
        return self._extent_table[offset >> PAGE_SHIFT : divide_up(offset + size, PAGE_BYTES)]

    def _find_room(self, size: int) -> int | None:
        """Go on past the last allocation while that is possible, and leave unmapped pages
        between allocations, so that stray accesses fault."""
        alignment = _HUGE_PAGE_BYTES if size >= _HUGE_PAGE_BYTES else PAGE_BYTES
        limit = ARENA_BYTES
        for start, end in (*reversed(self._ranges), (0, 0)):
            offset = round_up(end + PAGE_BYTES, alignment)
            if offset + size + PAGE_BYTES <= limit:
                return offset
            limit = start
        return None

    def _free(self, offset: int, size: int) -> None:
        self._ranges.remove((offset, offset + size))
        self._used -= size
        self._pages(offset, size)[:] = 0
        if size:
            self.arena.clear(offset, size)


def _free(reference: weakref.ref[DeviceMemory], offset: int, size: int) -> None:
    if memory := reference():
        memory._free(offset, size)
