"""The state of a checked launch, as compiled code sees it.

A time is a count of events, so it only tells what the emulator ran first.
"""

from enum import IntEnum
from typing import Any

import numpy as np

from engine.check.code.flows import MOST_SOURCES
from engine.emulator.state import EXEC
from engine.support.native import inlined, record_viewer

LINE_SHIFT = 6  # a line has as many bytes as a mask has bits
LINE_BYTES = 1 << LINE_SHIFT
NOTES = 4096
RING = 64  # holds all that a queue can have outstanding
MOST_LINES = 128  # of one access
SLOTS = 1024  # in which an access finds the lines that it has listed
NONE = -1


def _record(wide: str, narrow: str = "", **arrays: tuple[Any, Any]) -> np.dtype:
    fields: list[Any] = [(name, np.int64) for name in wide.split()]
    fields += [(name, np.int32) for name in narrow.split()]
    return np.dtype([*fields, *((name, *array) for name, array in arrays.items())], align=True)


class Event(IntEnum):
    """What an instruction means for order."""

    NOTHING = 0
    WAIT = 1
    BARRIER = 2
    END = 3
    FLUSH = 4  # writes back the die's L2
    INVALIDATE = 5
    INDEXING = 6  # from here on, registers are chosen at run time


class Cause(IntEnum):
    """Why a value is garbage. An origin is `instruction << CAUSE_BITS | Cause`, or NONE for a
    register that nothing has written or read."""

    REGISTER = 0
    LDS = 1
    SCRATCH = 2
    GLOBAL = 3
    OUT_OF_RANGE = 4


COMPUTED, CAUSE_BITS = 8, 4  # the bit is set once a value has been more than copied


class Watch(IntEnum):
    """What a launch has done with an allocation. Reads cannot race until something writes."""

    UNTOUCHED = 0
    ONLY_READ = 1
    WATCHED = 2
    IGNORED = 3


# One for each instruction. Most need only the first few fields.
STEP = _record(
    "reads_all writes_all",  # -1 where EXEC does not limit the lanes
    "target target_count is_special event traits loaded stored first_flow flow_count "
    "first_suspect suspect_count mark counts_in is_in_loop starts_batch plain_followers",
    batch_places=(np.int32, 3),
    sources=(np.int16, MOST_SOURCES),
    scalar_targets=(np.int16, 4),
    wait_counts=(np.int32, 2),
)
FLOW = _record(
    "",
    "rule target chooser detail half is_copy",
    sources=(np.int16, MOST_SOURCES),
    lanes=(np.int8, 64),
)
SUSPECT = _record("", "first mark queue distance")
MARK = _record("time count lanes")  # a wave's last execution of a suspect's first instruction

# An access that later ones may conflict with, in the list of a line.
ENTRY = _record("bytes time", "next group wave index traits message")
# `defined` has a bit for each byte: as it is for LDS, and as it was for global memory.
LINE = _record("number defined", "head is_kept")
# What a wave knows of others: see order.py.
NODE = _record("time barrier_time horizon", "group wave left right stamp")
RELEASE = _record("issued barrier_time horizon done", "wave is_flush next")
PUBLISHER = _record("barrier_time", "stamp last_release")  # then a time for each wave
ALLOCATION = _record("launch watch defined")  # `defined` is 0, or the address of a mask per line
NOTE = _record(
    "kind first second count time order group wave lane first_group first_wave address detail "
    "suspect"
)

# Followed by the garbage in each register, their origins, the MARKs and the defined scratch.
WAVE_STATE = _record(
    "group group_id number lanes count now known received synced exchanged coherent stored "
    "flush flush_barrier barrier is_at_barrier has_ended absent partial_barrier last_store "
    "is_batch_clean",
    done=(np.int64, 4),  # by Queue: what was issued before this time is complete
    settled=(np.int64, 2),  # the same, as of the last barrier
    issued=(np.int64, 2),
    ring=(np.int64, (2, RING)),  # the times of the latest in each queue
)
# Followed by its waves, then the lines of its LDS.
GROUP_STATE = _record("id barrier_time known fresh skipper skipped_barrier skippers_store")

CHECK = _record(
    # The kernel.
    "launch arena launch_number steps flows suspects registers fresh_registers origins_offset "
    "batch_registers marks_offset scratch_offset wave_bytes group_bytes lds_offset lds_lines "
    "wave_lanes global_messages lds_messages lds_polls models_caches watches_all "
    # Room, and how much of it is used.
    "groups contexts_seen allocations line_table lines line_count kept entries entry_count "
    "entry_limit free_entry nodes node_count releases release_count order_limit publishers "
    "publisher_bytes notes note_count "
    # Progress.
    "clock must_restart is_saturated search_root search_cursor search_stamp search_credit "
    # The access in hand.
    "index traits lanes size data addresses base is_lds listed sent sender passed_on",
    widened=(np.int64, 64),
    listed_lines=(np.int64, MOST_LINES),
    listed_bytes=(np.int64, MOST_LINES),
    links=(np.int64, MOST_LINES),
    results=(np.int64, 64),
    result_origins=(np.int64, 64),
    places=(np.uint8, SLOTS),
)

check_at, state_at, group_state_at = map(record_viewer, (CHECK, WAVE_STATE, GROUP_STATE))
publisher_at = record_viewer(PUBLISHER)
WAVE_STATE_BYTES, GROUP_STATE_BYTES = WAVE_STATE.itemsize, GROUP_STATE.itemsize
PUBLISHER_BYTES = PUBLISHER.itemsize


def _indexer(dtype: np.dtype) -> Any:
    view, size = record_viewer(dtype), dtype.itemsize
    return inlined(lambda base, index: view(base + index * size))


step_in, flow_in, suspect_in, mark_in = map(_indexer, (STEP, FLOW, SUSPECT, MARK))
entry_in, line_in, node_in, release_in = map(_indexer, (ENTRY, LINE, NODE, RELEASE))
allocation_in, note_in = map(_indexer, (ALLOCATION, NOTE))


@inlined
def peer_of(check: Any, group: int, number: int) -> Any:
    return state_at(group + GROUP_STATE_BYTES + number * check.wave_bytes)


@inlined
def scalar_pair(wave: Any, first: int) -> int:
    return np.int64(wave.sgpr[first]) | np.int64(wave.sgpr[first + 1]) << 32  # type: ignore[return-value]


@inlined
def exec_of(wave: Any) -> int:
    return scalar_pair(wave, EXEC)
