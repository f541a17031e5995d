"""Compiler outputs on disk, valid while every file that they included is unchanged."""

from collections.abc import Iterable
from pathlib import Path

import msgpack

from engine.disk_cache import cache_folder, digest, write_atomically

_FOLDER = "kernels-v1"


def find(key: str) -> bytes | None:
    try:
        output, checksum, included = msgpack.unpackb((cache_folder(_FOLDER) / key).read_bytes())
        return output if checksum == _checksum(output, included) else None
    except (OSError, ValueError, TypeError):
        return None


def store(key: str, output: bytes, included: Iterable[str]) -> None:
    paths = sorted(set(included))
    entry = msgpack.packb([output, _checksum(output, paths), paths])
    write_atomically(cache_folder(_FOLDER) / key, entry)


def _checksum(output: bytes, included: Iterable[str]) -> str:
    return digest(output, *(Path(path).read_bytes() for path in included))
