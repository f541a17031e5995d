"""Where compiled code is kept between runs."""

import hashlib
import os
import tempfile
from collections.abc import Iterable
from pathlib import Path

import platformdirs


def cache_folder(*parts: str) -> Path:
    """A folder of the cache, which WAVESWEEP_CACHE_DIR can move."""
    root = os.environ.get("WAVESWEEP_CACHE_DIR") or platformdirs.user_cache_dir("wavesweep")
    folder = Path(root, *parts)
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def digest(*parts: bytes | str) -> str:
    hashed = hashlib.blake2b(digest_size=12)
    for part in parts:
        data = part.encode() if isinstance(part, str) else part
        hashed.update(len(data).to_bytes(8, "little") + data)
    return hashed.hexdigest()


def digest_files(paths: Iterable[Path]) -> str:
    return digest(*(path.read_bytes() for path in sorted(paths)))


def write_atomically(path: Path, data: bytes) -> None:
    """Other processes see the whole file or none of it."""
    with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as partial:
        partial.write(data)
    os.replace(partial.name, path)
