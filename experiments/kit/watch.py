"""A record of what a user's benchmark takes from outside itself. `hooks` keeps it up to date."""

import os
import re
import stat
import sys
import sysconfig
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cache
from pathlib import Path
from types import FrameType
from typing import NamedTuple

from engine.support import disk_cache

SNAPSHOT_SECTION = "snapshots"
_SYSTEM = "/proc /sys /dev /etc /bin /sbin /lib /lib64 /usr/bin /usr/include /usr/lib /usr/lib64"
_NOT_THE_USERS = re.compile(r"/(site-packages|dist-packages|__pycache__)/|^/opt/rocm")
_CACHE_ENTRY = re.compile(rf"/(?!{SNAPSHOT_SECTION}/)[^/]+/[0-9a-f]{{24}}")
# A file's times come from a coarser clock than ours.
_CLOCK_TICK_S = 0.01


class Signature(NamedTuple):
    """It changes whenever a file does."""

    size: int
    modified_ns: int
    changed_ns: int
    inode: int
    mode: int

    def is_changed_since(self, seconds: float) -> bool:
        return self.changed_ns / 1e9 > seconds - _CLOCK_TICK_S

    def is_modified_since(self, seconds: float) -> bool:
        return self.modified_ns / 1e9 > seconds - _CLOCK_TICK_S


def signature(path: str) -> Signature | None:
    try:
        now = os.stat(path)
    except (OSError, ValueError):
        return None
    return Signature(now.st_size, now.st_mtime_ns, now.st_ctime_ns, now.st_ino, now.st_mode)


class Kind(StrEnum):
    FILE = "file"
    SIZE = "size"  # of a path that was only looked at, which may be absent or a folder
    LISTING = "listing"
    MATCHES = "matches"  # the names of the files that a command's pattern stands for
    VARIABLE = "variable"
    PACKAGE = "package"
    WORKING_FOLDER = "working folder"


Input = tuple[Kind, str]


@dataclass
class Report:
    read: dict[str, Signature | None] = field(default_factory=dict)
    """The version of each file that was read, or None if it changed meanwhile."""
    noticed: set[Input] = field(default_factory=set)
    """Whatever else may have had an influence. A file in here may even be an output."""
    written: set[str] = field(default_factory=set)

    def __bool__(self) -> bool:
        return bool(self.read or self.noticed or self.written)


class Watch:
    """Paths are absolute. `folder` is the benchmark's."""

    def __init__(self, folder: Path) -> None:
        self.folder = str(folder)
        self.report = Report()
        self._cache = str(next(disk_cache.roots()))
        self._products: set[str] = set()
        self._commands_since: float | None = None

    def is_input(self, path: str) -> bool:
        """Whether it is the user's: not of the system, a library, our cache, or made just now."""
        if not is_users(path, self.folder):
            return False
        if path.startswith(self._cache) or disk_cache.SPARE_PREFIX in path:
            is_entry = path.startswith(self._cache) and _CACHE_ENTRY.match(path, len(self._cache))
            if is_entry or disk_cache.__name__ in callers():
                return False
        return not self.is_product(path)

    def is_product(self, path: str) -> bool:
        return not self._products.isdisjoint([path, *map(str, Path(path).parents)])

    def may_be_a_commands(self, path: str) -> bool:
        """Whether the file has changed since the point started a program of its own."""
        version, since = signature(path), self._commands_since
        return bool(version and since and version.is_changed_since(since))

    def read(self, path: str, is_declared: bool = False) -> None:
        version = signature(path)
        if not (version and stat.S_ISREG(version.mode)):
            self.notice(Kind.SIZE, path)
        elif not self.may_be_a_commands(path):
            self.report.read.setdefault(path, version)
        elif is_declared:
            self.report.read.setdefault(path, None)
        else:
            self.notice(Kind.FILE, path)

    def wrote(self, path: str) -> None:
        self._products.add(path)
        self.report.written.add(path)

    def notice(self, kind: Kind, name: str) -> None:
        self.report.noticed.add((kind, name))

    def started_command(self) -> None:
        self._commands_since = self._commands_since or time.time()

    def peek(self) -> Report:
        """What has happened since the last `take`."""
        report = self.report
        read = {
            path: version if version == signature(path) else None
            for path, version in report.read.items()
            if self.is_input(path)
        }
        unplaced = (Kind.VARIABLE, Kind.WORKING_FOLDER)
        noticed = {
            each for each in report.noticed if each[0] in unplaced or not self.is_product(each[1])
        }
        return Report(read, noticed, set(filter(os.path.lexists, report.written)))

    def take(self) -> Report:
        report = self.peek()
        self._products -= self.report.written - report.written
        self.report, self._commands_since = Report(), None
        return report


def is_users(path: str, own_folder: str) -> bool:
    """A benchmark may lie among installed files, and an environment may lie in its folder."""
    inside = len(own_folder) if path.startswith(own_folder + os.sep) or path == own_folder else 0
    places = (place for place in _installed_places() if len(place) > inside + 1)
    is_installed = (path + os.sep).startswith(tuple(places))
    return not (is_installed or _NOT_THE_USERS.search(path + os.sep, inside))


def callers() -> Iterator[str]:
    """The modules on the stack, innermost first."""
    frame: FrameType | None = sys._getframe(1)
    while frame:
        yield frame.f_globals.get("__name__", "")
        frame = frame.f_back


@cache
def _installed_places() -> list[str]:
    root = Path(__file__).parents[2]
    ours = [str(root / package) for package in ("engine", "experiments", "orchestrator")]
    python = [sysconfig.get_path("stdlib"), os.path.dirname(os.__file__)]
    places = [*_SYSTEM.split(), *ours, *python, os.path.dirname(sys.executable)]
    return [each + os.sep for place in places for each in {place, os.path.realpath(place)}]
