"""Turning the addresses of a memory instruction into a trace entry.

After its first word (see engine.emulator.state) an entry holds:

    LDS           the bank cycles
    scalar load   the first and the last sector
    load, store   a count, the bytes per lane and whether they leave gaps; then lines or sectors
    atomic        a count and the bytes per lane; then pairs of words (sector, serial steps)
"""

from typing import Any

from engine.emulator.scheduler import wave_at
from engine.emulator.state import TRACE_KIND_BITS, WAVE, Access
from engine.native import callback, count_bits, i64_at, inlined, lowest_bit, u32_at
from engine.timing.lds_banks import bank_cycles
from engine.timing.records import LINE_SHIFT, SECTOR_SHIFT
from engine.timing.vectors import block_changes, block_crossings, matching_addresses

COUNT_BITS, PARTIAL_BIT = 8, 16
ADDRESSES = WAVE.fields["addresses"][1]  # type: ignore[index]
_LDS_ADDRESSES = WAVE.fields["lds_addresses"][1]  # type: ignore[index]


@inlined
def coalesce(output: int, addresses: int, lanes: int, lane_bytes: int, shift: int) -> int:
    """List the blocks that lanes ask for. The hardware merges only neighbours' requests."""
    blocks = u32_at(output)
    crossing = block_crossings((addresses, shift, lane_bytes)) & lanes
    asking = (block_changes((addresses, shift)) | ~(lanes << 1)) & lanes | crossing
    count, previous = 0, -1
    while asking:
        lane = lowest_bit((asking,))
        asking &= asking - 1
        block = i64_at(addresses)[lane] >> shift
        blocks[count] = block
        count += block != previous
        previous = block
        if crossing >> lane & 1:
            blocks[count] = previous = block + 1
            count += 1
    return count


@inlined
def _serialise(pairs: Any, addresses: int, lanes: int, lane_bytes: int) -> int:
    """A request carries a sector's worth of lanes. Those on one word go in turn."""
    count, together = 0, 16 if lane_bytes <= 4 else 8
    for first in range(0, 64, together):
        opened, row = count, first & -16
        waiting = (lanes >> first & ((1 << together) - 1)) << (first - row)
        while waiting:
            address = i64_at(addresses)[row + lowest_bit((waiting,))]
            same = matching_addresses((addresses + 8 * row, address)) & waiting
            waiting ^= same
            sector, pair = address >> SECTOR_SHIFT, opened
            while pair < count and pairs[2 * pair] != sector:
                pair += 1
            if pair == count:
                pairs[2 * pair], pairs[2 * pair + 1] = sector, 0
                count += 1
            pairs[2 * pair + 1] = max(pairs[2 * pair + 1], count_bits((same,)))
    return count


@callback
def record_access(wave_address: int, index: int, access: int, lanes: int, lane_bytes: int) -> None:
    wave = wave_at(wave_address)
    words, addresses = u32_at(wave.trace), wave_address + ADDRESSES
    words[0] = index << TRACE_KIND_BITS | access
    if access >= Access.LDS_READ:
        lds_addresses = wave_address + _LDS_ADDRESSES
        words[1] = bank_cycles(wave.observer_state, lds_addresses, access, lanes, lane_bytes)
        wave.trace += 8
    elif access == Access.SCALAR_LOAD:
        words[1] = wave.addresses[0] >> SECTOR_SHIFT
        words[2] = (wave.addresses[0] + lane_bytes - 1) >> SECTOR_SHIFT
        wave.trace += 12
    elif access == Access.ATOMIC:
        count = _serialise(u32_at(wave.trace + 8), addresses, lanes, lane_bytes)
        words[1] = lane_bytes << COUNT_BITS | count
        wave.trace += 8 + 8 * count
    else:
        shift = LINE_SHIFT if access == Access.LOAD else SECTOR_SHIFT
        count = coalesce(wave.trace + 8, addresses, lanes, lane_bytes, shift)
        is_partial = count_bits((lanes,)) * lane_bytes < count << shift
        words[1] = is_partial << PARTIAL_BIT | lane_bytes << COUNT_BITS | count
        wave.trace += 8 + 4 * count
