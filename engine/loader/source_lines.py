"""The line of source that each instruction came from, by the code object's line tables."""

import bisect
import contextlib
import io
import os
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from elftools.dwarf.ranges import BaseAddressEntry
from elftools.elf.elffile import ELFFile

# The headers of a compiler, of HIP and of the system, whose lines mean little to a kernel's author.
_LIBRARY_FILE = re.compile(
    r"/engine/loader/include/|/ziglang/lib/|/lib/clang/|/include/(c\+\+|hip)/|^/usr/include/"
    r"|/device-libs/|/site-packages/triton/"
)
_MOST_SOURCE_BYTES = 16 << 20


class SourceLine(NamedTuple):
    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


class _Stretch(NamedTuple):
    start: int
    end: int
    place: SourceLine


class SourceLines:
    """`files` are ELF files, each with its offset in the image. They are read on first use."""

    def __init__(self, files: Sequence[tuple[int, bytes]]) -> None:
        self._files = files
        self.texts: dict[str, str] = {}  # of sources that are in no file

    def at(self, offset: int) -> SourceLine | None:
        """For code inlined from a library's header, the line of the user's that called it."""
        frames = self.frames(offset)
        own = (frame for frame in frames if not _LIBRARY_FILE.search(frame.file))
        return next(own, frames[0] if frames else None)

    def text_of(self, file: str) -> list[str]:
        """The file's lines as it is now, or none if it cannot be read."""
        text = self.texts.get(file, "")
        with contextlib.suppress(OSError, ValueError):
            if not text and os.path.isfile(file) and os.path.getsize(file) <= _MOST_SOURCE_BYTES:
                text = Path(file).read_text(encoding="utf-8-sig", errors="replace")
        return text.removesuffix("\n").split("\n") if text else []

    def frames(self, offset: int) -> list[SourceLine]:
        """The instruction's own line, then each call through which it was inlined."""
        found = []
        for level in self._levels:
            position = bisect.bisect(level, offset, key=lambda stretch: stretch.start)
            if position and offset < level[position - 1].end and level[position - 1].place.line:
                found.append(level[position - 1].place)
        return found

    @cached_property
    def _levels(self) -> list[list[_Stretch]]:
        """The line table's stretches, then those of inlined calls, from the deepest outwards."""
        rows: list[_Stretch] = []
        calls: dict[int, list[_Stretch]] = {}
        for origin, data in self._files:
            # Damaged tables can fail in any way, and must not hide the fault that is being placed.
            with contextlib.suppress(Exception):
                dwarf = ELFFile(io.BytesIO(data)).get_dwarf_info(relocate_dwarf_sections=False)
                for unit in dwarf.iter_CUs():
                    reader = _Unit(dwarf, unit, origin)
                    rows += reader.rows()
                    for depth, stretch in reader.calls(unit.get_top_DIE(), 0):
                        calls.setdefault(depth, []).append(stretch)
        return [sorted(rows), *(sorted(calls[depth]) for depth in sorted(calls, reverse=True))]


class _Unit:
    def __init__(self, dwarf: Any, unit: Any, origin: int) -> None:
        self._dwarf, self._unit, self._origin = dwarf, unit, origin
        self._program = program = dwarf.line_program_for_CU(unit)
        top = unit.get_top_DIE().attributes
        self._base = top["DW_AT_low_pc"].value if "DW_AT_low_pc" in top else 0
        home = top["DW_AT_comp_dir"].value if "DW_AT_comp_dir" in top else b""
        is_from_one = program["version"] < 5
        folders = [home] * is_from_one + list(program["include_directory"])
        self._names = [""] * is_from_one + [
            os.fsdecode(os.path.normpath(os.path.join(home, folders[file.dir_index], file.name)))
            for file in program["file_entry"]
        ]

    def rows(self) -> Iterator[_Stretch]:
        """A row without a line, which the compiler made up, goes with the one before it."""
        last, place = None, SourceLine("", 0)
        for entry in self._program.get_entries():
            if state := entry.state:
                if last is not None and state.address > last:
                    yield _Stretch(self._origin + last, self._origin + state.address, place)
                last = None if state.end_sequence else state.address
                if state.line:
                    place = SourceLine(self._names[state.file], state.line)

    def calls(self, parent: Any, depth: int) -> Iterator[tuple[int, _Stretch]]:
        for entry in parent.iter_children():
            attributes = entry.attributes
            is_call = entry.tag == "DW_TAG_inlined_subroutine" and "DW_AT_call_line" in attributes
            if is_call:
                file, line = (attributes[f"DW_AT_call_{name}"].value for name in ("file", "line"))
                place = SourceLine(self._names[file], line)
                for start, end in self._ranges(attributes):
                    yield depth, _Stretch(self._origin + start, self._origin + end, place)
            yield from self.calls(entry, depth + is_call)

    def _ranges(self, attributes: Any) -> Iterator[tuple[int, int]]:
        if "DW_AT_high_pc" in attributes:
            low, high = attributes["DW_AT_low_pc"].value, attributes["DW_AT_high_pc"]
            yield low, high.value + (0 if "addr" in high.form else low)
        elif "DW_AT_ranges" in attributes:
            base, lists = self._base, self._dwarf.range_lists()
            for each in lists.get_range_list_at_offset(
                attributes["DW_AT_ranges"].value, self._unit
            ):
                if isinstance(each, BaseAddressEntry):
                    base = each.base_address
                else:
                    shift = 0 if each.is_absolute else base
                    yield shift + each.begin_offset, shift + each.end_offset
