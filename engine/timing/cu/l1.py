"""A CU's vector L1. It writes through, and returns loads in order.

Each function returns the cycle at which an access completes, as far as that is known.
"""

from typing import Any

from engine.emulator.state import TRACE_KIND_BITS, Access
from engine.gpu import SECTOR_BYTES
from engine.support.native import clear_bytes, count_bits, inlined, internal, word
from engine.timing.cu.tlb import translate
from engine.timing.memory.atomics import send_atomic
from engine.timing.memory.hashing import remainder, spread
from engine.timing.memory.l2 import prefetch_set, read_l2, write_back, write_l2
from engine.timing.memory.link import await_answer, request_of
from engine.timing.memory.sectors import sectors_of
from engine.timing.memory.tags import BOTH_SECTORS, WAY_BYTES, look_up, set_at
from engine.timing.records import (
    COMPUTE_UNIT,
    L1_BANKS,
    MOST_MISSES,
    PENDING,
    Fence,
    Reach,
)
from engine.timing.trace import COUNT_BITS, SCATTERED_BIT

_KIND_MASK, _COUNT_MASK = (1 << TRACE_KIND_BITS) - 1, (1 << COUNT_BITS) - 1
_BANK_MISSES = MOST_MISSES // L1_BANKS
_MISS_CELLS = COMPUTE_UNIT.fields["miss_cells"][1]  # type: ignore[index]


@inlined
def empty_l1(chip: Any, cu: Any) -> None:
    clear_bytes((cu.l1, chip.l1.sets * chip.l1.width * WAY_BYTES))


@inlined
def _bank_of(chip: Any, line: int) -> int:
    return spread(line, L1_BANKS) if chip.l1_hashes_banks else line & (L1_BANKS - 1)


@inlined
def _miss_place(bank: int, number: int) -> int:
    return (number & (_BANK_MISSES - 1)) * L1_BANKS + bank


@inlined
def _oldest_miss(chip: Any, cu: Any, bank: int) -> int:
    """The cell of the miss that must return before another can leave that bank."""
    return cu.miss_cells[_miss_place(bank, cu.misses[bank] - (chip.l1_outstanding_misses >> 2))]


@inlined
def awaits_room(chip: Any, cu: Any) -> bool:
    """Whether a bank is full of misses, and the fabric has yet to tell until when."""
    cells = 0
    for bank in range(L1_BANKS):
        cells |= _oldest_miss(chip, cu, bank)
    return cells < 0


@inlined
def _load_lines(
    chip: Any, die: Any, cu: Any, operation: Any, lines: int, count: int, start: float
) -> float:
    cache, done, hits = chip.l1, start, 0
    delay = float(chip.l1_miss_cycles + chip.l1_latency_cycles)
    for place in range(count):
        line = word(lines, place)
        tags = set_at(cache, cu.l1, remainder(line, cache.sets))
        if operation.reach == Reach.L1 and look_up(cache, tags, line, 0)[1] == line:
            hits += 1
            continue
        bank = _bank_of(chip, line)
        oldest = _oldest_miss(chip, cu, bank)
        returned = float(oldest - chip.origin)
        if oldest < 0:  # one of this very instruction's
            returned = request_of(die, -oldest - 1).time + chip.l2_miss_cycles
            returned += chip.read_delay
        departure = max(start, cu.fill_free, returned + chip.l1_miss_cycles if oldest else 0)
        cu.fill_free = departure + die.miss_cycles
        cu.l1_free = max(cu.l1_free, departure)
        cell = cu.address + _MISS_CELLS + 8 * _miss_place(bank, cu.misses[bank])
        cu.misses[bank] += 1
        departure = translate(chip, die, cu, line, departure)
        done = max(done, read_l2(chip, die, operation, line, BOTH_SECTORS, departure, delay, cell))
    die.events.l1_reads += count
    die.events.l1_hits += hits
    cu.mostly_hits = 4 * hits > 3 * count
    return done


