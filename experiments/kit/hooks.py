"""Seeing what a user's benchmark opens, looks at, lists and starts, without changing any of it.

Python's audit events tell most. The few functions that raise none are wrapped for the while.
"""

import errno
import functools
import importlib.util
import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path, PurePath
from types import FrameType
from typing import Any

from experiments.kit.named_files import included_files, named_files
from experiments.kit.watch import Kind, Watch, callers, is_users

WRITING = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_APPEND
# What these ask of the file system is no sign that a benchmark depends on it.
_BYSTANDERS = ("importlib", "_frozen_importlib", "zipimport", "linecache", "pkgutil", "tempfile")
_PATH_HANDLERS = ("pathlib", "os", "posixpath", "genericpath", "shutil")
go_betweens = {__name__}
"""Modules that only pass a benchmark's calls on."""

_watches: list[Watch] = []
_originals: list[tuple[Any, str, Any]] = []
_lock = threading.Lock()


class _Thread(threading.local):
    is_unwatched = False


_thread = _Thread()


@contextmanager
def watching(watch: Watch) -> Iterator[None]:
    _add_audit_hook()
    with _lock:
        if not _watches:
            for owner, name, wrapper in _WRAPPED:
                _originals.append((owner, name, getattr(owner, name)))
                setattr(owner, name, wrapper(getattr(owner, name)))
        _watches.append(watch)
    try:
        yield
    finally:
        with _lock:
            _watches.remove(watch)
            while _originals and not _watches:
                setattr(*_originals.pop())


def current_watch() -> Watch | None:
    """The outermost, as a benchmark depends on all that another one reads for it."""
    return _watches[0] if _watches and not _thread.is_unwatched else None


@contextmanager
def unwatched() -> Iterator[None]:
    earlier, _thread.is_unwatched = _thread.is_unwatched, True
    try:
        yield
    finally:
        _thread.is_unwatched = earlier


def depends_on(*paths: str | os.PathLike[str]) -> None:
    """Declares files, or whole folders, that another program or compiled code reads.

    Call it before they are read. For what a program reports afterwards, call it again.
    """
    for path in map(Path, paths):
        if path.is_dir():
            depends_on(*(each for each in path.iterdir() if not each.name.startswith(".")))
            continue
        with path.open("rb") as file:
            place = file.name
        if watch := current_watch():
            with unwatched():
                if name := _input(watch, place):
                    watch.read(name, is_declared=True)


def absolute(path: Any) -> str | None:
    """None for a descriptor."""
    if isinstance(path, str | bytes | os.PathLike):
        with suppress(OSError):  # the working folder is gone
            return os.path.abspath(os.fsdecode(path))
    return None


def is_compiling() -> bool:
    return any(module.startswith("engine.loader") for module in callers())


def words_of(command: Any) -> list[str]:
    return list(map(os.fsdecode, command if isinstance(command, list | tuple) else [command]))


def files_in(words: Sequence[str], folder: str, is_file: Callable[[str], bool]) -> set[str]:
    """The files that a command names, and those that they name. A word may be a shell's line."""
    pieces = {*words, *(piece.strip("'\";") for word in words for piece in word.split())}
    names = (piece.rpartition("=")[2] for piece in pieces if "\0" not in piece)
    return named_files((os.path.normpath(os.path.join(folder, name)) for name in names), is_file)


def _input(watch: Watch, path: Any) -> str | None:
    name = absolute(path)
    if name is None or not watch.is_input(name):
        return None
    if not os.path.isabs(path):
        watch.notice(Kind.WORKING_FOLDER, "")
    return name


def _is_bystander() -> bool:
    return next(filter(_is_a_reader, callers()), "").startswith(_BYSTANDERS)


def _is_a_reader(module: str) -> bool:
    return module.partition(".")[0] not in _PATH_HANDLERS and module not in go_betweens


def _opened(watch: Watch, path: Any, mode: str | None, flags: int) -> None:
    if flags & WRITING:
        _wrote(watch, path)
    elif isinstance(path, str) and path.endswith(".pyc"):
        # Python then reads the source. Its bytecode can miss an edit within the same second.
        with suppress(ValueError):
            if watch.is_input(os.path.abspath(importlib.util.source_from_cache(path))):
                raise OSError(errno.ENOENT, "bytecode is not used", path)
    # os.open does not tell whether a name is relative to another folder, as when one is removed.
    elif (mode or not isinstance(path, str) or os.path.exists(path)) and (
        name := _input(watch, path)
    ):
        watch.read(name)


