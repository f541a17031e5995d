"""Running a user's benchmark file, and finding the files that go with it."""

import os
import re
import runpy
import sys
import traceback
from pathlib import Path
from typing import Any

from experiments.errors import BenchmarkError

SOURCE_SUFFIXES = (".py", ".hip", ".cpp", ".cu", ".s", ".h", ".hpp", ".inc")
_QUOTED_NAME = re.compile(r"""["'](\w[\w ./+-]*|\.\.?/[\w ./+-]+)["']""")
_IMPORTED_NAME = re.compile(r"^\s*(?:from|import)\s+(\w+)", re.MULTILINE)


def named_files(*files: Path) -> set[Path]:
    """The files, and all that they import, include or otherwise name by a relative path."""
    found: set[Path] = set()
    pending = list(files)
    while pending:
        file = pending.pop()
        # A log is the benchmark's output, and would make every stored result look outdated.
        if file in found or file.suffix == ".log" or not os.path.isfile(file):
            continue
        found.add(file)
        if file.suffix in SOURCE_SUFFIXES:
            text = file.read_text(errors="replace")
            modules = [f"{module}.py" for module in _IMPORTED_NAME.findall(text)]
            for name in [*_QUOTED_NAME.findall(text), *modules]:
                pending.append(Path(os.path.normpath(file.parent / name)))
    return found


def run_file(path: Path) -> dict[str, Any]:
    """The names that the file defines. While it runs, it can import the modules beside it."""
    imported_before = set(sys.modules)
    sys.path.append(str(path.parent))
    try:
        return runpy.run_path(str(path))
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(path)]
        place = f"{path}:{lines[-1]}" if lines else str(path)
        raise BenchmarkError(f"{place}: {type(error).__name__}: {error}") from error
    finally:
        sys.path.remove(str(path.parent))
        # Another benchmark may have modules of the same names.
        for name in set(sys.modules) - imported_before:
            if getattr(sys.modules[name], "__file__", None) == str(path.parent / f"{name}.py"):
                del sys.modules[name]
