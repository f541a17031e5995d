"""Where compiled code is kept between runs. A damaged, full or read-only cache only costs time.

The cache has sections, such as `handlers`. Their entries are files or folders, named by a digest.
Sweeps send this module to their nodes by value, so it needs nothing of ours but `files`.
"""

import hashlib
import os
import re
import shutil
import stat
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import platformdirs

from engine.support.files import write_atomically

LIMIT_BYTES = 2 * 2**30
DAY_S = 24 * 3600
KEPT_UNUSED_S = 30 * DAY_S
PRUNE_INTERVAL_S = 3600
# A file with this before a section's name marks it as ours, since WAVESWEEP_CACHE_DIR may hold
# other things. Its time is that of the last pruning.
MARKER = ".wavesweep-pruned-"
SPARE_PREFIX = "wavesweep-cache-"
_DIGEST_BYTES = 12
_ENTRY = re.compile(rf"[0-9a-f]{{{2 * _DIGEST_BYTES}}}(\.lock)?|\.partial-\w+")

T = TypeVar("T")


def digest(*parts: bytes | str) -> str:
    hashed = hashlib.blake2b(digest_size=_DIGEST_BYTES)
    for part in parts:
        data = part.encode(errors="surrogatepass") if isinstance(part, str) else part
        hashed.update(len(data).to_bytes(8, "little") + data)
    return hashed.hexdigest()


def digest_files(paths: Iterable[Path]) -> str:
    return digest(*(path.read_bytes() for path in sorted(paths)))


def read(section: str, entry: str, *inner: str) -> bytes | None:
    """What `write` stored under these names, if it is still there and whole."""
    for root in roots():
        with suppress(OSError):
            stored = root.joinpath(section, entry, *inner).read_bytes()
            checksum, data = stored[: 2 * _DIGEST_BYTES], stored[2 * _DIGEST_BYTES :]
            if checksum == digest(data).encode():
                mark_used(root / section / entry)
                return data
    return None


def write(data: bytes, section: str, entry: str, *inner: str) -> None:
    *folders, name = (entry, *inner)
    stored = digest(data).encode() + data
    with suppress(OSError):
        fill(lambda folder: write_atomically(folder / name, stored, False), section, *folders)


def cache_folder(section: str, *parts: str) -> Path:
    """A folder that takes files. Name the first of `parts` by a digest, to have it pruned."""
    return fill(_checked, section, *parts)


def fill(action: Callable[[Path], T], section: str, *parts: str) -> T:
    """Calls `action` with a folder of the cache, and after an OSError with one of the spare."""
    for root in roots(create=True):
        try:
            folder = root.joinpath(section, *parts)
            folder.mkdir(parents=True, exist_ok=True)
            if parts:
                mark_used(root / section / parts[0])
            with suppress(OSError):
                _prune_when_due(root, section)
            return action(folder)
        except OSError as error:
            failure = error
    raise failure


def roots(create: bool = False) -> Iterator[Path]:
    """The cache, then a spare one among the temporary files."""
    chosen = os.environ.get("WAVESWEEP_CACHE_DIR") or platformdirs.user_cache_dir("wavesweep")
    root = Path(os.path.expanduser(chosen)).absolute()
    yield root
    with suppress(OSError):
        spare = Path(tempfile.gettempdir(), SPARE_PREFIX + digest(f"{os.getuid()} {root}"))
        if create:
            spare.mkdir(0o700, exist_ok=True)
        # What is in it gets executed, and anyone could have made a folder of that name.
        status = spare.lstat()
        if status.st_uid == os.getuid() and stat.S_ISDIR(status.st_mode):
            yield spare


def mark_used(entry: Path) -> None:
    with suppress(OSError):
        os.utime(entry)


def prune(root: Path) -> None:
    """Removes what has long been unused, and beyond the limit what was used longest ago."""
    entries = []
    for marker in root.glob(f"{MARKER}*"):
        mark_used(marker)
        for entry in (root / marker.name.removeprefix(MARKER)).glob("*"):
            with suppress(OSError):  # another process is pruning too
                if _ENTRY.fullmatch(entry.name):
                    entries.append((time.time() - entry.lstat().st_mtime, _size(entry), entry))
    total = 0
    for unused_s, size, entry in sorted(entries):
        total += size
        is_folder = entry.is_dir()
        # A process may be running from a folder, whereas a file is read at once.
        may_go = unused_s > DAY_S or not is_folder
        if unused_s > KEPT_UNUSED_S or (total > LIMIT_BYTES and may_go):
            with suppress(OSError):
                shutil.rmtree(entry) if is_folder else entry.unlink()


def _prune_when_due(root: Path, section: str) -> None:
    marker = root / (MARKER + section)
    if not marker.exists() or time.time() - marker.stat().st_mtime > PRUNE_INTERVAL_S:
        with suppress(OSError):  # on a full disk, pruning may make room
            marker.touch()
        prune(root)


def _size(entry: Path) -> int:
    inner = (Path(folder, name) for folder, _, names in os.walk(entry) for name in names)
    return sum(512 * path.lstat().st_blocks for path in (entry, *inner))


def _checked(folder: Path) -> Path:
    with tempfile.TemporaryFile(dir=folder, buffering=0) as probe:
        probe.write(b"room")
    return folder
