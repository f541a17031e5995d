"""Running a user's benchmark file, watched, and with imports of its own."""

import dataclasses
import importlib
import itertools
import os
import runpy
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path
from types import ModuleType
from typing import Any

from experiments.kit.definition import Benchmark
from experiments.kit.errors import BenchmarkError
from experiments.kit.hooks import unwatched, watching
from experiments.kit.watch import Kind, Watch, is_users

_CALLABLES = ("run", "check", "work", "footprint", "steering_bytes", "options")
_lock = threading.Lock()
# A package with compiled parts cannot be imported twice, so all benchmarks share it.
_shared_files: set[str] = set()


class UserFile:
    """Its imports are in place only while it runs, as another may have a `helper` of its own."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.watch = Watch(path.parent)
        self._modules: dict[str, ModuleType] = {}
        # Ray and `python -m` add the working folder, whose modules must not hide the neighbours.
        last = [entry for entry in sys.path if entry in ("", os.getcwd())]
        self._search_path = [entry for entry in sys.path if entry not in last]
        self._search_path += [str(path.parent), *last]
        self._users = 0
        self._working_folder: str | None = None
        """The one that the file changed to, if it did."""

    def run(self) -> dict[str, Any]:
        """The names that the file defines."""
        importlib.invalidate_caches()
        try:
            with self._entered():
                names = runpy.run_path(str(self.path))
                if os.getcwd() != self._outer_folder:
                    self._working_folder = os.getcwd()
                return names
        except (Exception, SystemExit) as error:
            frames = traceback.extract_tb(error.__traceback__)
            lines = [frame.lineno for frame in frames if frame.filename == str(self.path)]
            place = f"{self.path}:{lines[-1]}" if lines else str(self.path)
            raise BenchmarkError(f"{place}: {type(error).__name__}: {error}") from error

    def enclose(self, benchmark: Benchmark) -> Benchmark:
        """The same benchmark, whose functions run as the file did."""
        functions: dict[str, Any] = {
            name: self._enclosed(function)
            for name in _CALLABLES
            if (function := getattr(benchmark, name)) is not getattr(Benchmark, name, None)
        }
        parameters = {
            name: dataclasses.replace(each, derive=each.derive and self._enclosed(each.derive))
            for name, each in benchmark.parameters.items()
        }
        return dataclasses.replace(benchmark, parameters=parameters, watch=self.watch, **functions)

    def _enclosed(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            try:
                with self._entered():
                    return function(*arguments)
            except SystemExit as error:
                raise BenchmarkError(f"{self.path.name} exited: {error.code}") from error

        return call

    @contextmanager
    def _entered(self) -> Iterator[None]:
        with _lock:
            self._users += 1
            if self._users == 1:
                self._swap_in()
        try:
            with watching(self.watch):
                yield
        finally:
            with _lock:
                self._users -= 1
                if not self._users:
                    self._swap_out()

    def _swap_in(self) -> None:
        self._outer_path, sys.path = sys.path, self._search_path
        self._hidden = {name: sys.modules[name] for name in self._modules if name in sys.modules}
        sys.modules.update(self._modules)
        self._module_count = len(sys.modules)
        self._outer_folder = os.getcwd()
        if self._working_folder:
            os.chdir(self._working_folder)

    def _swap_out(self) -> None:
        if (added := len(sys.modules) - self._module_count) > 0:
            with unwatched():
                self._claim(dict(itertools.islice(reversed(sys.modules.copy().items()), added)))
        for name in self._modules:
            sys.modules.pop(name, None)
        sys.modules.update(self._hidden)
        self._search_path, sys.path = sys.path, self._outer_path
        os.chdir(self._outer_folder)
        for file in _shared_files:
            self.watch.notice(Kind.FILE, file)

    def _claim(self, imported: dict[str, ModuleType]) -> None:
        places = {name: _place_of(module) for name, module in imported.items()}
        own = {name: at for name, at in places.items() if at and is_users(at, self.watch.folder)}
        compiled = {
            name.partition(".")[0]
            for name, at in own.items()
            if at.endswith(tuple(EXTENSION_SUFFIXES))
        }
        for name, place in own.items():
            if name.partition(".")[0] in compiled:
                _shared_files.add(place)
            else:
                self._modules[name] = imported[name]


def _place_of(module: object) -> str | None:
    """Its file, or the folder of a package that has none."""
    names = getattr(module, "__dict__", {})
    place = names.get("__file__") or (
        names.get("__spec__") and next(iter(names.get("__path__", ())), None)
    )
    return os.path.abspath(place) if isinstance(place, str) and names.get("__spec__") else None
