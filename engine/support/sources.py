"""The source files that go into a piece of compiled code."""

import functools
import re
from pathlib import Path

from engine.support.disk_cache import digest_files

_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(r"^from (engine[\w.]*) import (\([^)]*|.*)", re.MULTILINE)
_FRONT_END = Path(__file__).with_name("lean_numba.py")  # nothing imports it up front


@functools.cache
def digest_of_sources(file: Path) -> str:
    return digest_files(sources_of(file))


def sources_of(file: Path) -> set[Path]:
    """A file, and all that it imports from the engine, directly or not."""
    found: set[Path] = set()
    pending = {file, _FRONT_END}
    while pending:
        found |= pending
        pending = {imported for each in pending for imported in _imports_of(each)} - found
    return found


@functools.cache
def _imports_of(file: Path) -> list[Path]:
    """Any imported name may be a module. Parsing the files would add a tenth to start-up."""
    imported: list[Path] = []
    for module, names in _IMPORT.findall(file.read_text(encoding="utf-8")):
        place = _ROOT.joinpath(*module.split("."))
        inner = re.findall(r"\w+", names) if place.is_dir() else []
        for each in (place, *(place / name for name in inner)):
            imported += filter(Path.is_file, (each.with_suffix(".py"), each / "__init__.py"))
    return imported
