"""Which line of a set makes room: the least recently used, and streaming lines before it.

Each way has a rank. The newest has the highest, and an empty or streaming one has 0. A cache
with another policy leaves the ranks to that, which knows them as marks.
"""

from typing import Any

import numpy as np

from engine.support.native import call_with_six, call_with_three, inlined, lowest_bit, record_viewer
from engine.support.vectors import close_gap, open_gap, ranks_below

_rank_at = record_viewer(np.dtype([("rank", np.int16)]))


@inlined
def note_use(cache: Any, ranks: int, way: int, is_streaming: int) -> None:
    if is_streaming:
        note_empty(cache, ranks, way)
    else:
        old = np.int64(_rank_at(ranks + 2 * way).rank)
        for first in range(0, cache.width, 16):
            close_gap((ranks + 2 * first, old, way - first, cache.ways))


@inlined
def note_empty(cache: Any, ranks: int, way: int) -> None:
    own = _rank_at(ranks + 2 * way)
    old = np.int64(own.rank)
    for first in range(0, cache.width if old else 0, 16):
        open_gap((ranks + 2 * first, old))
    own.rank = 0


@inlined
def victim(cache: Any, ranks: int) -> int:
    """Ranks are taken from the top, so none is 1 while any is 0. The padding comes last."""
    first, oldest = 0, ranks_below((ranks, 2))
    if cache.width == 64:
        return lowest_bit((oldest | _oldest_of_the_rest(ranks),))
    while not oldest:
        first += 16
        oldest = ranks_below((ranks + 2 * first, 2))
    return first + lowest_bit((oldest,))


@inlined
def _oldest_of_the_rest(ranks: int) -> int:
    oldest = 0
    for first in range(16, 64, 16):
        oldest |= ranks_below((ranks + 2 * first, 2)) << first
    return oldest


@inlined
def policys_victim(cache: Any, marks: int, line: int) -> int:
    way = call_with_three((cache.victim, marks, cache.ways, line))
    if not 0 <= way < cache.ways:
        cache.policy_failed, way = 1, 0
    return way


@inlined
def tell_policy(cache: Any, marks: int, way: int, line: int, is_hit: int, streams: int) -> None:
    if call_with_six((cache.touch, marks, cache.ways, way, line, is_hit, np.int64(streams))):
        cache.policy_failed = 1
