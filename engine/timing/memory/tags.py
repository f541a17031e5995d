"""The sets of a cache.

A set holds four arrays with an entry for each way: tags, ranks, flags and sharers. Zeros are an
empty set.
"""

from typing import Any

import numpy as np

from engine.support.native import inlined, internal, lowest_bit, u8_at, u32_at, word
from engine.support.vectors import matching_tags
from engine.timing.memory.replacement import (
    note_empty,
    note_use,
    policys_victim,
    tell_policy,
    victim,
)

WAY_BYTES = 8
NO_LINE = -1
BOTH_SECTORS = 0b11  # the flags of a line whose two halves are present


@inlined
def set_at(cache: Any, sets: int, index: int) -> int:
    return sets + index * cache.width * WAY_BYTES


@inlined
def _ranks(cache: Any, tags: int) -> int:
    return tags + 4 * cache.width


@inlined
def flags_of(cache: Any, tags: int) -> Any:
    return u8_at(tags + 6 * cache.width)


@inlined
def sharers_of(cache: Any, tags: int) -> Any:
    return u8_at(tags + 7 * cache.width)


@inlined
def line_in(tags: int, way: int) -> int:
    return word(tags, way) - 1


@inlined
def find(cache: Any, tags: int, line: int) -> int:
    """The way that holds a line, or -1."""
    first, matches = 0, matching_tags((tags, line + 1))
    if cache.width == 64:  # the usual L1, for which a branch in each step would be a guess
        for part in range(16, 64, 16):
            matches |= matching_tags((tags + 4 * part, line + 1)) << part
    else:
        while first + 16 < cache.width and not matches:
            first += 16
            matches = matching_tags((tags + 4 * first, line + 1))
    return first + lowest_bit((matches,)) if matches else -1


@inlined
def look_up(cache: Any, tags: int, line: int, is_streaming: int) -> tuple[int, int]:
    """Uses a line, which may have to evict another. Returns its way and the way's earlier line."""
    if cache.victim:
        return _look_up_by_policy(cache, tags, line, is_streaming)
    way, earlier = find(cache, tags, line), line
    if way < 0:
        way = victim(cache, _ranks(cache, tags))
        earlier = line_in(tags, way)
        u32_at(tags)[way] = line + 1
    note_use(cache, _ranks(cache, tags), way, is_streaming)
    return way, earlier


@internal
def _look_up_by_policy(cache: Any, tags: int, line: int, is_streaming: int) -> tuple[int, int]:
    way, earlier = find(cache, tags, line), line
    if way < 0:
        way = 0
        while way < cache.ways and line_in(tags, way) != NO_LINE:
            way += 1
        if way == cache.ways:
            way = policys_victim(cache, _ranks(cache, tags), line)
        earlier = line_in(tags, way)
        u32_at(tags)[way] = line + 1
    tell_policy(cache, _ranks(cache, tags), way, line, int(earlier == line), is_streaming)
    return way, earlier


@inlined
def take_flags(cache: Any, tags: int, way: int, is_new: bool, added: int) -> int:
    """Adds flags to a way. Returns those that its line had."""
    flags = flags_of(cache, tags)
    held: Any = 0 if is_new else np.int64(flags[way])
    flags[way] = held | added
    return held


@inlined
def drop(cache: Any, tags: int, way: int) -> None:
    u32_at(tags)[way] = 0
    if not cache.victim:
        note_empty(cache, _ranks(cache, tags), way)
