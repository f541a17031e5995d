"""The memory system that CUs share: an L2 per die, the fabric, the Infinity Cache and HBM.

Each function takes the cycle at which a request arrives and returns the cycle of its answer.
Written data counts as traffic when it first becomes dirty, not when it is evicted.
"""

from typing import Any

from engine.native import f64_at, i64_at, inlined, internal
from engine.timing.caches import (
    BOTH_SECTORS,
    DIRTY_SHIFT,
    infinity_cache_set,
    invalidate,
    l2_set,
    plain_set,
    remainder,
    scramble,
    touch,
)
from engine.timing.records import (
    ATOMIC_TABLE,
    DIE_BYTES,
    FILL_TABLE,
    SECTOR_BYTES,
    Reach,
    die_at,
)

_CACHE_QUEUE, _HBM_QUEUE, _ATOMIC_QUEUE, _QUEUES = 0, 1, 2, 3
_PAGE_LINES_SHIFT = 14  # 2 MiB pages
_FILL_TIME_BITS = 43
_INFINITY_CACHE_OWNER = -1


@inlined
def served(chip: Any, free: float, cycles: float) -> float:
    """When a shared queue that is busy until `free` will have done `cycles` more work.

    CUs take turns to simulate a quantum, so their requests arrive out of order. Counting all
    work from the quantum's start keeps the throughput right and invents no waiting.
    """
    return max(free, chip.quantum_start) + cycles


@inlined
def _sector_bytes(sectors: int) -> int:
    return ((sectors & 1) + (sectors >> 1)) * SECTOR_BYTES


@inlined
def note_fill(chip: Any, owner: int, line: int, arrival: float) -> None:
    """Remember that a line is on its way to a cache, so that hits on it wait."""
    key = line + owner * 7919
    check = key // FILL_TABLE & 0xFFFFF
    i64_at(chip.fills)[key & (FILL_TABLE - 1)] = check << _FILL_TIME_BITS | int(arrival)


@inlined
def fill_arrival(chip: Any, owner: int, line: int) -> int:
    key = line + owner * 7919
    entry = i64_at(chip.fills)[key & (FILL_TABLE - 1)]
    is_same = entry >> _FILL_TIME_BITS == key // FILL_TABLE & 0xFFFFF
    return entry & ((1 << _FILL_TIME_BITS) - 1) if is_same else 0


@inlined
def _channel_queue(chip: Any, queue: int, line: int, time: float, cycles: float) -> float:
    channel = remainder((line >> 1) + scramble(line >> 8), chip.memory_channels)
    free = f64_at(chip.channel_free + 8 * (channel * _QUEUES + queue))
    free[0] = served(chip, free[0], cycles)
    return max(time, free[0])


@inlined
def _l2_channel(chip: Any, die: Any, line: int, time: float, cycles: float) -> float:
    channel = remainder((line >> 1) + scramble(line >> 5), chip.l2_channels)
    die.l2_free[channel] = served(chip, die.l2_free[channel], cycles)
    return max(time, die.l2_free[channel])


@inlined
def _translate(chip: Any, xcd: int, line: int, time: float) -> float:
    page = line >> _PAGE_LINES_SHIFT
    is_known = touch(plain_set(chip.tlb, xcd, 0), chip.tlb.ways, page, 1)
    return time if is_known else time + chip.tlb_miss_cycles


@inlined
def _probe(chip: Any, writer: int, line: int, sectors: int, time: float) -> float:
    """A write is not done until each other die that holds the data has given it up."""
    first, stride = l2_set(chip.l2, 0, line), chip.l2.sets * chip.l2.ways * 4
    for xcd in range(chip.xcds):
        if xcd != writer and invalidate(first + xcd * stride, chip.l2.ways, line, sectors):
            die = die_at(chip.dies + xcd * DIE_BYTES)
            die.probe_free = served(chip, die.probe_free, chip.probe_cycles)
            time = max(time, die.probe_free)
            chip.events.probes += 1
    return time


