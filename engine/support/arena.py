"""A long range of host addresses that is mapped only where it is in use.

Reserving the range would count against `ulimit -v`. So arenas lie where the system puts nothing of
its own accord: between a program's heap and its libraries.
"""

import ctypes
import gc
import mmap
import os
import sys
import weakref
from collections import Counter

from engine.errors import OutOfMemoryError
from engine.support.host_memory import HUGE_PAGE_BYTES, MAP_NORESERVE, refusal

_CHUNK_BYTES = 16 << 20  # a process may have only 65,530 mappings
_LOWEST, _MIDDLE, _HIGHEST = 0x0100 << 32, 0x4000 << 32, 0x5500 << 32

_libc = ctypes.CDLL(None, use_errno=True)
_RANGE = (ctypes.c_void_p, ctypes.c_size_t)
_libc.mmap.argtypes = (*_RANGE, ctypes.c_int, ctypes.c_int, ctypes.c_int, ctypes.c_long)
_libc.mmap.restype = ctypes.c_ssize_t
_libc.munmap.argtypes = _RANGE
_libc.madvise.argtypes = (*_RANGE, ctypes.c_int)

_claims: dict[int, object] = {}  # by address


class Arena:
    """With a `home`, it lies at that address if no other arena does. If it is `shared`, other
    processes can map its `file`."""

    def __init__(self, size: int, home: int | None = None, shared: bool = False) -> None:
        self.address = _claim(size, home)
        self.file = -1
        if shared:
            self.file = os.memfd_create("device memory")
            os.ftruncate(self.file, size)
        self._users: Counter[int] = Counter()  # of the chunks in which a range starts or ends
        weakref.finalize(self, _close, self.address, self.file).atexit = False

    def hold(self, start: int, size: int) -> None:
        """Map a range that overlaps no other."""
        first, last = start // _CHUNK_BYTES, (start + size - 1) // _CHUNK_BYTES
        offset, length = self._unshared(first, last)
        if length > 0:
            self._map(offset, length)
        self._users.update((first, last))

    def release(self, start: int, size: int) -> None:
        first, last = start // _CHUNK_BYTES, (start + size - 1) // _CHUNK_BYTES
        self._users.subtract((first, last))
        offset, length = self._unshared(first, last)
        if length > 0:
            _libc.munmap(self.address + offset, length)

    def use_huge_pages(self, start: int, size: int) -> None:
        if sys.platform == "linux" and size >= HUGE_PAGE_BYTES:
            _libc.madvise(self.address + start, size, mmap.MADV_HUGEPAGE)

    def clear(self, start: int, size: int) -> None:
        """Zero a range that starts on a page and owns the rest of its last one."""
        if sys.platform == "linux":
            advice = mmap.MADV_DONTNEED if self.file < 0 else mmap.MADV_REMOVE
            if _libc.madvise(self.address + start, size, advice) == 0:
                return
        ctypes.memset(self.address + start, 0, size)

    def _unshared(self, first: int, last: int) -> tuple[int, int]:
        """The offset and length of those of a range's chunks that no other range uses."""
        start, end = first + (self._users[first] > 0), last + (self._users[last] == 0)
        return start * _CHUNK_BYTES, (end - start) * _CHUNK_BYTES

    def _map(self, offset: int, length: int) -> None:
        wanted, access = self.address + offset, mmap.PROT_READ | mmap.PROT_WRITE
        if self.file < 0:
            flags, offset = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | MAP_NORESERVE, 0
        else:
            flags = mmap.MAP_SHARED
        placed = _libc.mmap(wanted, length, access, flags, self.file, offset)
        if placed == -1:
            raise refusal(length, os.strerror(ctypes.get_errno()))
        if placed != wanted:
            _libc.munmap(placed, length)
            raise OutOfMemoryError(
                f"device memory needs the addresses from {wanted:#x}, now in use"
            )


def _claim(size: int, home: int | None) -> int:
    places = [*range(_MIDDLE + size, _HIGHEST, size), *range(_MIDDLE - size, _LOWEST, -size)]
    claim = object()
    for _ in range(2):
        for address in places if home is None else [home, *places]:
            if _claims.setdefault(address, claim) is claim:
                return address
        gc.collect()
    raise OutOfMemoryError(f"a process can hold {len(places)} Devices at once")


def _close(address: int, file: int) -> None:
    del _claims[address]
    if file >= 0:
        os.close(file)
