"""Keeping what is found: one NOTE for each kind and pair of instructions."""

from typing import Any

from engine.check.run.records import NONE, NOTES, note_in
from engine.support.native import internal


@internal
def note(check: Any, me: Any, kind: int, first: int, second: int, lane: int) -> Any:
    """Counts once for each execution. A new note has `detail` NONE, for the caller to fill in."""
    place = (min(first, second) * 8191 + max(first, second)) * 31 + kind
    for probe in range(NOTES):
        found = note_in(check.notes, (place + probe) & NOTES - 1)
        is_pair = found.first + found.second == first + second and (
            found.first == first or found.first == second
        )
        if found.kind == kind and is_pair:
            found.count += found.time != me.now
            found.time = me.now
            return found
        if found.kind == 0:
            if check.note_count >= NOTES // 2:
                break
            check.note_count += 1
            found.kind, found.first, found.second = kind, first, second
            found.count, found.time, found.order = 1, me.now, check.note_count
            found.group, found.wave, found.lane = me.group_id, me.number, lane
            found.first_group = found.first_wave = found.address = found.detail = NONE
            return found
    return note_in(check.notes, NOTES)  # which nobody reads
