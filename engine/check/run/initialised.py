"""Which bytes of device memory have been given a value. Only new memory that asks is followed."""

import weakref

import numpy as np

from engine.check.run.records import ALLOCATION, LINE_BYTES
from engine.emulator.memory import Allocation
from engine.emulator.state import ARENA_BYTES, PAGE_SHIFT
from engine.support.host_memory import LazyBytes, address_of
from engine.support.integers import round_up

_SMALL_BYTES = 1 << 16  # of bits that are not worth a mapping of their own


class Initialised:
    def __init__(self) -> None:
        pages = ARENA_BYTES >> PAGE_SHIFT
        # By an allocation's first page.
        self.allocations = LazyBytes(pages * ALLOCATION.itemsize).bytes.view(ALLOCATION)
        self._bits: dict[int, tuple[np.ndarray, weakref.finalize]] = {}

    def follow(self, allocation: Allocation) -> None:
        """Nothing has been written to it yet."""
        size, page = round_up(allocation.size + 1, LINE_BYTES) // 8, allocation.offset >> PAGE_SHIFT
        bits = np.zeros(size, np.uint8) if size <= _SMALL_BYTES else LazyBytes(size).bytes
        self.allocations["defined"][page] = address_of(bits)
        self._bits[page] = bits, weakref.finalize(allocation, self._drop, page)

    def note_write(self, allocation: Allocation, start: int, size: int) -> None:
        page, end = allocation.offset >> PAGE_SHIFT, start + size
        if page not in self._bits or not size:
            return
        bits, dropping = self._bits[page]
        if size >= allocation.size:
            dropping()
            return
        first, last = start // 8, (end - 1) // 8
        head, tail = 0xFF << start % 8 & 0xFF, 0xFF >> -end % 8
        bits[first + 1 : last] = 0xFF
        bits[first] |= head & tail if first == last else head
        bits[last] |= head & tail if first == last else tail

    def _drop(self, page: int) -> None:
        self.allocations["defined"][page] = 0
        del self._bits[page]
