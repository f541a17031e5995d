"""The private copy of a benchmark's files in which a point is built and run.

Points cannot disturb each other or the user's folder there. A file's time of access tells whether
a command read it, whatever the program.
"""

import itertools
import os
import shutil
import tempfile
import weakref
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from experiments.kit.command.shell import leave_janitor
from experiments.kit.errors import BenchmarkError
from experiments.kit.hooks import watching
from experiments.kit.named_files import matching_files
from experiments.kit.watch import Kind, Signature, Watch, signature

MAX_FILES = 10_000
MAX_UNLISTED_BYTES = 256 * 2**20
KEPT_BUILDS_BYTES = 512 * 2**20

Versions = dict[str, Signature | None]


@dataclass
class _Build:
    sources: Versions
    used: set[str] = field(default_factory=set)
    elsewhere: Versions = field(default_factory=dict)
    """The files outside the copy that it took."""
    folder: Path | None = None
    size: int = 0

    def holds_for(self, sources: Versions) -> bool:
        return (
            sources.keys() == self.sources.keys()
            and all(sources[path] == self.sources[path] for path in self.used)
            and all(signature(path) == version for path, version in self.elsewhere.items())
        )


class Workspace:
    """`patterns` are absolute, or None for all of the benchmark's folder."""

    def __init__(self, watch: Watch, patterns: Sequence[str] | None) -> None:
        self._watch = watch
        self._patterns = [watch.folder] if patterns is None else patterns
        self._is_listed = patterns is not None
        self._builds: dict[Hashable, _Build] = {}
        for pattern in self._patterns:
            watch.notice(Kind.MATCHES, pattern)

    @cached_property
    def scratch(self) -> Path:
        folder = tempfile.mkdtemp(prefix="wavesweep-command-")
        weakref.finalize(self, os.close, leave_janitor('rm -rf -- "$1"', folder)[0])
        return Path(folder).resolve()

    @property
    def root(self) -> Path:
        """It stands for the root of the file system, so that `..` leads where it did."""
        return self.scratch / "copy"

    @property
    def folder(self) -> Path:
        return self._copy_of(self._watch.folder)

    def sources(self) -> Versions:
        with watching(Watch(Path(self._watch.folder))):  # a snapshot fetches what a watch sees
            files = itertools.chain.from_iterable(map(matching_files, self._patterns))
            found, size = {}, 0
            for path in files:
                version = found[path] = signature(path)
                size += version.size if version and not self._is_listed else 0
                if len(found) > MAX_FILES or size > MAX_UNLISTED_BYTES:
                    is_many = len(found) > MAX_FILES
                    limit = f"{MAX_FILES:,} files" if is_many else f"{size // 2**20:,} MiB"
                    raise BenchmarkError(
                        f"each point would get a copy of over {limit} from {self._watch.folder}. "
                        "List what the commands need under `files`."
                    )
        return found

    @contextmanager
    def built(
        self, sources: Versions, key: Hashable, build: Callable[[], Iterable[str]] | None
    ) -> Iterator[None]:
        """A fresh copy after the build. `build` returns the files that it took from elsewhere.

        A build is done again only for another key, or if something that it read has changed.
        """
        shutil.rmtree(self.root, ignore_errors=True)
        earlier = self._builds.get(key)
        if earlier and earlier.folder and earlier.holds_for(sources):
            shutil.copytree(earlier.folder, self.root, symlinks=True)
            self._copy(path for path in sources if sources[path] != earlier.sources[path])
            self._report(sources, earlier.used)
        else:
            self.folder.mkdir(parents=True)
            self._copy(sources)
            if build:
                with self._noting_use(sources) as used:
                    elsewhere = {path: signature(path) for path in build()}
                self._keep(key, _Build(sources, used, elsewhere))
        with self._noting_use(sources):
            yield

    def _copy_of(self, path: str) -> Path:
        return Path(f"{self.root}{path}")

    def _copy(self, paths: Iterable[str]) -> None:
        for path in paths:
            copy = self._copy_of(path)
            if path.endswith(os.sep):
                copy.mkdir(parents=True, exist_ok=True)
                continue
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.unlink(missing_ok=True)
            with suppress(FileNotFoundError):  # such as a database's journal
                shutil.copy2(path, copy)

    @contextmanager
    def _noting_use(self, sources: Versions) -> Iterator[set[str]]:
        """The set gets the sources that were read, changed or removed meanwhile."""
        files = [path for path in sources if not path.endswith(os.sep)]
        marks = {path: _unread(self._copy_of(path)) for path in files}
        used: set[str] = set()
        try:
            yield used
        finally:
            used.update(
                path
                for path, mark in marks.items()
                if not self._shows_reads or mark is None or mark != _mark(self._copy_of(path))
            )
            self._report(sources, used)

    @cached_property
    def _shows_reads(self) -> bool:
        """A file system that is mounted with noatime does not."""
        probe = self.scratch / "probe"
        probe.write_text("read")
        mark = _unread(probe)
        probe.read_text()
        return mark != _mark(probe)

    def _report(self, sources: Versions, used: Iterable[str]) -> None:
        for path in used:
            self._watch.report.read.setdefault(path, sources[path])

    def _keep(self, key: Hashable, build: _Build) -> None:
        build.size = sum(path.lstat().st_size for path in self.root.rglob("*"))
        self._forget(key)
        while self._builds and (
            build.size + sum(each.size for each in self._builds.values()) > KEPT_BUILDS_BYTES
        ):
            self._forget(next(iter(self._builds)))
        build.folder = Path(tempfile.mkdtemp(dir=self.scratch))
        shutil.copytree(self.root, build.folder, symlinks=True, dirs_exist_ok=True)
        self._builds[key] = build

    def _forget(self, key: Hashable) -> None:
        if (build := self._builds.pop(key, None)) and build.folder:
            shutil.rmtree(build.folder)


def _unread(file: Path) -> tuple[int, ...] | None:
    """Even under relatime, the next read moves a time of access that is this old."""
    with suppress(OSError):
        os.utime(file, ns=(0, file.stat().st_mtime_ns))
    return _mark(file)


def _mark(file: Path) -> tuple[int, ...] | None:
    """None if it is gone, or is empty and so need not be read to be used."""
    with suppress(OSError):
        status = file.stat()
        if status.st_size:
            return status.st_atime_ns, status.st_mtime_ns, status.st_ino
    return None
