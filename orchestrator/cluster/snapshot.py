"""The one version of each input that a sweep uses, and which benchmarks depend on it.

The driver keeps a file from the moment that it first hears of it. Points run among the user's
own files and report what they read. If that was another version, or on a cluster, they run in a
`mirror`, which gets its files from here.
"""

import os
import sys
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import experiments
from engine.support.disk_cache import digest
from experiments.kit.named_files import imported_names, named_files
from experiments.kit.watch import Input, Kind, Report, is_users, signature
from orchestrator.cluster import states
from orchestrator.cluster.states import ABSENT, FOLDER, FileVersion

KEPT_BYTES = 256 * 2**20
CHUNK_BYTES = 8 * 2**20
MAX_STORED_OUTPUTS = 1000
ON_A_NODE, WRITTEN = "on a node only", "written by points"
_PATH_KINDS = (Kind.FILE, Kind.SIZE, Kind.LISTING, Kind.MATCHES)


@dataclass
class _Dependent:
    folder: str
    states: dict[Input, str] = field(default_factory=dict)
    read: set[str] = field(default_factory=set)
    """The files that points are known to have read, as opposed to named or handed over."""
    named: set[str] = field(default_factory=set)
    news: dict[str, str] = field(default_factory=dict)
    digest: str | None = None

    def label(self, each: Input) -> str:
        """As it is stored. A path of the user's is relative, so that a project can be moved."""
        kind, name = each
        moves = kind in _PATH_KINDS and is_users(name, self.folder)
        return f"{kind}:{os.path.relpath(name, self.folder) if moves else name}"


