"""Finding files by the names that other files mention, for readers that cannot be watched."""

import fnmatch
import itertools
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

HEADER_SUFFIXES = (".h", ".hh", ".hpp", ".cuh", ".inc", ".inl")
_SOURCE_SUFFIXES = (
    ".py",
    ".sh",
    ".hip",
    ".cu",
    ".c",
    ".cc",
    ".cpp",
    ".s",
    ".asm",
    *HEADER_SUFFIXES,
)
_QUOTED_NAME = re.compile(r"""["'](\w[\w ./+-]*|\.\.?/[\w ./+-]+)["']""")
_IMPORT = re.compile(r"(?:^|[:;])\s*(?:from\s+(\w+)|import\s+([\w., ]+))", re.MULTILINE)
_INCLUDE = re.compile(
    r"""(?:[#.]\s*include|__has_include|\.incbin|#\s*embed)[\s(]*["<]([^">\n]+)"""
)
_COMPUTED_INCLUDE = re.compile(r"^\s*#\s*include\s+\w", re.MULTILINE)
_SEARCH_OPTIONS = ("-I", "-iquote", "-isystem", "-idirafter")
# By these a folder is known as a sweep's results, or as a Python environment.
_MARKS_OF_NO_SOURCES = {"results.parquet", "pyvenv.cfg", "conda-meta"}
_NO_SOURCE = re.compile(r"\..*|__pycache__|.*\.db-artifacts", re.DOTALL)


def imported_names(source: str) -> set[str]:
    """The top-level modules that a Python text may import."""
    lists = (single or several for single, several in _IMPORT.findall(source))
    return {name for each in lists for name in re.findall(r"(?:^|,)\s*(\w+)", each)}


def named_files(files: Iterable[str], is_file: Callable[[str], bool] = os.path.isfile) -> set[str]:
    """The files, and all that they import or otherwise name by a relative path in quotes."""

    def candidates(file: str) -> list[str]:
        if Path(file).suffix.lower() not in _SOURCE_SUFFIXES:
            return []
        text = _text_of(file)
        names = [*_QUOTED_NAME.findall(text), *(f"{name}.py" for name in imported_names(text))]
        # A log is the benchmark's output, and would make every stored result look outdated.
        return [_beside(file, name) for name in names if not name.endswith(".log")]

    return _closure(files, candidates, lambda path: path if is_file(path) else None)


def included_files(
    command: Sequence[str],
    locate: Callable[[str], str | None],
    listing: Callable[[str], Iterable[str]] = lambda folder: (),
) -> set[str]:
    """All that a compiler's or assembler's command may include, whatever conditions stand round it.

    `locate` gives the place of a file, or None to leave it out. Where a macro makes up the name,
    every header in the `listing` of a folder counts.
    """
    folders, forced = [os.getcwd()], []
    for before, word in itertools.pairwise(command):
        if before in _SEARCH_OPTIONS:
            folders.append(word)
        elif option := next(filter(word.startswith, _SEARCH_OPTIONS), None):
            folders.append(word.removeprefix(option))
        elif before == "-include" or Path(word).suffix.lower() in _SOURCE_SUFFIXES:
            forced.append(word)

    def candidates(file: str) -> list[str]:
        text, places = _text_of(file), [os.path.dirname(file), *filter(None, folders)]
        found = [os.path.join(place, name) for name in _INCLUDE.findall(text) for place in places]
        if _COMPUTED_INCLUDE.search(text):
            names = [*_QUOTED_NAME.findall(f"{text} {' '.join(command)}")]
            for place in places:
                headers = [name for name in listing(place) if name.endswith(HEADER_SUFFIXES)]
                found += [os.path.join(place, name) for name in names + headers]
        return list(map(os.path.abspath, found))

    starts = [os.path.abspath(os.path.join(place, name)) for name in forced for place in folders]
    return _closure(starts, candidates, locate)


def matching_files(pattern: str) -> Iterator[str]:
    """All in and under what an absolute pattern names. Folders come too, with a final slash."""
    for path in _expanded(pattern):
        yield from _files_under(path, ())


def _expanded(pattern: str) -> list[str]:
    """Unlike `glob`, this takes a name that exists as it is, and looks at no other file."""
    if os.path.exists(pattern):
        return [pattern]
    parent, wanted = os.path.split(pattern)
    return [
        os.path.join(folder, name)
        for folder in filter(os.path.isdir, _expanded(parent))
        for name in sorted(fnmatch.filter(os.listdir(folder), wanted))
        if wanted.startswith(".") or not _NO_SOURCE.fullmatch(name)
    ]


def _files_under(path: str, above: tuple[str, ...]) -> Iterator[str]:
    if os.path.isfile(path):
        yield path
    elif os.path.isdir(path) and (place := os.path.realpath(path)) not in above:
        names = os.listdir(path)
        if not (above and _MARKS_OF_NO_SOURCES.intersection(names)):
            yield os.path.join(path, "")
            for name in sorted(itertools.filterfalse(_NO_SOURCE.fullmatch, names)):
                yield from _files_under(os.path.join(path, name), (*above, place))


def _closure(
    files: Iterable[str],
    candidates: Callable[[str], list[str]],
    locate: Callable[[str], str | None],
) -> set[str]:
    found: dict[str, str | None] = {}
    pending = list(files)
    while pending:
        if (path := pending.pop()) not in found:
            place = found[path] = locate(path)
            pending += candidates(place) if place else []
    return set(filter(None, found.values()))


def _beside(file: str, name: str) -> str:
    return os.path.normpath(os.path.join(os.path.dirname(file), name))


def _text_of(file: str) -> str:
    try:
        return Path(file).read_text("utf-8", "replace")
    except OSError:
        return ""  # whoever needs the file will say so
