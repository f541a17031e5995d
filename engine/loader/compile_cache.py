"""Compiler outputs on disk, valid while every file that they included is unchanged."""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import msgpack

from engine.support import disk_cache
from engine.support.disk_cache import digest

_SECTION = "kernels-v1"
_compiling_since: dict[str, float] = {}

scope = ""
"""Outputs are shared within a scope. Whoever shows the compiler other files must set their own."""


def find(key: str) -> bytes | None:
    """Reads every included file, which is how sweeps learn of them."""
    if entry := disk_cache.read(_SECTION, digest(key, scope)):
        output, checksum, included = msgpack.unpackb(entry)
        with suppress(OSError):
            if checksum == _checksum(included):
                return output
    _compiling_since.setdefault(key, time.time())
    return None


def store(key: str, output: bytes, included: Iterable[str]) -> None:
    paths = sorted(set(map(os.fsencode, included)))
    began = _compiling_since.pop(key, 0)
    with suppress(OSError):
        entry = msgpack.packb([output, _checksum(paths), paths])
        # Of a file that was saved meanwhile, the compiler may have seen either version.
        if all(os.stat(path).st_ctime <= began for path in paths):
            disk_cache.write(entry, _SECTION, digest(key, scope))


def _checksum(included: Iterable[bytes]) -> str:
    return digest(*(Path(os.fsdecode(path)).read_bytes() for path in included))
