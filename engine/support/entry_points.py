"""Compiled functions that are reached from outside. Each is compiled when it is first used.

Its machine code is kept on disk, and processes that need it at the same time compile it once.
"""

import ctypes
import functools
import os
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import llvmlite

from engine.support import disk_cache, machine_code
from engine.support.garbage import without_collection
from engine.support.sources import digest_of_sources, sources_of

_SECTION = "numba"
_FAILURE = -(2**63)
# After this, a process that is compiling is taken to be suspended.
_PATIENCE_S = 120

_declared: list["EntryPoint"] = []
_lock = threading.RLock()
# A child must not inherit the lock from a thread that is compiling.
os.register_at_fork(
    before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
)


class EntryPoint:
    """A function of 64-bit integers that returns one or nothing. It runs without the GIL."""

    def __init__(self, function: Callable[..., Any]) -> None:
        if function.__closure__:
            raise TypeError(f"the cache cannot tell what {function.__qualname__} has captured")
        self._function = function
        self._symbol = f"wavesweep_{function.__name__}"
        self._file = Path(function.__code__.co_filename)
        self._sources = digest_of_sources(self._file)  # now, as they may be edited before a call
        self._address = 0
        _declared.append(self)

    def __call__(self, *arguments: int) -> int:
        result = self._callable(*arguments)
        if result == _FAILURE:
            raise RuntimeError(f"compiled code raised an exception in {self._function.__name__}")
        return result

    @property
    def address(self) -> int:
        """Of a C function, for other compiled code to call."""
        return self._address or self._load(_PATIENCE_S)

    @functools.cached_property
    def _callable(self) -> Callable[..., int]:
        integers = [ctypes.c_int64] * self._function.__code__.co_argcount
        return ctypes.CFUNCTYPE(ctypes.c_int64, *integers)(self.address)

    def _load(self, patience_s: float) -> int:
        """With no patience, returns 0 if another process is compiling it."""
        with _lock:
            if not self._address:
                line = str(self._function.__code__.co_firstlineno)
                host = *machine_code.host_cpu(), llvmlite.__version__
                key = disk_cache.digest(self._sources, self._symbol, line, *host)
                if code := disk_cache.read(_SECTION, key) or self._compile_once(key, patience_s):
                    self._address = machine_code.load(code, self._symbol)
            return self._address

    def _compile_once(self, key: str, patience_s: float) -> bytes | None:
        import filelock

        with ExitStack() as stack:
            with suppress(OSError, NotImplementedError):  # no cache, or no locks in it
                path = disk_cache.cache_folder(_SECTION) / f"{key}.lock"
                try:
                    stack.enter_context(filelock.FileLock(path, timeout=patience_s))
                except filelock.Timeout:
                    if not patience_s:
                        return None
            if not (code := disk_cache.read(_SECTION, key)):
                code = self._compile()
                disk_cache.write(code, _SECTION, key)
            return code

    def _compile(self) -> bytes:
        with without_collection():
            from engine.support import lean_numba

            module = lean_numba.module_of(self._function, self._symbol, _FAILURE)
        return machine_code.object_code(module, self._symbol)


def load_declared() -> None:
    """Loads the entry points of all imported modules. Processes that do so share the compiling."""
    largest_first = sorted(_declared, key=lambda each: -len(sources_of(each._file)))
    for patience_s in (0, _PATIENCE_S):
        for each in largest_first:
            each._load(patience_s)
