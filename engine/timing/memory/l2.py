"""A die's L2. It fetches whole sectors, and keeps written dwords for a while.

They are written back when their line is evicted, when it is the oldest of too many dirty lines, and
at a release.
Each function takes the cycle at which a request arrives.
"""

from typing import Any

from engine.gpu import LINE_BYTES, SECTOR_BYTES
from engine.support.native import (
    count_bits,
    i64_at,
    inlined,
    internal,
    prefetch,
    u8_at,
    u32_at,
    word,
)
from engine.timing.memory.hashing import remainder, spread
from engine.timing.memory.link import after_arrival, await_answer, request_of, send, served
from engine.timing.memory.sectors import PIECE_BYTES, full_sectors, pieces_of, sectors_of
from engine.timing.memory.tags import drop, find, flags_of, line_in, look_up, set_at, take_flags
from engine.timing.records import Kind, Reach

_WAY_BITS = 10
_CLEANED_AHEAD = 12  # lines, whose state the host fetches early
_WAYS = (1 << _WAY_BITS) - 1
# Flags, above those of the sectors. The last spares the host a look at the line's cell.
_DIRTY, _FETCHED, _ARRIVED = 4, 8, 16


@inlined
def channel_of(chip: Any, line: int) -> int:
    return spread(line >> 1, chip.l2_channels)


@inlined
def follow_load(chip: Any, die: Any) -> None:
    """At a quantum's start. A CU's misses leave in order, so one that finds its channel busy holds
    up the rest. Each is charged the mean wait of an M/D/1 queue at the channels' recent load."""
    room = max(chip.quantum_start - die.quantum_start, chip.quantum) * chip.l2_channels
    load = min((die.events.l2_cycles - die.earlier_l2_cycles) / room, 1.0)
    die.l2_load += (load - die.l2_load) / chip.l2_load_quanta
    die.earlier_l2_cycles, busy = die.events.l2_cycles, die.l2_load * chip.l2_blocking_share
    die.miss_cycles = LINE_BYTES * chip.l1_fill_pace * (1 + busy / (2 - 2 * busy))


@inlined
def _pass_channel(chip: Any, die: Any, line: int, time: float, cycles: float) -> float:
    channel = channel_of(chip, line)
    die.events.l2_cycles += cycles
    die.l2_free[channel] = served(chip, die.l2_free[channel], cycles)
    die.events.l2_queue_cycles += int(max(die.l2_free[channel] - time, 0))
    return max(time, die.l2_free[channel])


@inlined
def _send_write(
    chip: Any, die: Any, kind: int, line: int, dwords: int, time: float, is_streaming: int
) -> int:
    size = count_bits((pieces_of(dwords),)) * PIECE_BYTES
    die.events.fabric_write_bytes += size
    die.events.fabric_writes += count_bits((sectors_of(dwords),))
    die.write_free = served(chip, die.write_free, size * chip.fabric_write_pace)
    time = max(time, die.write_free)
    return send(chip, die, kind, line, dwords, time, is_streaming)


@inlined
def _flags_at(chip: Any, die: Any, slot: int) -> Any:
    """A slot is a set and a way."""
    return u8_at(set_at(chip.l2, die.l2, slot >> _WAY_BITS) + 6 * chip.l2.width + (slot & _WAYS))


@inlined
def _place(chip: Any, slot: int) -> int:
    """In the arrays beside the tags."""
    return (slot >> _WAY_BITS) * chip.l2.width + (slot & _WAYS)


@internal
def _clean(chip: Any, die: Any, slot: int, line: int, time: float) -> None:
    flags, dwords = _flags_at(chip, die, slot), word(die.l2_dirty_dwords, _place(chip, slot))
    kind = Kind.WRITE_OF_FETCHED.value if flags[0] & _FETCHED else Kind.WRITE.value
    _send_write(chip, die, kind, line, dwords, time, 0)
    flags[0] ^= _DIRTY


@inlined
def _dirty_entry(chip: Any, die: Any, number: int) -> int:
    return i64_at(die.dirty_lines)[remainder(number, chip.most_dirty_lines)]


@inlined
def _clean_oldest(chip: Any, die: Any, time: float) -> None:
    soon = _dirty_entry(chip, die, die.cleaned + _CLEANED_AHEAD) & 0xFFFF_FFFF
    _prefetch_tags(set_at(chip.l2, die.l2, soon >> _WAY_BITS))
    prefetch((die.l2_dirty_dwords + 4 * _place(chip, soon),))
    entry = _dirty_entry(chip, die, die.cleaned)
    die.cleaned += 1
    line, slot = entry >> 32, entry & 0xFFFF_FFFF
    tags, way = set_at(chip.l2, die.l2, slot >> _WAY_BITS), slot & _WAYS
    if line_in(tags, way) == line and _flags_at(chip, die, slot)[0] & _DIRTY:
        _clean(chip, die, slot, line, time)
        if not chip.l2_keeps_written_lines or _flags_at(chip, die, slot)[0] & _FETCHED:
            drop(chip.l2, tags, way)


@inlined
def _allocate(
    chip: Any, die: Any, line: int, added: int, time: float, is_streaming: int
) -> tuple[int, int, float]:
    """The line's slot, the flags that it had, and when a dirty victim has made room."""
    cache, index = chip.l2, spread(line, chip.l2.sets)
    tags = set_at(cache, die.l2, index)
    way, earlier = look_up(cache, tags, line, is_streaming)
    slot = index << _WAY_BITS | way
    if earlier != line:
        if earlier >= 0 and flags_of(cache, tags)[way] & _DIRTY:
            _clean(chip, die, slot, earlier, time)
            time = max(time, die.write_free - chip.l2_write_queue_cycles)
        i64_at(die.l2_cells)[_place(chip, slot)] = 0
    return slot, take_flags(cache, tags, way, earlier != line, added), time


