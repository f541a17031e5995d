"""Which line of a set makes room: the least recently used, and streaming lines before it.

Each way has a rank. The newest has the highest, and an empty or streaming one has 0. A cache
with another policy leaves the ranks to that, which knows them as marks.
"""

from typing import Any

import numpy as np

from engine.support.native import call_with_six, call_with_three, inlined, lowest_bit, record_viewer
from engine.timing.vectors import move_rank, ranks_below

_rank_at = record_viewer(np.dtype([("rank", np.int16)]))


@inlined
def _set_rank(cache: Any, ranks: int, way: int, new: int) -> None:
    old = np.int64(_rank_at(ranks + 2 * way).rank)
    if old != new:
        for first in range(0, cache.width, 16):
            move_rank((ranks + 2 * first, way - first, old, new))


@inlined
def note_use(cache: Any, ranks: int, way: int, is_streaming: int) -> None:
    _set_rank(cache, ranks, way, 0 if is_streaming else cache.ways)


@inlined
def note_empty(cache: Any, ranks: int, way: int) -> None:
    _set_rank(cache, ranks, way, 0)


@inlined
def victim(cache: Any, ranks: int) -> int:
    """Ranks are taken from the top, so none is 1 while any is 0."""
    way = 0
    for first in range(cache.width - 16, -1, -16):
        oldest = ranks_below((ranks + 2 * first, 2)) & ((1 << min(cache.ways - first, 16)) - 1)
        way = first + lowest_bit((oldest,)) if oldest else way
    return way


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
