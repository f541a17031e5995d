"""A CU's paths to memory: the LDS, the scalar cache and the vector L1.

Each function times one trace entry, moves the wave's cursor past it, and returns the cycle at
which the access completes.
"""

from typing import Any

from engine.emulator.state import Access
from engine.native import inlined, internal, word
from engine.timing.caches import BOTH_SECTORS, plain_set, touch
from engine.timing.fabric import fill_arrival, note_fill, read_l2, run_atomics, write_l2
from engine.timing.lds_banks import CYCLE_BITS
from engine.timing.records import LINE_BYTES, MOST_MISSES, SECTOR_BYTES, Reach
from engine.timing.trace import COUNT_BITS, PARTIAL_BIT

_L1_BANKS = 4
_FIRST_SCALAR_CACHE_OWNER = 64  # after the dies


@inlined
def use_lds(chip: Any, cu: Any, cycles: int, time: int) -> float:
    busy = cycles + chip.lds_issue_cycles
    cu.lds_free = max(cu.lds_free, time) + busy
    chip.events.lds_cycles += busy
    return cu.lds_free + chip.lds_latency_cycles


@inlined
def take_lds_cycles(chip: Any, wave: Any) -> int:
    cycles = word(wave.cursor, 1)
    wave.cursor += 8
    chip.events.lds_conflict_cycles += cycles >> CYCLE_BITS
    return cycles & ((1 << CYCLE_BITS) - 1)


@inlined
def load_scalar(chip: Any, cu: Any, wave: Any, time: int) -> float:
    entry, cache, done = wave.cursor, chip.scalar_cache, float(time)
    wave.cursor += 12
    instance = cu.index >> 1
    owner = _FIRST_SCALAR_CACHE_OWNER + instance
    for sector in range(word(entry, 1), word(entry, 2) + 1):
        chip.events.scalar_reads += 1
        # Its lines are one sector long.
        if touch(plain_set(cache, instance, sector), cache.ways, sector, 1):
            chip.events.scalar_hits += 1
            done = max(done, fill_arrival(chip, owner, sector))
        else:
            arrival = read_l2(chip, cu.xcd, sector >> 1, 1 << (sector & 1), float(time), 0)
            note_fill(chip, owner, sector, arrival + chip.scalar_miss_cycles)
            done = max(done, arrival + chip.scalar_miss_cycles)
    return done + chip.scalar_latency_cycles


@inlined
def _load_lines(chip: Any, cu: Any, lines: int, count: int, start: float, reach: int) -> float:
    cache, done, hits = chip.l1, start, 0
    for place in range(count):
        line = word(lines, place)
        if reach == Reach.L1 and touch(plain_set(cache, cu.index, line), cache.ways, line, 1):
            hits += 1
            continue
        oldest = (cu.misses - chip.l1_outstanding_misses) & (MOST_MISSES - 1)
        departure = max(start, cu.fill_free, cu.miss_done[oldest])
        cu.fill_free = departure + LINE_BYTES * chip.fill_pace
        cu.l1_free = max(cu.l1_free, departure)
        arrival = read_l2(chip, cu.xcd, line, BOTH_SECTORS, departure, reach) + chip.l1_miss_cycles
        done = max(done, arrival)
        cu.miss_done[cu.misses & (MOST_MISSES - 1)] = done
        cu.misses += 1
    chip.events.l1_reads += count
    chip.events.l1_hits += hits
    return done


@inlined
def _store_sectors(
    chip: Any, cu: Any, sectors: int, count: int, is_partial: int, start: float, reach: int
) -> float:
    done, place = start, 0
    while place < count:
        sector = word(sectors, place)
        is_whole_line = (
            sector & 1 == 0 and place + 1 < count and word(sectors, place + 1) == sector + 1
        )
        mask = BOTH_SECTORS if is_whole_line else 1 << (sector & 1)
        place += 1 + is_whole_line
        departure = max(start, cu.write_free)
        cu.write_free = departure + (1 + is_whole_line) * SECTOR_BYTES * chip.fill_pace
        cu.l1_free = max(cu.l1_free, departure)
        done = max(done, write_l2(chip, cu.xcd, sector >> 1, mask, is_partial, departure, reach))
    chip.events.l1_writes += count
    return done + chip.l1_miss_cycles


@inlined
def _busiest_bank(lines: int, count: int) -> int:
    lookups = 0  # 16 bits for each bank
    for place in range(count):
        lookups += 1 << 16 * (word(lines, place) & (_L1_BANKS - 1))
    return max(lookups & 0xFFFF, lookups >> 16 & 0xFFFF, lookups >> 32 & 0xFFFF, lookups >> 48)


@internal
def access_vector(chip: Any, cu: Any, wave: Any, access: int, time: int, reach: int) -> float:
    header, blocks = word(wave.cursor, 1), wave.cursor + 8
    count, lane_bytes = header & ((1 << COUNT_BITS) - 1), header >> COUNT_BITS & 0xFF
    wave.cursor += 8 + count * (8 if access == Access.ATOMIC else 4)
    cycles = 64 * max(lane_bytes, 4) * chip.l1_pace
    if access == Access.LOAD:
        cycles = max(cycles, _busiest_bank(blocks, count) * chip.l1_lookup_cycles)
    start = max(cu.l1_free, time)
    cu.l1_free = start + cycles
    chip.events.l1_cycles += cycles
    if access == Access.LOAD:
        done = max(_load_lines(chip, cu, blocks, count, start, reach), start + cycles)
        # Loads return in order, so a hit waits for any wave's earlier miss, its own line's too.
        cu.l1_returned = done = max(done, cu.l1_returned + cycles)
    elif access == Access.STORE:
        done = _store_sectors(chip, cu, blocks, count, header >> PARTIAL_BIT, start, reach)
    else:
        done = start
        for pair in range(count):
            sector, steps = word(blocks, 2 * pair), word(blocks, 2 * pair + 1)
            done = max(done, run_atomics(chip, cu.xcd, sector, steps, start))
        done += chip.l1_miss_cycles
    return done + chip.l1_latency_cycles