@internal
def _access_infinity_cache(chip: Any, line: int, sectors: int, dirty: int, time: float) -> float:
    """Read sectors, and make those in `dirty` dirty. Writes that read nothing have no sectors."""
    cache, events = chip.infinity_cache, chip.events
    flags = sectors | dirty | dirty << DIRTY_SHIFT
    held = touch(infinity_cache_set(cache, line), cache.ways, line, flags)
    missing = sectors & ~held
    events.infinity_cache_fills += held == 0
    events.infinity_cache_reads += sectors != 0
    events.infinity_cache_hits += sectors != 0 and missing == 0
    hbm_bytes = _sector_bytes(missing) + _sector_bytes(dirty & ~(held >> DIRTY_SHIFT))
    size = _sector_bytes(sectors | dirty) + hbm_bytes * chip.infinity_cache_refill_cost
    time = _channel_queue(chip, _CACHE_QUEUE, line, time, size * chip.infinity_cache_pace)
    if hbm_bytes:
        events.hbm_bytes += hbm_bytes
        time = _channel_queue(chip, _HBM_QUEUE, line, time, hbm_bytes * chip.hbm_pace)
    if missing:
        time += chip.infinity_cache_miss_cycles
        note_fill(chip, _INFINITY_CACHE_OWNER, line, time)
    elif sectors:
        time = max(time, fill_arrival(chip, _INFINITY_CACHE_OWNER, line))
    return time


@internal
def read_l2(chip: Any, xcd: int, line: int, sectors: int, time: float, reach: int) -> float:
    die, events = die_at(chip.dies + xcd * DIE_BYTES), chip.events
    size = _sector_bytes(sectors)
    events.l2_reads += 1
    events.l2_read_bytes += size
    time = _l2_channel(chip, die, line, time, size * chip.l2_read_pace)
    missing = sectors
    if reach != Reach.FABRIC:
        missing &= ~touch(l2_set(chip.l2, xcd, line), chip.l2.ways, line, sectors)
    if not missing:
        events.l2_hits += 1
        return max(time, fill_arrival(chip, xcd, line))
    size = _sector_bytes(missing)
    events.fabric_read_bytes += size
    die.read_free = served(chip, die.read_free, size * chip.fabric_read_pace)
    time = _translate(chip, xcd, line, max(time, die.read_free))
    time = _access_infinity_cache(chip, line, missing, 0, time)
    time += chip.l2_miss_cycles
    note_fill(chip, xcd, line, time)
    return time


@internal
def write_l2(
    chip: Any, xcd: int, line: int, sectors: int, is_partial: int, time: float, reach: int
) -> float:
    die, events = die_at(chip.dies + xcd * DIE_BYTES), chip.events
    size = _sector_bytes(sectors)
    events.l2_write_bytes += size
    time = _l2_channel(chip, die, line, time, size * chip.l2_write_pace)
    leaving = sectors
    if reach != Reach.FABRIC:
        flags = sectors << DIRTY_SHIFT | (0 if is_partial else sectors)
        held = touch(l2_set(chip.l2, xcd, line), chip.l2.ways, line, flags)
        leaving &= ~(held >> DIRTY_SHIFT) & BOTH_SECTORS
    if not leaving:
        return time
    size = _sector_bytes(leaving)
    events.fabric_write_bytes += size
    die.write_free = served(chip, die.write_free, size * chip.fabric_write_pace)
    sent = _probe(chip, xcd, line, leaving, max(_translate(chip, xcd, line, time), die.write_free))
    drained = _access_infinity_cache(chip, line, 0, leaving, sent)
    chip.end = max(chip.end, drained + chip.l2_miss_cycles)  # a launch ends by flushing L2
    if reach == Reach.FABRIC:
        return drained + chip.l2_miss_cycles
    return max(time, drained - chip.write_buffer_cycles)


@internal
def run_atomics(chip: Any, xcd: int, sector: int, steps: int, time: float) -> float:
    """Global atomics run at the Infinity Cache, one after another on the same sector."""
    line, mask = sector >> 1, 1 << (sector & 1)
    arrival = _access_infinity_cache(chip, line, mask, mask, _translate(chip, xcd, line, time))
    time = _channel_queue(chip, _ATOMIC_QUEUE, line, arrival, steps * chip.atomic_channel_cycles)
    free = f64_at(chip.atomic_free + 8 * (scramble(sector) & (ATOMIC_TABLE - 1)))
    free[0] = served(chip, free[0], steps * chip.atomic_line_cycles)
    time = max(time, free[0])
    chip.events.atomic_requests += steps
    chip.events.atomic_queue_cycles += (time - arrival) * steps
    return time + chip.l2_miss_cycles