def _wrote(watch: Watch, path: Any) -> None:
    if (name := absolute(path)) and not os.path.isdir(name) and watch.is_input(name):
        watch.wrote(name)


def _listed(watch: Watch, path: Any) -> None:
    if not _is_bystander() and (name := _input(watch, "." if path is None else path)):
        watch.notice(Kind.LISTING, name)


def _looked_at(watch: Watch, path: Any) -> None:
    name = absolute(path)
    is_above = name and (watch.folder + os.sep).startswith(os.path.join(name, ""))
    if name and not is_above and watch.is_input(name) and not _is_bystander():
        watch.notice(Kind.SIZE, name)
        _input(watch, path)


def _handed_over(watch: Watch, path: Any, *_: Any) -> None:
    """To compiled code, which may read the file or write it."""
    if (name := absolute(path)) and os.path.isfile(name) and _input(watch, path):
        watch.notice(Kind.FILE, name)


def _started(watch: Watch, command: Any, folder: Any = None) -> None:
    words = words_of(command)
    if not is_compiling():
        watch.started_command()
        for file in files_in(
            words,
            absolute(folder or ".") or "",
            lambda path: watch.is_input(path) and os.path.isfile(path),
        ):
            watch.notice(Kind.FILE, file)
    elif sources := [word for word in words if word.lower().endswith(".s")]:
        # The compile cache reads what the compiler included, but assembly bypasses it.
        def locate(path: str) -> str | None:
            return (
                path if (path in sources or watch.is_input(path)) and os.path.isfile(path) else None
            )

        for file in filter(watch.is_input, included_files(words, locate)):
            watch.read(file)


_EVENTS: dict[str, Callable[..., None]] = {
    "open": _opened,
    "os.mkdir": lambda watch, path, *_: _wrote(watch, path),
    "os.rename": lambda watch, source, target, *_: _wrote(watch, target),
    "os.listdir": _listed,
    "os.scandir": _listed,
    "ctypes.dlopen": _handed_over,
    "sqlite3.connect": _handed_over,
    "os.system": _started,
    "subprocess.Popen": lambda watch, program, command, folder, _: _started(watch, command, folder),
}


def _tell(handler: Callable[..., None], *arguments: Any) -> None:
    if watch := current_watch():
        with unwatched():
            handler(watch, *arguments)


@functools.cache
def _add_audit_hook() -> None:
    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if _watches and event in _EVENTS:
            _tell(_EVENTS[event], *arguments)

    sys.addaudithook(hook)


def _looking(original: Callable[..., Any]) -> Callable[..., Any]:
    def look(path: Any, *arguments: Any, **options: Any) -> Any:
        if options.get("dir_fd") is None:
            _tell(_looked_at, path)
        return original(path, *arguments, **options)

    return look


def _handing_over(original: Callable[[PurePath], str]) -> Callable[[PurePath], str]:
    def as_text(path: PurePath) -> str:
        text = original(path)
        if current_watch() and _is_a_reader(sys._getframe(1).f_globals.get("__name__", "")):
            os.path.isfile(text)  # a snapshot fetches what is looked at
            _tell(_handed_over, text)
        return text

    return as_text


def _asking(original: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def value_of(variables: Any, name: Any) -> Any:
        _tell(_asked_for, name, sys._getframe(1))
        return original(variables, name)

    return value_of


def _asked_for(watch: Watch, name: Any, frame: FrameType) -> None:
    """A variable counts if the user's code spells it out, and so a copy of them all does not."""
    while frame.f_back and frame.f_globals.get("__name__") in ("os", "collections.abc"):
        frame = frame.f_back
    file = frame.f_code.co_filename
    if isinstance(name, str) and os.path.isabs(file) and is_users(file, watch.folder):
        texts = (each for each in frame.f_globals.values() if isinstance(each, str))
        if name in frame.f_code.co_consts or name in texts:
            watch.notice(Kind.VARIABLE, name)


_WRAPPED: list[tuple[Any, str, Callable[[Any], Any]]] = [
    (os, "stat", _looking),
    (os, "lstat", _looking),
    (os, "access", _looking),
    (PurePath, "__fspath__", _handing_over),
    (type(os.environ), "__getitem__", _asking),
]
