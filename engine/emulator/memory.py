"""Device memory: allocations inside one arena of host addresses."""

import threading
import weakref
from collections import deque
from typing import Any

import numpy as np

from engine.emulator.state import ARENA_BASE, ARENA_BYTES, PAGE_SHIFT
from engine.errors import OutOfMemoryError
from engine.support.arena import Arena
from engine.support.host_memory import HUGE_PAGE_BYTES, LazyBytes, lazy_mapping
from engine.support.integers import divide_up, round_up

PAGE_BYTES = 1 << PAGE_SHIFT
_PAGES = ARENA_BYTES >> PAGE_SHIFT
# Huge pages spare page faults, but would make a sparsely written giant buffer costly.
_MOST_HUGE_PAGE_BYTES = 1 << 30
# Freed addresses stay unused, so that a dangling pointer faults, until this much more is freed.
_QUARANTINE_PAGES = 32 << 30 >> PAGE_SHIFT


class Allocation:
    """A range of the arena, freed with the last reference to it or to a view of its bytes."""

    def __init__(self, memory: "DeviceMemory", offset: int, size: int) -> None:
        self.memory = memory
        self.offset = offset
        self.size = size
        self.address = ARENA_BASE + offset
        self.span = _pages_of(size) * PAGE_BYTES  # the addresses that are its alone
        self.incomplete = False  # sampling skipped work that would have written it

    @property
    def __array_interface__(self) -> dict[str, Any]:
        data = (self.memory.arena.address + self.offset, False)
        return {"version": 3, "shape": (self.size,), "typestr": "|u1", "data": data}

    @property
    def bytes(self) -> np.ndarray:
        return np.asarray(self)


class DeviceMemory:
    """Any thread may use it.

    `shared` memory is a file, `arena.file`, in which another process finds an allocation at its
    offset. `unified` memory has host addresses that equal its device addresses, unless the
    process has such a memory already.
    """

    def __init__(self, capacity: int, shared: bool = False, unified: bool = False) -> None:
        self.capacity = min(capacity, ARENA_BYTES)
        self.used = 0
        self.end = 0  # no allocation has ever reached past this offset
        self.arena = Arena(ARENA_BYTES, ARENA_BASE if unified else None, shared)
        self.extents = LazyBytes(_PAGES * 16)
        self._extent_table = self.extents.bytes.view(np.int64).reshape(-1, 2)
        self._freed_sizes = LazyBytes(_PAGES * 8).bytes.view(np.int64)  # by first page
        self._space = _AddressSpace()
        self._live: weakref.WeakValueDictionary[int, Allocation] = weakref.WeakValueDictionary()
        self._lock = threading.Lock()
        self._dropped: deque[tuple[int, int, bool]] = deque()

    def allocate(self, size: int, is_temporary: bool = False) -> Allocation:
        """No pointer outlives a temporary allocation, so its addresses are used again at once."""
        with self._lock:
            self._release_dropped()
            allocation = self._place(size)
        dropped = weakref.finalize(allocation, self._drop, allocation.offset, size, is_temporary)
        dropped.atexit = False
        return allocation

    def free(self, allocation: Allocation) -> None:
        """Take it from the device now, whatever still refers to it."""
        with self._lock:
            self._live.pop(allocation.offset, None)
            self._retire(allocation.offset, allocation.size)

    def allocations(self) -> list[Allocation]:
        with self._lock:
            return list(self._live.values())

    def holder(self, address: int) -> Allocation | None:
        """The allocation that an address lies in."""
        offset = address - ARENA_BASE
        if not 0 <= offset < ARENA_BYTES:
            return None
        start, end = self._extent_table[offset >> PAGE_SHIFT].tolist()
        return self._live.get(start) if offset < end else None

    def nearest(self, address: int) -> Allocation | None:
        def distance(allocation: Allocation) -> int:
            return max(allocation.address - address, address - allocation.address - allocation.size)

        return min(self.allocations(), key=distance, default=None)

    def freed_at(self, address: int) -> tuple[int, int] | None:
        """The address and size of the freed allocation that an address lay in."""
        offset = address - ARENA_BASE
        if not 0 <= offset < ARENA_BYTES or self._extent_table[offset >> PAGE_SHIFT, 1]:
            return None
        for page in np.flatnonzero(self._freed_sizes[: (offset >> PAGE_SHIFT) + 1])[-1:].tolist():
            size = int(self._freed_sizes[page])
            if offset < page * PAGE_BYTES + size:
                return ARENA_BASE + page * PAGE_BYTES, size
        return None

    def _place(self, size: int) -> Allocation:
        pages = _pages_of(size)
        step = HUGE_PAGE_BYTES // PAGE_BYTES if size >= HUGE_PAGE_BYTES else 1
        first = self._space.take(pages, step) if self.used + size <= self.capacity else None
        if first is None:
            raise OutOfMemoryError(
                f"no room for {size:,} bytes: {self.used:,} of the GPU's "
                f"{self.capacity:,} are in use"
            )
        offset = first * PAGE_BYTES
        try:
            self.arena.hold(offset, pages * PAGE_BYTES)
        except OutOfMemoryError:
            self._space.give_back(first, pages)
            raise
        if size <= _MOST_HUGE_PAGE_BYTES:
            self.arena.use_huge_pages(offset, size)
        self.used += size
        self.end = max(self.end, offset + pages * PAGE_BYTES)
        self._extent_table[first : first + pages - 1] = offset, offset + size
        self._freed_sizes[first : first + pages] = 0
        allocation = self._live[offset] = Allocation(self, offset, size)
        return allocation

    def _drop(self, offset: int, size: int, is_temporary: bool) -> None:
        """The garbage collector may call this while its own thread holds the lock."""
        self._dropped.append((offset, size, is_temporary))
        if self._lock.acquire(blocking=False):
            try:
                self._release_dropped()
            finally:
                self._lock.release()

    def _release_dropped(self) -> None:
        while self._dropped:
            offset, size, is_temporary = self._dropped.popleft()
            first, pages = offset >> PAGE_SHIFT, _pages_of(size)
            self._retire(offset, size)
            self.arena.release(offset, pages * PAGE_BYTES)
            if is_temporary:
                self._freed_sizes[first] = 0
                self._space.give_back(first, pages)
            else:
                self._space.quarantine(first, pages)

    def _retire(self, offset: int, size: int) -> None:
        first, pages = offset >> PAGE_SHIFT, _pages_of(size)
        if self._extent_table[first, 1]:
            self._extent_table[first : first + pages - 1] = 0
            self._freed_sizes[first] = size
            self.used -= size
            self.arena.clear(offset, pages * PAGE_BYTES)


