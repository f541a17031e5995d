"""A folder on a node that stands for the driver's file system, and fills as points need files.

A benchmark is run from its place in the mirror, so that paths relative to it lead there for any
reader. Absolute paths are turned there too, where Python or our compiler follows them.
"""

import builtins
import gc
import json
import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from engine.loader import compile_cache
from engine.support import disk_cache
from engine.support.files import replacing, write_atomically
from experiments.kit import hooks
from experiments.kit.named_files import included_files
from experiments.kit.watch import SNAPSHOT_SECTION, Kind, Report, Signature, Watch, signature
from orchestrator.cluster.states import FOLDER, LARGE_FILE_BYTES, file_version

_PATH_IN_WORD = re.compile(r"(-I|-i[a-z]+|-[\w-]+=)?(/.*)", re.DOTALL)


class Mirror:
    """A process has at most one, for good. `ask` puts a question to the driver's snapshot."""

    def __init__(self, name: str, ask: Callable[..., Any]) -> None:
        self.ask = ask
        folder = disk_cache.cache_folder(SNAPSHOT_SECTION, name)
        folder.chmod(0o700)
        self.root = os.path.realpath(folder)
        self._prepared: set[str] = set()
        self._started = 0.0
        compile_cache.scope = name
        working_folder, search_path = ask("surroundings")
        self._working_folder = self.root + working_folder
        os.makedirs(self._working_folder, exist_ok=True)
        sys.path += [self.root + place for place in search_path]
        self._intercept()

    @contextmanager
    def entered(self, benchmark: str, file: str) -> Iterator[str]:
        """Yields the place of the benchmark's file."""
        disk_cache.mark_used(Path(self.root))
        if benchmark not in self._prepared:
            for path in self.ask("named", benchmark):
                self._bring(path)
            self._prepared.add(benchmark)
        self._started = time.time()
        with chdir(self._working_folder):
            yield self.root + file

    def settle(self, report: Report) -> tuple[Report, dict[str, str]]:
        """The report in the driver's terms, and the states of files read past the mirror."""
        for path in sorted(report.written | {name for _, name in report.noticed}):
            self._deliver(path, path in report.written)
        local = {path: file_version(path).state for path in report.read if not self._holds(path)}
        origin = self._origin
        read = {origin(path): version for path, version in report.read.items()}
        noticed = {(kind, origin(name)) for kind, name in report.noticed}
        return Report(read, noticed, set(map(origin, report.written))), local

    def _holds(self, path: str) -> bool:
        return (path + os.sep).startswith(self.root + os.sep)

    def _origin(self, path: str) -> str:
        return (path.removeprefix(self.root) or os.sep) if self._holds(path) else path

    def _bring(self, path: str) -> str | None:
        """The place of the driver's file or folder, if it has one."""
        path = self._origin(path)
        place = Path(self.root + path)
        if not os.path.lexists(place):
            if (entry := self.ask("entry", path)) is None:
                return None
            (place if entry == FOLDER else place.parent).mkdir(parents=True, exist_ok=True)
            if entry != FOLDER:
                self._copy(path, entry, place)
        return str(place)

    def _copy(self, path: str, version: Signature, place: Path) -> None:
        own = signature(path)
        is_shared = own and (own.size, own.modified_ns) == (version.size, version.modified_ns)
        with replacing(place) as copy:
            if is_shared and version.size > LARGE_FILE_BYTES:
                copy.symlink_to(path)
                return
            with copy.open("wb") as file:
                while file.tell() < version.size and (
                    chunk := self.ask("chunk", path, file.tell())
                ):
                    file.write(chunk)
            copy.chmod(version.mode & 0o700 | 0o600)
            os.utime(copy, ns=(version.modified_ns, version.modified_ns))

    def _deliver(self, place: str, is_written: bool) -> None:
        """What a point wrote in the mirror goes where it was meant to, if the node has that."""
        version = signature(place) if self._holds(place) and not os.path.islink(place) else None
        target = Path(self._origin(place))
        if version and version.is_modified_since(self._started):
            with suppress(OSError):
                if os.path.isfile(place):
                    with replacing(target) as copy:
                        shutil.copy(place, copy)
                elif is_written:
                    target.mkdir()

    def _for_reading(self, watch: Watch, name: str) -> str | None:
        if self._holds(name):
            return self._bring(name)
        return None if os.path.isdir(name) or watch.may_be_a_commands(name) else self._bring(name)

    def _for_looking(self, watch: Watch, name: str) -> str | None:
        return self._bring(name) if self._holds(name) or not os.path.lexists(name) else None

    def _for_writing(self, watch: Watch, name: str) -> None:
        if self._holds(name):
            self._bring(os.path.dirname(name))

    def _for_updating(self, watch: Watch, name: str) -> None:
        """Points on several nodes may add to one file."""
        self._for_writing(watch, name)
        if self._holds(name) and not os.path.islink(name):
            if not os.path.isdir(os.path.dirname(self._origin(name))):
                self._bring(name)
                return
            with replacing(Path(name)) as link:
                link.symlink_to(self._origin(name))

    def _for_making(self, watch: Watch, name: str) -> None:
        if self._holds(name) and not self._bring(name):
            self._bring(os.path.dirname(name))

    def _for_scanning(self, watch: Watch, name: str) -> str | None:
        names = self.ask("names", self._origin(name))
        paths = [os.path.join(name, each) for each in names]
        if not self._holds(name) and os.path.isdir(name) and all(map(os.path.lexists, paths)):
            return None
        for path in filter(watch.is_input, paths):
            self._bring(path)
        return self._bring(name)

    def _turned(self, path: Any, placer: Callable[[Watch, str], str | None]) -> Any:
        """The path that a benchmark's call gets in place of its own."""
        if watch := hooks.current_watch():
            with hooks.unwatched():
                name = hooks.absolute(path)
                place = name and watch.is_input(name) and placer(watch, name)
                if place and (place != name or ".." in os.fsdecode(path)):
                    return os.fsencode(place) if isinstance(path, bytes) else place
        return path

    def _open(self, original: Any, file: Any, mode: str = "r", *rest: Any, **options: Any) -> Any:
        placer: Any = self._for_reading
        if "r" not in mode or "+" in mode:
            placer = self._for_updating if "a" in mode or "r" in mode else self._for_writing
        return original(self._turned(file, placer), mode, *rest, **options)

    def _open_descriptor(
        self, original: Any, path: Any, flags: int, *rest: Any, **options: Any
    ) -> Any:
        placer: Any = self._for_writing if flags & hooks.WRITING else self._for_reading
        return self._call(
            self._for_updating if flags & os.O_APPEND else placer,
            original,
            path,
            flags,
            *rest,
            **options,
        )

    def _call(self, placer: Any, original: Any, path: Any = ".", *rest: Any, **options: Any) -> Any:
        turned = path if options.get("dir_fd") is not None else self._turned(path, placer)
        return original(turned, *rest, **options)

    def _list(self, original: Any, path: Any = ".") -> Any:
        theirs: list[Any] = []

        def placer(watch: Watch, name: str) -> str | None:
            theirs.extend(self.ask("names", self._origin(name)))
            return self._for_looking(watch, name)

        own = original(self._turned(path, placer))
        return (
            list({*own, *map(os.fsencode if isinstance(path, bytes) else str, theirs)})
            if theirs
            else own
        )

    def _variable(self, original: Any, variables: Any, name: Any) -> Any:
        """One that the benchmark asks for, and this node lacks, is the driver's."""
        try:
            return original(variables, name)
        except KeyError:
            watch = hooks.current_watch()
            if not (watch and (Kind.VARIABLE, name) in watch.report.noticed):
                raise
        with hooks.unwatched():
            value = self.ask("variable", name)
        return original(variables, name) if value is None else value

    def _start(self, original: Any, process: Any, args: Any, *rest: Any, **options: Any) -> None:
        if watch := hooks.current_watch():
            with hooks.unwatched():
                words, is_compiler = hooks.words_of(args), hooks.is_compiling()
                if isinstance(args, list | tuple):
                    placer = self._for_reading_or_search if is_compiler else self._for_looking
                    args = words = [self._turned_word(watch, word, placer) for word in words]
                if is_compiler:
                    args = [*words, *self._bring_includes(watch, words)]
                else:
                    folder = hooks.absolute(options.get("cwd") or ".") or ""
                    self._for_looking(watch, folder)
                    hooks.files_in(words, folder, partial(self._is_file, watch))
        original(process, args, *rest, **options)

    def _for_reading_or_search(self, watch: Watch, name: str) -> str | None:
        """The compiler itself is the node's."""
        return None if os.access(name, os.X_OK) and os.path.isfile(name) else self._bring(name)

    def _turned_word(self, watch: Watch, word: str, placer: Callable[..., str | None]) -> str:
        match = _PATH_IN_WORD.fullmatch(word)
        name = match and os.path.normpath(match[2])
        place = name and watch.is_input(name) and placer(watch, name)
        return f"{match[1] or ''}{place}" if match and place else word

    def _is_file(self, watch: Watch, path: str) -> bool:
        return (
            self._holds(path) and watch.is_input(path) and os.path.isfile(self._bring(path) or "")
        )

    def _bring_includes(self, watch: Watch, words: list[str]) -> list[str]:
        """Returns the options that lead the compiler from absolute includes to their copies."""
        copies = {}

        def locate(path: str) -> str | None:
            place = self._for_reading(watch, path) if watch.is_input(path) else None
            if place and place != path and os.path.isfile(place):
                copies[path] = place
            place = place or (path if watch.is_product(path) else "")
            return place if os.path.isfile(place) else None

        def listing(folder: str) -> list[str]:
            folder = os.path.abspath(folder)
            return self.ask("names", self._origin(folder)) if watch.is_input(folder) else []

        included_files(words, locate, listing)
        if not copies:
            return []
        roots = [
            {"type": "file", "name": path, "external-contents": copies[path]} for path in copies
        ]
        overlay = json.dumps({"version": 0, "roots": roots}, ensure_ascii=False)
        file = Path(self.root, f".{disk_cache.digest(overlay)}.json")
        write_atomically(file, os.fsencode(overlay), durable=False)
        return ["-ivfsoverlay", str(file)]

    def _intercept(self) -> None:
        hooks.go_betweens.add(__name__)
        placers: list[Any] = [
            (each, self._for_looking) for each in (os.stat, os.lstat, os.access, os.chdir)
        ]
        placers += [(os.scandir, self._for_scanning), (os.mkdir, self._for_making)]
        _replace_everywhere(
            *((original, partial(self._call, placer)) for original, placer in placers),
            (builtins.open, self._open),
            (os.open, self._open_descriptor),
            (os.listdir, self._list),
        )
        _wrap_method(subprocess.Popen, "__init__", self._start)
        _wrap_method(type(os.environ), "__getitem__", self._variable)


def _replace_everywhere(*pairs: tuple[Any, Callable[..., Any]]) -> None:
    """Each wrapper gets its original first. Libraries keep references of their own, as numpy's
    text readers do to `open`, and the import system does to `stat`."""
    originals = [original for original, _ in pairs]
    wrappers = {id(original): partial(wrapper, original) for original, wrapper in pairs}
    gc.unfreeze()
    for holder in gc.get_referrers(*originals):
        if type(holder) is dict and "__module__" not in holder:  # a class's is not ours to change
            holder.update(
                {key: wrappers[id(each)] for key, each in holder.items() if id(each) in wrappers}
            )
    gc.freeze()


def _wrap_method(owner: type, name: str, wrapper: Callable[..., Any]) -> None:
    original = getattr(owner, name)
    setattr(owner, name, lambda *arguments, **options: wrapper(original, *arguments, **options))
