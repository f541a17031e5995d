"""Keeping the lines that a launch overwrites, so that workgroups can be tried and undone."""

import numpy as np

from engine.emulator.launch import Launch
from engine.emulator.scheduler import wave_at
from engine.emulator.state import Access
from engine.gpu import LINE_BYTES, LINE_SHIFT, SECTOR_SHIFT
from engine.support.crew import begin_once, end_once, fetch_add
from engine.support.host_memory import LazyBytes, address_of
from engine.support.native import (
    callback,
    copy_bytes,
    entry_point,
    i64_at,
    inlined,
    record_viewer,
    word,
)
from engine.timing.trace import COUNT_BITS, append_entry

_ENTRY_BYTES = 8 + LINE_BYTES
_COUNT = 128  # far from the fields that host threads only read
_JOURNAL = np.dtype(
    {
        "names": ["arena", "kept", "entries", "count"],
        "formats": ["i8"] * 4,
        "offsets": [0, 8, 16, _COUNT],
    }
)
_journal_at = record_viewer(_JOURNAL)


class Journal:
    """Pass `observer` and `address` to the waves: they are then traced, and journalled too."""

    def __init__(self, launch: Launch) -> None:
        allocations = launch.memory.allocations()
        self.line_count = max(each.offset + each.size for each in allocations) // LINE_BYTES + 1
        lines = sum(each.size // LINE_BYTES + 2 for each in allocations)
        self._kept = LazyBytes(self.line_count)
        self._entries = LazyBytes(lines * _ENTRY_BYTES)
        fields = (launch.memory.arena.address, self._kept.address, self._entries.address, 0)
        self._record = np.array([fields], _JOURNAL)
        self.observer, self.address = _trace_and_keep.address, address_of(self._record)

    def swap(self) -> None:
        """Undoes all writes, or does them again."""
        _swap_lines(self.address)


@inlined
def _keep(journal_address: int, line: int) -> None:
    journal = _journal_at(journal_address)
    if begin_once(journal.kept + line):
        entry = journal.entries + fetch_add((journal_address + _COUNT, 1)) * _ENTRY_BYTES
        i64_at(entry)[0] = address = journal.arena + (line << LINE_SHIFT)
        copy_bytes((entry + 8, address, LINE_BYTES))
        end_once((journal.kept + line,))


@callback
def _trace_and_keep(
    wave_address: int, index: int, access: int, lanes: int, lane_bytes: int
) -> None:
    wave = wave_at(wave_address)
    entry = wave.trace
    append_entry(wave_address, index, access, lanes, lane_bytes)
    if access == Access.STORE or access == Access.ATOMIC:
        journal = i64_at(wave.observer_state)[0]
        shift = 0 if access == Access.STORE else LINE_SHIFT - SECTOR_SHIFT
        for pair in range(word(entry, 1) & ((1 << COUNT_BITS) - 1)):
            _keep(journal, word(entry + 8, 2 * pair) >> shift)


@entry_point
def _swap_lines(journal_address: int) -> None:
    journal = _journal_at(journal_address)
    for number in range(journal.count):
        entry = i64_at(journal.entries + number * _ENTRY_BYTES)
        line = i64_at(entry[0])
        for place in range(LINE_BYTES // 8):
            line[place], entry[1 + place] = entry[1 + place], line[place]