def _pages_of(size: int) -> int:
    """The last belongs to no allocation, so that stray accesses fault."""
    return divide_up(max(size, 1), PAGE_BYTES) + 1


class _AddressSpace:
    """Which pages are taken. Low ones go first, which keeps room for a large allocation."""

    def __init__(self) -> None:
        self._taken = lazy_mapping(_PAGES)
        self._cursors: dict[int, int] = {}  # for each order of size, where a search starts
        self._quarantined: deque[tuple[int, int]] = deque()
        self._quarantined_pages = 0

    def take(self, pages: int, step: int) -> int | None:
        """The first of that many pages, which is a multiple of `step`."""
        order = pages.bit_length()
        first = self._find(self._cursors.get(order, 1), pages, step) or self._find(1, pages, step)
        while first is None and self._quarantined:
            self._end_quarantine(self._quarantined_pages // 2)
            first = self._find(1, pages, step)
        if first is not None:
            self._taken[first : first + pages] = b"\1" * pages
            self._cursors[order] = first + pages
        return first

    def give_back(self, first: int, pages: int) -> None:
        self._taken[first : first + pages] = bytes(pages)
        self._cursors = {order: min(start, first) for order, start in self._cursors.items()}

    def quarantine(self, first: int, pages: int) -> None:
        self._end_quarantine(_QUARANTINE_PAGES)
        self._quarantined.append((first, pages))
        self._quarantined_pages += pages

    def _end_quarantine(self, pages_to_keep: int) -> None:
        while self._quarantined_pages > pages_to_keep:
            first, pages = self._quarantined.popleft()
            self._quarantined_pages -= pages
            self.give_back(first, pages)

    def _find(self, start: int, pages: int, step: int) -> int | None:
        """Addresses below the arena fault by way of its last page, so that one stays free."""
        wanted = bytes(pages)
        while (found := self._taken.find(wanted, round_up(start, step), _PAGES - 1)) > 0:
            if found % step == 0:
                return found
            start = found
        return None