@inlined
def _store_lines(
    chip: Any, die: Any, cu: Any, operation: Any, pairs: int, count: int, start: float
) -> float:
    done, delay = start, float(chip.store_latency_cycles)
    for place in range(count):
        line, dwords = word(pairs, 2 * place), word(pairs, 2 * place + 1)
        requests = count_bits((sectors_of(dwords),))
        departure = max(start, cu.write_free)
        cu.write_free = departure + requests * SECTOR_BYTES * chip.l1_write_pace
        cu.l1_free = max(cu.l1_free, departure)
        departure = translate(chip, die, cu, line, departure)
        done = max(done, write_l2(chip, die, operation, line, dwords, departure, delay))
        die.events.l1_writes += requests
    return done


@inlined
def _send_atomics(chip: Any, die: Any, cu: Any, pairs: int, count: int, start: float) -> float:
    delay = float(chip.l1_miss_cycles + chip.l1_latency_cycles)
    for place in range(count):
        sector, steps = word(pairs, 2 * place), word(pairs, 2 * place + 1)
        departure = max(start, cu.write_free)
        cu.write_free = departure + SECTOR_BYTES * chip.l1_write_pace
        cu.l1_free = max(cu.l1_free, departure)
        departure = translate(chip, die, cu, sector >> 1, departure)
        send_atomic(chip, die, sector, steps, departure, delay)
    return start + delay


@inlined
def _busiest_bank(chip: Any, lines: int, count: int) -> int:
    lookups = 0  # 16 bits for each bank
    for place in range(count):
        lookups += 1 << 16 * _bank_of(chip, word(lines, place))
    return max(lookups & 0xFFFF, lookups >> 16 & 0xFFFF, lookups >> 32 & 0xFFFF, lookups >> 48)


@inlined
def prepare_access(chip: Any, die: Any, cu: Any, wave: Any) -> None:
    """The wave's next trace entry will soon be timed. This only warms the host's cache."""
    access, count = word(wave.cursor, 0) & _KIND_MASK, word(wave.cursor, 1) & _COUNT_MASK
    if access == Access.STORE or (access == Access.LOAD and not cu.mostly_hits):
        step = 1 if access == Access.LOAD else 2
        for place in range(count):
            prefetch_set(chip, die, word(wave.cursor + 8, place * step))


@internal
def access_vector(
    chip: Any, die: Any, cu: Any, wave: Any, operation: Any, access: int, time: int
) -> tuple[float, float]:
    """Times a trace entry. Also returns the cycles that its data takes to come back."""
    header, blocks = word(wave.cursor, 1), wave.cursor + 8
    count, lane_bytes = header & _COUNT_MASK, header >> COUNT_BITS & 0xFF
    wave.cursor += 8 + count * (4 if access == Access.LOAD else 8)
    cycles = 64 * max(lane_bytes, 4) * chip.l1_pace
    if header >> SCATTERED_BIT:
        cycles = max(cycles, chip.l1_scatter_cycles)
    if access == Access.LOAD:
        cycles = max(cycles, _busiest_bank(chip, blocks, count) * chip.l1_lookup_cycles)
    start = max(cu.l1_free, time)
    cu.l1_free = start + cycles
    die.events.l1_cycles += cycles
    if access == Access.LOAD:
        done = _load_lines(chip, die, cu, operation, blocks, count, start)
        return max(done, start + cycles + chip.l1_latency_cycles), cycles
    if access == Access.STORE:
        return _store_lines(chip, die, cu, operation, blocks, count, start), 0.0
    return _send_atomics(chip, die, cu, blocks, count, start), 0.0


@internal
def run_fence(chip: Any, die: Any, cu: Any, fence: int, time: int) -> float:
    """An acquire empties L1. A release ends when all that the die has written is in memory."""
    start = max(cu.l1_free, time)
    if fence == Fence.ACQUIRE:
        empty_l1(chip, cu)
        return start + chip.l1_latency_cycles
    delay, sent_before = float(chip.store_latency_cycles), die.request_count
    write_back(chip, die, start, float(PENDING))
    if die.request_count > sent_before:
        await_answer(die, -die.request_count, delay, 0)
    return max(start, die.write_free, die.written) + delay
