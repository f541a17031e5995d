"""Running a sweep or a study from a script or a notebook.

The sweep has a process of its own, so the caller's Ray, Hydra, environment and signal handlers
neither matter nor change.
"""

import codecs
import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa

import engine
from engine.gpu import stored_form
from orchestrator.errors import EXIT_INTERRUPTED, EXIT_OK, BadInput, SweepError
from orchestrator.processes import start_module
from orchestrator.results.sensitivity import sensitivity_table
from orchestrator.results.study import Study
from orchestrator.results.table import read_results


@dataclass(frozen=True)
class SweepResult:
    table: pa.Table
    """One row for each point, missing ones too."""
    metadata: dict[str, Any]
    folder: Path
    passed: bool
    """Whether every point has a result and the gate held, as exit status 0 says."""


class StudyResult:
    """The tables of a study, as pyarrow. docs/studies.md lists their columns."""

    def __init__(self, folder: str | os.PathLike[str], baseline: str | None = None) -> None:
        self.folder = Path(folder)
        self._baseline = baseline
        self._study = study = Study(read_results(self.folder), baseline)
        self.table = study.results.table
        self.summary, self.points = study.summary, study.points
        self.sensitivity = sensitivity_table(study)

    def export(self, folder: str | os.PathLike[str], format: str = "pdf") -> list[Path]:
        """Saves the report's figures and tables, and returns the files."""
        from orchestrator.commands.report import export

        return export(self._study.results, Path(folder), format, self._baseline)


def read_study(folder: str | os.PathLike[str], baseline: str | None = None) -> StudyResult:
    """The study in a sweep's folder, if need be against another baseline."""
    return StudyResult(folder, baseline)


def run_study(
    *words: str | os.PathLike[str],
    designs: Mapping[str, Any] | Sequence[str] | None = None,
    benchmarks: Mapping[str, Mapping[str, Any]] | Sequence[str] | None = None,
    config_dir: str | os.PathLike[str] | None = None,
) -> StudyResult:
    """As `run_sweep`. `designs` and `benchmarks`, each with its parameters, replace a file's."""
    sections: dict[str, Any] = {} if designs is None else {"designs": designs}
    if benchmarks is not None:
        named = benchmarks if isinstance(benchmarks, Mapping) else {each: {} for each in benchmarks}
        sections["cases"] = [{"benchmark": name, **params} for name, params in named.items()]
        sections["grid.benchmark"] = None
    return StudyResult(_run(words, config_dir, sections).folder)


def run_sweep(
    *words: str | os.PathLike[str], config_dir: str | os.PathLike[str] | None = None
) -> SweepResult:
    """Takes a sweep's name or file, if there is one, then overrides as on the command line.

    Raises BadInput if nothing could be run, and SweepError if the sweep could not go on.
    """
    return _run(words, config_dir, {})


def _run(
    words: Sequence[str | os.PathLike[str]],
    config_dir: str | os.PathLike[str] | None,
    sections: Mapping[str, Any],
) -> SweepResult:
    overrides = [os.fspath(word) for word in words]
    if words and (isinstance(words[0], os.PathLike) or not _is_override(overrides[0])):
        overrides[0] = f"+sweep={overrides[0]}"
    folders = [] if config_dir is None else [os.fspath(config_dir)]
    with tempfile.TemporaryDirectory() as scratch:
        mailbox = Path(scratch, "mailbox.json")
        request = {"overrides": overrides, "config_dirs": folders, "sections": sections}
        mailbox.write_text(json.dumps(request, default=_plain))
        if status := _run_child(mailbox):
            raise SweepError(f"the sweep's process ended with status {status}")
        answer = json.loads(mailbox.read_text())
    if "error" in answer:
        raise (BadInput if answer["is_bad_input"] else SweepError)(answer["error"])
    if answer["status"] == EXIT_INTERRUPTED:
        raise KeyboardInterrupt
    results = read_results(answer["folder"])
    return SweepResult(
        results.table, results.metadata, Path(answer["folder"]), answer["status"] == EXIT_OK
    )


def _plain(value: Any) -> Any:
    """What JSON lacks: a GPU, numpy's numbers and arrays, a range or a path."""
    if isinstance(value, engine.GpuConfig):
        return stored_form(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    return list(value) if isinstance(value, range) else os.fspath(value)


def _is_override(word: str) -> bool:
    return "=" in word or (word.startswith("~") and "/" not in word)


def _run_child(mailbox: Path) -> int:
    """A notebook shows what goes through sys.stdout, and not what goes to its descriptor."""
    is_relayed = sys.stdout is not sys.__stdout__
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT} if is_relayed else {}
    sys.stdout.flush()
    with start_module("orchestrator.commands.child", str(mailbox), **streams) as child:
        try:
            return _relay(child)
        except KeyboardInterrupt:
            child.send_signal(signal.SIGINT)  # it stores what it has, and stops its Ray
            _relay(child)
            raise


def _relay(child: subprocess.Popen) -> int:
    for line in codecs.iterdecode(child.stdout or (), "utf-8", "replace"):
        print(line, end="", flush=True)
    return child.wait()
