"""Host memory that compiled code reaches by address."""

import contextlib
import mmap
import resource
import sys
import threading
from typing import Any

import numpy as np

from engine.errors import OutOfMemoryError

HUGE_PAGE_BYTES = 2 << 20
MAP_NORESERVE = 0x4000 if sys.platform == "linux" else 0


def address_of(array: np.ndarray) -> int:
    return array.ctypes.data


def aligned_zeros(count: int, dtype: Any) -> np.ndarray:
    """Zeros that start on a host cache line."""
    raw = np.zeros(count * np.dtype(dtype).itemsize + 64, np.uint8)
    start = -address_of(raw) % 64
    return raw[start : start + raw.size - 64].view(dtype)


def refusal(size: int, reason: str | None) -> OutOfMemoryError:
    """The error for a mapping that the host would not make."""
    limit = resource.getrlimit(resource.RLIMIT_AS)[0]
    if limit != resource.RLIM_INFINITY:
        reason = f"`ulimit -v` allows this process {limit:,} bytes in all"
    return OutOfMemoryError(f"the host has no room for {size:,} more bytes: {reason}")


def lazy_mapping(size: int) -> mmap.mmap:
    try:
        return mmap.mmap(-1, size, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | MAP_NORESERVE)
    except OSError as error:
        raise refusal(size, error.strerror) from None


class LazyBytes:
    """Zeros that take host memory only where they are written."""

    def __init__(self, size: int) -> None:
        self._mapping = lazy_mapping(size + HUGE_PAGE_BYTES)
        whole = np.frombuffer(self._mapping, np.uint8)
        self._skipped = -whole.ctypes.data % HUGE_PAGE_BYTES
        self.bytes = whole[self._skipped : self._skipped + size]
        self.address = self.bytes.ctypes.data

    def use_huge_pages(self, start: int, size: int) -> None:
        if sys.platform == "linux" and size >= HUGE_PAGE_BYTES:
            with contextlib.suppress(OSError):  # the kernel may have none
                self._mapping.madvise(mmap.MADV_HUGEPAGE, self._skipped + start, size)


class Workspace(threading.local):
    """Working memory that all devices of a thread share, as touching new pages is slow."""

    def __init__(self, size: int = 0) -> None:
        self._replace(size)

    def at_least(self, size: int) -> LazyBytes:
        """The memory, which moves and loses its contents if it has to grow."""
        if size > len(self.memory.bytes):
            self._replace(size)
        return self.memory

    def _replace(self, size: int) -> None:
        self.memory = LazyBytes(size)
        self.memory.use_huge_pages(0, size)
