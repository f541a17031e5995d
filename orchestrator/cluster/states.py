"""Telling, in a few characters, what one of a benchmark's inputs is now."""

import importlib.util
import os
import re
import stat
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

from engine.support.disk_cache import digest
from experiments.kit.named_files import matching_files
from experiments.kit.watch import Signature, is_users, signature

ABSENT, FOLDER = "absent", "folder"
LARGE_FILE_BYTES = 64 * 2**20
# Enough to notice a change, and too few to give a secret away.
_VARIABLE_DIGITS = 5
_NO_INPUT = re.compile(r"(/|\.log|/nohup\.out|/slurm-[\d_]+\.out)$")


class FileVersion(NamedTuple):
    state: str
    signature: Signature | None = None
    content: bytes | None = None


def file_version(path: str) -> FileVersion:
    """A large file is known by its size and time, and is not read."""
    while (before := signature(path)) and stat.S_ISREG(before.mode):
        if before.size > LARGE_FILE_BYTES:
            return FileVersion(f"{before.size} bytes of {before.modified_ns}", before)
        try:
            content = Path(path).read_bytes()
        except OSError:
            break
        after = signature(path)
        # One that only grew is a log, which may never come to rest.
        if after == before or (after and after.size > before.size > 0):
            return FileVersion(digest(content), before, content)
    return FileVersion(ABSENT)


def size_state(path: str) -> str:
    version = signature(path)
    if version is None:
        return ABSENT
    return FOLDER if stat.S_ISDIR(version.mode) else f"{version.size} bytes"


def listing_state(folder: str, is_ours: Callable[[str], bool]) -> str:
    """`is_ours` picks out the paths that sweeps write."""
    try:
        names = [name for name in os.listdir(folder) if not name.startswith((".", "__pycache__"))]
    except OSError:
        return ABSENT
    return digest(*sorted(name for name in names if not is_ours(os.path.join(folder, name))))


def matches_state(pattern: str, is_ours: Callable[[str], bool]) -> str:
    """A batch system makes a new log for each job that resumes a sweep."""
    files = (path for path in matching_files(pattern) if not _NO_INPUT.search(path))
    return digest(*(os.path.relpath(path, pattern) for path in files if not is_ours(path)))


def variable_state(value: str | None) -> str:
    return ABSENT if value is None else digest(value)[:_VARIABLE_DIGITS]


def may_be_installed(module: str) -> bool:
    return module not in (*sys.stdlib_module_names, "engine", "experiments", "orchestrator")


def package_state(module: str) -> str:
    """From the installer's record of the package's files."""
    with suppress(ImportError, ValueError):
        spec = importlib.util.find_spec(module)
        places = [spec.origin, *(spec.submodule_search_locations or ())] if spec else []
        if any(place and not is_users(place, os.devnull) for place in places):
            named = [*metadata.distributions(name=module)] or map(
                metadata.distribution, metadata.packages_distributions().get(module, ())
            )
            lines = "\n".join(each.read_text("RECORD") or each.version for each in named).split()
            local = ("../", ".pyc", ".dist-info/")  # these differ from one environment to the next
            return digest(*sorted(line for line in lines if not any(map(line.__contains__, local))))
    return ABSENT
