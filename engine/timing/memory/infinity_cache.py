"""The cache in front of HBM: a slice for each memory channel. A chip may have none.

Written data counts as HBM traffic when it first becomes dirty, not when it is evicted. A steady
stream has the same traffic either way, and a short sample of it needs no warm-up.
"""

from typing import Any

from engine.gpu import SECTOR_BYTES
from engine.support.native import count_bits, inlined
from engine.timing.memory.hashing import quotient, remainder, scramble, spread
from engine.timing.memory.hbm import after_refresh, crowding_cycles, use_hbm
from engine.timing.memory.tags import look_up, set_at, sharers_of, take_flags
from engine.timing.records import CHANNEL_FILLS

DIRTY_SHIFT = 2
_FILL_TIME_BITS = 42


@inlined
def local_line(chip: Any, line: int) -> int:
    """A line's number within its channel. Channels take turns with two lines each."""
    return quotient(line >> 1, chip.memory_channels) << 1 | line & 1


@inlined
def place_of(chip: Any, line: int) -> tuple[int, int]:
    """A line's channel and set."""
    cache, channel, local = chip.infinity_cache, spread(line >> 1, chip.memory_channels), 0
    if cache.sets:
        local = local_line(chip, line)
        # The turns repeat, so that a buffer as large as the cache fits wherever it starts.
        turn = scramble(remainder(quotient(local, cache.sets), cache.ways))
        local = remainder(local + turn, cache.sets)
    return channel, local * chip.memory_channels + channel


@inlined
def tags_of(chip: Any, index: int) -> int:
    return set_at(chip.infinity_cache, chip.infinity_cache_sets, index)


@inlined
def hold(chip: Any, index: int, line: int, flags: int, is_streaming: int) -> tuple[int, int]:
    """Brings a line in. Returns its way, or -1 without a cache, and the flags that it had."""
    cache, tags = chip.infinity_cache, tags_of(chip, index)
    if not cache.sets:
        return -1, 0
    way, earlier = look_up(cache, tags, line, is_streaming)
    if earlier != line:
        sharers_of(cache, tags)[way] = 0xFF if chip.probes_all else 0
    return way, take_flags(cache, tags, way, earlier != line, flags)


@inlined
def access_slice(
    chip: Any,
    fabric: Any,
    channel: Any,
    queues: Any,
    request: Any,
    read: int,
    written: int,
    extra_cycles: float,
) -> tuple[int, float]:
    """Reads and writes sectors. Returns the line's way, and when that is done.

    `queues` is the channel itself, unless only some dies run and so share fewer queues.
    """
    events, line = fabric.events, request.line + 0
    flags = read | written | written << DIRTY_SHIFT
    way, held = hold(chip, request.set, line, flags, request.is_streaming)
    missing = read & ~held
    events.infinity_cache_fills += held == 0
    cycles = count_bits((read | written,)) * SECTOR_BYTES * chip.infinity_cache_pace + extra_cycles
    is_writing = int(written != 0)
    cycles += chip.infinity_cache_turn_cycles * (is_writing != channel.is_writing)
    channel.is_writing = is_writing
    events.infinity_cache_cycles += int(cycles * 256) / 256
    queues.cache_free = max(queues.cache_free, chip.quantum_start) + cycles
    time = max(request.time, queues.cache_free)
    events.channel_queue_cycles += int(time - request.time)
    sectors = count_bits((missing | (written & ~(held >> DIRTY_SHIFT)) << 2,))
    if sectors:
        busy = use_hbm(chip, fabric, channel, local_line(chip, line), sectors * SECTOR_BYTES)
        crowding = crowding_cycles(chip, queues.hbm_free) * (missing != 0)
        queues.hbm_free = max(queues.hbm_free, chip.quantum_start) + busy
        time = max(time, queues.hbm_free) + crowding
    if not read:
        return way, time
    events.infinity_cache_reads += 1
    events.infinity_cache_hits += missing == 0
    request.detail = missing
    # A hit on a line that another die has just asked for waits for it.
    local = local_line(chip, line)
    place, key = (local + scramble(local >> 7)) & (CHANNEL_FILLS - 1), local & 0xFFFFF
    if missing:
        time = after_refresh(chip, request.channel, time) + chip.infinity_cache_miss_cycles
        channel.fills[place] = key << _FILL_TIME_BITS | int(time)
    elif channel.fills[place] >> _FILL_TIME_BITS == key:
        time = max(time, channel.fills[place] & ((1 << _FILL_TIME_BITS) - 1))
    return way, time