@internal
def read_l2(
    chip: Any,
    die: Any,
    operation: Any,
    line: int,
    sectors: int,
    time: float,
    delay: float,
    cell: int,
) -> float:
    """`delay` after the data is in L2, as far as that is known. `cell` takes that arrival."""
    size = count_bits((sectors,)) * SECTOR_BYTES
    die.events.l2_reads += 1
    die.events.l2_read_bytes += size
    time = _pass_channel(chip, die, line, time, size * chip.l2_read_pace)
    own_cell, missing = 0, sectors
    if operation.reach != Reach.FABRIC:
        slot, held, time = _allocate(chip, die, line, sectors, time, operation.is_streaming)
        own_cell, missing = die.l2_cells + 8 * _place(chip, slot), sectors & ~held
        flags = _flags_at(chip, die, slot)
        if not missing:
            die.events.l2_hits += 1
            arrival = 0 if held & _ARRIVED else i64_at(own_cell)[0]
            flags[0] |= _ARRIVED * (0 <= arrival <= chip.origin + chip.quantum_start)
            return after_arrival(chip, die, arrival, time, delay, cell)
        flags[0] = flags[0] & ~_ARRIVED | _FETCHED
    size = count_bits((missing,)) * SECTOR_BYTES
    die.events.fabric_reads += 1
    die.events.fabric_read_bytes += size
    die.read_free = served(chip, die.read_free, size * chip.fabric_read_pace)
    time = max(time, die.read_free)
    mark = send(chip, die, Kind.READ.value, line, missing, time, operation.is_streaming)
    if own_cell:
        request_of(die, -mark - 1).cell = own_cell
        i64_at(own_cell)[0] = mark
    await_answer(die, mark, delay, cell)
    return time + delay


@internal
def write_l2(
    chip: Any, die: Any, operation: Any, line: int, dwords: int, time: float, delay: float
) -> float:
    """`delay` after L2 has taken the data, or memory has, if the store must reach that."""
    requests = count_bits((sectors_of(dwords),))
    die.events.l2_writes += requests
    die.events.l2_write_bytes += requests * SECTOR_BYTES
    partial = requests - count_bits((full_sectors(dwords),))
    cycles = requests * SECTOR_BYTES * chip.l2_write_pace + partial * chip.l2_partial_write_cycles
    time = _pass_channel(chip, die, line, time, cycles)
    if operation.reach == Reach.FABRIC:
        mark = _send_write(chip, die, Kind.WRITE.value, line, dwords, time, operation.is_streaming)
        await_answer(die, mark, delay, 0)
        return time + delay
    slot, held, time = _allocate(chip, die, line, _DIRTY, time, 0)
    die.events.l2_write_hits += requests - (held == 0)
    dirty_dwords = u32_at(die.l2_dirty_dwords + 4 * _place(chip, slot))
    dwords |= word(die.l2_dirty_dwords, _place(chip, slot)) if held & _DIRTY else 0
    dirty_dwords[0] = dwords
    _flags_at(chip, die, slot)[0] |= full_sectors(dwords)
    if not held & _DIRTY:
        if die.dirtied - die.cleaned == chip.most_dirty_lines:
            _clean_oldest(chip, die, time)
            time = max(time, die.write_free - chip.l2_write_queue_cycles)
        i64_at(die.dirty_lines)[remainder(die.dirtied, chip.most_dirty_lines)] = line << 32 | slot
        die.dirtied += 1
    return time + delay


@inlined
def _prefetch_tags(tags: int) -> None:
    """Into the host's cache, which cannot hold every L2's tags."""
    prefetch((tags,))
    prefetch((tags + 64,))


@inlined
def prefetch_set(chip: Any, die: Any, line: int) -> None:
    _prefetch_tags(set_at(chip.l2, die.l2, spread(line, chip.l2.sets)))


@inlined
def has_fetched(chip: Any, die: Any, line: int) -> bool:
    tags = set_at(chip.l2, die.l2, spread(line, chip.l2.sets))
    way = find(chip.l2, tags, line)
    return way >= 0 and flags_of(chip.l2, tags)[way] & _FETCHED != 0


@inlined
def invalidate(chip: Any, die: Any, line: int) -> None:
    """Drops all of a line but its dirty dwords."""
    tags = set_at(chip.l2, die.l2, spread(line, chip.l2.sets))
    way = find(chip.l2, tags, line)
    if way >= 0 and flags_of(chip.l2, tags)[way] & _DIRTY:
        flags_of(chip.l2, tags)[way] = _DIRTY
    elif way >= 0:
        drop(chip.l2, tags, way)


@inlined
def drop_clean_lines(chip: Any, die: Any, first_line: int, end_line: int) -> None:
    for index in range(chip.l2.sets):
        tags = set_at(chip.l2, die.l2, index)
        for way in range(chip.l2.ways):
            is_clean = not flags_of(chip.l2, tags)[way] & _DIRTY
            if is_clean and first_line <= line_in(tags, way) < end_line:
                drop(chip.l2, tags, way)


@internal
def write_back(chip: Any, die: Any, time: float, until: float) -> None:
    """Writes dirty lines back, until there are none or the link is busy that long."""
    while die.cleaned < die.dirtied and die.write_free <= until:
        _clean_oldest(chip, die, time)
