"""Running a sweep from a script or a notebook.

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
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa

from orchestrator.errors import EXIT_INTERRUPTED, EXIT_OK, BadInput, SweepError
from orchestrator.processes import start_module
from orchestrator.results.table import read_results


@dataclass(frozen=True)
class SweepResult:
    table: pa.Table
    """One row for each point, missing ones too."""
    metadata: dict[str, Any]
    folder: Path
    passed: bool
    """Whether every point has a result and the gate held, as exit status 0 says."""


def run_sweep(
    *words: str | os.PathLike[str], config_dir: str | os.PathLike[str] | None = None
) -> SweepResult:
    """Takes a sweep's name or file, if there is one, then overrides as on the command line.

    Raises BadInput if nothing could be run, and SweepError if the sweep could not go on.
    """
    overrides = [os.fspath(word) for word in words]
    if words and (isinstance(words[0], os.PathLike) or not _is_override(overrides[0])):
        overrides[0] = f"+sweep={overrides[0]}"
    folders = [] if config_dir is None else [os.fspath(config_dir)]
    with tempfile.TemporaryDirectory() as scratch:
        mailbox = Path(scratch, "mailbox.json")
        mailbox.write_text(json.dumps({"overrides": overrides, "config_dirs": folders}))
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