class Snapshot:
    def __init__(
        self, benchmarks: Iterable[experiments.Benchmark] = (), outputs: Iterable[Path] = ()
    ) -> None:
        """Takes users' benchmarks, and the files and folders that the sweep itself writes."""
        self._outputs = [os.path.abspath(path) for path in outputs]
        self._working_folder = os.getcwd()
        self._variables = dict(os.environ)
        self._files: dict[str, FileVersion] = {}
        self._kept_bytes = 0
        self._kept_names: dict[str, set[str]] = defaultdict(set)
        self._written: set[str] = set()
        self._dependents: dict[str, _Dependent] = {}
        for benchmark in benchmarks:
            assert benchmark.watch
            self._dependents[benchmark.name] = _Dependent(benchmark.watch.folder)
            self._begin(benchmark.name, benchmark.watch.peek(), str(benchmark.kernels))

    def admit(self, benchmark: str, report: Report) -> str | None:
        """Takes note of a point that ran in place. Returns a file that it saw changed."""
        self._drop(self._dependents[benchmark], report.written)
        read = {path: seen for path, seen in report.read.items() if path not in self._written}
        dependent = self._dependents[benchmark]
        for path, seen in read.items():
            if seen != self._kept(path).signature and not (
                seen == signature(path) and self._is_as_kept(path)
            ):
                return path
        for kind, path in report.noticed:
            if kind is Kind.SIZE and path in dependent.read and not self._is_as_kept(path):
                return path
        self._note(dependent, read, report.noticed)
        return None

    def admit_mirrored(
        self, benchmark: str, report: Report, local: Mapping[str, str]
    ) -> str | None:
        """The same for a point in a mirror. `local` has the states of files read past it."""
        self._drop(self._dependents[benchmark], report.written)
        dependent = self._dependents[benchmark]
        for path in local.keys() - self._written:
            if self._kept(path).state == ABSENT:
                self._set(dependent, (Kind.FILE, path), ON_A_NODE)
            elif self._kept(path).state != local[path]:
                return path
        self._note(dependent, report.read, report.noticed)
        return None

    def changed_file(self, benchmark: str) -> str | None:
        """A point that failed may not have got to tell that it met an edit."""
        read = self._dependents[benchmark].read
        return next((path for path in read if not self._is_as_kept(path)), None)

    def unguarded_changes(self) -> list[str]:
        """Paths that changed during the sweep, and of which points may have seen both versions."""
        return sorted(
            {
                name
                for dependent in self._dependents.values()
                for (kind, name), state in dependent.states.items()
                if kind in _PATH_KINDS
                and name not in dependent.read
                and state not in (ON_A_NODE, WRITTEN)
                and not (
                    self._is_as_kept(name)
                    if kind is Kind.FILE
                    else state == self._state(dependent, (kind, name))
                )
            }
        )

    def digest(self, benchmark: str) -> str | None:
        if (dependent := self._dependents.get(benchmark)) and not dependent.digest:
            # Which paths get looked at depends on what is cached, and on where the project lies.
            lines = (
                f"{dependent.label(each)} {state}"
                for each, state in dependent.states.items()
                if each[0] is not Kind.SIZE and state != WRITTEN
            )
            dependent.digest = digest(*sorted(lines))
        return dependent.digest if dependent else None

    def stored(self) -> dict[str, Any]:
        """For the table's metadata."""
        return {
            name: {
                "folder": dependent.folder,
                "states": dict(
                    sorted(
                        (dependent.label(each), state) for each, state in dependent.states.items()
                    )
                ),
            }
            for name, dependent in self._dependents.items()
        }

    def take_news(self) -> dict[str, dict[str, str]]:
        """The states that `stored` has gained since the last call."""
        news = {name: each.news for name, each in self._dependents.items() if each.news}
        for name in news:
            self._dependents[name].news = {}
        return news

    def resume(self, stored: Mapping[str, Any]) -> dict[str, str]:
        """Takes over an earlier run's inputs. Returns one that has changed, by benchmark."""
        changes = {}
        for benchmark in self._dependents.keys() & stored.keys():
            dependent, earlier = self._dependents[benchmark], stored[benchmark]
            inputs = {}
            for label, state in earlier["states"].items():
                each, before = (
                    _input(label, folder) for folder in (dependent.folder, earlier["folder"])
                )
                # In a project that has moved, an absolute path still leads to the old place.
                old_state = state if each == before else self._state(dependent, before)
                if state != WRITTEN and (
                    self._state(dependent, each) != state or old_state not in (state, ABSENT)
                ):
                    changes[benchmark] = each[1] or "the working folder"
                    break
                inputs[each] = state
            else:
                for each, state in inputs.items():
                    self._set(dependent, each, state)
                self._drop(
                    dependent, (name for (_, name), state in inputs.items() if state == WRITTEN)
                )
        return changes

    def answer(self, question: str, *details: Any) -> Any:
        """Serves a mirror. An error is returned, for the point to raise."""
        answers: dict[str, Any] = {
            "entry": self._entry,
            "chunk": self._chunk,
            "names": self._names,
            "variable": self._variables.get,
            "surroundings": self._surroundings,
            "named": self._named,
        }
        try:
            return answers[question](*details)
        except OSError as error:
            return error

    def _begin(self, benchmark: str, loading: Report, kernels: str) -> None:
        """Keeps what loading read, and what that names, so that points get them as they were."""
        dependent = self._dependents[benchmark]
        self._drop(dependent, loading.written)
        named = named_files(
            [*loading.read, kernels],
            lambda path: is_users(path, dependent.folder) and os.path.isfile(path),
        )
        dependent.named = named
        self._note(dependent, loading.read, loading.noticed | {(Kind.FILE, path) for path in named})

    def _note(self, dependent: _Dependent, read: Iterable[str], noticed: Iterable[Input]) -> None:
        inputs = set(noticed)
        for path in set(read) - dependent.read - self._written:
            dependent.read.add(path)
            inputs.add((Kind.FILE, path))
            if path.endswith(".py"):
                source = (self._kept(path).content or b"").decode(errors="replace")
                for module in filter(states.may_be_installed, imported_names(source)):
                    beside = os.path.join(dependent.folder, f"{module}.py")
                    inputs |= {(Kind.PACKAGE, module), (Kind.SIZE, beside)}
        for each in inputs:
            if each not in dependent.states and each[1] not in self._written:
                self._set(dependent, each, self._state(dependent, each))

    def _set(self, dependent: _Dependent, each: Input, state: str) -> None:
        dependent.states[each] = dependent.news[dependent.label(each)] = state
        dependent.digest = None

    def _drop(self, writer: _Dependent, written: Iterable[str]) -> None:
        """What points write is no input, though they may read it too."""
        for path in set(written) - self._written:
            self._written.add(path)
            self._files.pop(path, None)
            if len(self._written) <= MAX_STORED_OUTPUTS:  # so that a resume knows them at once
                self._set(writer, (Kind.FILE, path), WRITTEN)
            for dependent in self._dependents.values():
                dependent.read.discard(path)
                for kind in _PATH_KINDS:
                    if (kind, path) in dependent.states:
                        self._set(dependent, (kind, path), WRITTEN)

    def _state(self, dependent: _Dependent, each: Input) -> str:
        kind, name = each
        match kind:
            case Kind.FILE:
                return self._kept(name).state
            case Kind.SIZE:
                return FOLDER if self._is_output(name) else states.size_state(name)
            case Kind.LISTING:
                return states.listing_state(name, self._is_output)
            case Kind.MATCHES:
                return states.matches_state(name, self._is_output)
            case Kind.VARIABLE:
                return states.variable_state(self._variables.get(name))
            case Kind.PACKAGE:
                return states.package_state(name)
            case Kind.WORKING_FOLDER:
                return os.path.relpath(self._working_folder, dependent.folder)

    def _is_output(self, path: str) -> bool:
        """Also a folder above one, and the files that a database keeps beside it."""
        return any(
            Path(output).is_relative_to(path)
            or (output.endswith(".db") and path.startswith(output))
            for output in self._outputs
        )

    def _kept(self, path: str) -> FileVersion:
        if path not in self._files:
            version = states.file_version(path)
            if version.state == ABSENT or path in self._written:
                return version
            size = len(version.content or b"")
            if self._kept_bytes + size > KEPT_BYTES:
                version, size = version._replace(content=None), 0
            self._files[path] = version
            self._kept_bytes += size
            for place in (Path(path), *Path(path).parents[:-1]):
                self._kept_names[str(place.parent)].add(place.name)
        return self._files[path]

    def _is_as_kept(self, path: str) -> bool:
        kept = self._kept(path)
        if kept.signature != signature(path):
            now = states.file_version(path)
            if now.state != kept.state:
                return False
            if path in self._files:  # it was only touched
                self._files[path] = kept._replace(signature=now.signature)
        return True

    def _entry(self, path: str) -> Any:
        """A file's signature, FOLDER or None."""
        return (
            FOLDER
            if path in self._kept_names or os.path.isdir(path)
            else self._kept(path).signature
        )

    def _chunk(self, path: str, offset: int) -> bytes:
        if (content := self._kept(path).content) is not None:
            return content[offset : offset + CHUNK_BYTES]
        with open(path, "rb") as file:
            file.seek(offset)
            chunk = file.read(CHUNK_BYTES)
        if not self._is_as_kept(path):
            raise OSError(f"{path} changed during the sweep, and was too large to keep")
        return chunk

    def _names(self, folder: str) -> list[str]:
        """With those of kept files that are gone."""
        present = os.listdir(folder) if os.path.isdir(folder) else ()
        return sorted({*present, *self._kept_names.get(folder, ())})

    def _surroundings(self) -> tuple[str, list[str]]:
        """The working folder, and the places of the user's that Python searches."""
        places = map(os.path.abspath, sys.path)
        return self._working_folder, [
            each for each in places if os.path.isdir(each) and is_users(each, os.devnull)
        ]

    def _named(self, benchmark: str) -> list[str]:
        """The files that may be read where no mirror sees it."""
        dependent = self._dependents[benchmark]
        files = {name for kind, name in dependent.states if kind is Kind.FILE} - self._written
        return sorted(dependent.named | (files - dependent.read))


def _input(label: str, folder: str) -> Input:
    kind, _, name = label.partition(":")
    return Kind(kind), os.path.normpath(os.path.join(folder, name)) if kind in _PATH_KINDS else name
