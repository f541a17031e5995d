"""Turning the addresses of a memory instruction into a trace entry.

After its first word (see engine.emulator.state) an entry holds:

    LDS           the bank cycles
    scalar load   the first and the last sector
    load          a count, the bytes per lane and whether lanes are scattered; then lines
    store         the same; then pairs of words (line, a bit for each dword written)
    atomic        the same; then pairs of words (sector, serial steps)
"""

from typing import Any

import numpy as np

from engine.emulator.scheduler import wave_at
from engine.emulator.state import TRACE_KIND_BITS, Access
from engine.gpu import LINE_SHIFT, SECTOR_SHIFT
from engine.support.native import (
    callback,
    count_bits,
    i64_at,
    inlined,
    lowest_bit,
    record_viewer,
    u32_at,
)
from engine.support.vectors import (
    all_follow,
    block_changes,
    block_crossings,
    matching_addresses,
    steps_of,
)
from engine.timing.cu.lds_banks import LDS_BANKS, bank_cycles

COUNT_BITS, SCATTERED_BIT = 8, 16
_FIRST_OF_QUADS = 0x1111_1111_1111_1111
_FEW_RUNS = 8
# The state of an observer that traces. One that does more has `extra` for itself.
OBSERVER_STATE = np.dtype([("extra", np.int64), ("meter", np.int64), ("lds", LDS_BANKS)])
observer_state_at = record_viewer(OBSERVER_STATE)
_BANKS = OBSERVER_STATE.fields["lds"][1]  # type: ignore[index]


def new_observer_state(lds_banks: int, extra: int = 0) -> np.ndarray:
    state = np.zeros(1, OBSERVER_STATE)
    state["extra"], state["lds"]["banks"] = extra, lds_banks
    return state


@inlined
def _coalesce(lines: Any, addresses: int, lanes: int, lane_bytes: int) -> int:
    """List the lines that lanes ask for. The hardware merges only neighbours' requests."""
    crossing = block_crossings((addresses, LINE_SHIFT, lane_bytes)) & lanes
    asking = (block_changes((addresses, LINE_SHIFT)) | ~(lanes << 1)) & lanes | crossing
    count, previous = 0, -1
    while asking:
        lane = lowest_bit((asking,))
        asking &= asking - 1
        line = i64_at(addresses)[lane] >> LINE_SHIFT
        lines[count] = line
        count += line != previous
        previous = line
        if crossing >> lane & 1:
            lines[count] = previous = line + 1
            count += 1
    return count


@inlined
def _lines_of_runs(lines: Any, addresses: int, lanes: int, lane_bytes: int, joined: int) -> int:
    """As `_coalesce`, but quicker if most lanes are `joined` to the bytes of the lane below."""
    starts, ends = lanes & ~joined, lanes & ~(joined >> 1 & 0x7FFF_FFFF_FFFF_FFFF)
    count, previous = 0, -1
    while starts:
        first = i64_at(addresses)[lowest_bit((starts,))] >> LINE_SHIFT
        last = (i64_at(addresses)[lowest_bit((ends,))] + lane_bytes - 1) >> LINE_SHIFT
        starts, ends = starts & starts - 1, ends & ends - 1
        line = first + (first == previous)
        while line <= last:
            lines[count] = line
            count, line = count + 1, line + 1
        previous = last
    return count


@inlined
def _written_dwords(pairs: Any, addresses: int, lanes: int, lane_bytes: int, follows: int) -> int:
    """`follows` has the lanes that go on where the lane below ends."""
    starts, ends = lanes & ~follows, lanes & ~(follows >> 1 & 0x7FFF_FFFF_FFFF_FFFF)
    count, previous = 0, -1
    while starts:
        start = i64_at(addresses)[lowest_bit((starts,))]
        end = i64_at(addresses)[lowest_bit((ends,))] + lane_bytes
        starts, ends = starts & starts - 1, ends & ends - 1
        while start < end:
            line = start >> LINE_SHIFT
            stop = min(end, line + 1 << LINE_SHIFT)
            dwords = (2 << (stop - 1 >> 2 & 31)) - (1 << (start >> 2 & 31))
            if line != previous:
                pairs[2 * count], pairs[2 * count + 1] = line, 0
                count += 1
            pairs[2 * count - 1] |= dwords
            start, previous = stop, line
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


@inlined
def _record_vector(wave: Any, addresses: int, access: int, lanes: int, lane_bytes: int) -> None:
    blocks, neighbours = wave.trace + 8, lanes & lanes << 1
    span = i64_at(addresses)[63] - i64_at(addresses)[0]
    if span == 63 * lane_bytes and all_follow((addresses, lane_bytes)):
        follows = neighbours
    else:
        follows = steps_of((addresses, lane_bytes)) & neighbours
    joined = follows if follows == neighbours else follows | steps_of((addresses, 0)) & neighbours
    is_scattered = neighbours & ~joined & ~_FIRST_OF_QUADS != 0
    if access == Access.LOAD and count_bits((lanes & ~joined,)) <= _FEW_RUNS:
        count = _lines_of_runs(u32_at(blocks), addresses, lanes, lane_bytes, joined)
    elif access == Access.LOAD:
        count = _coalesce(u32_at(blocks), addresses, lanes, lane_bytes)
    elif access == Access.STORE:
        count = _written_dwords(u32_at(blocks), addresses, lanes, lane_bytes, follows)
    else:
        count = _serialise(u32_at(blocks), addresses, lanes, lane_bytes)
    u32_at(wave.trace)[1] = is_scattered << SCATTERED_BIT | lane_bytes << COUNT_BITS | count
    wave.trace = blocks + count * (4 if access == Access.LOAD else 8)


@inlined
def append_entry(wave_address: int, index: int, access: int, lanes: int, lane_bytes: int) -> None:
    wave = wave_at(wave_address)
    words, addresses = u32_at(wave.trace), wave.addresses
    words[0] = index << TRACE_KIND_BITS | access
    if access >= Access.LDS_READ:
        words[1] = bank_cycles(wave.observer_state + _BANKS, addresses, access, lanes, lane_bytes)
        wave.trace += 8
    elif access == Access.SCALAR_LOAD:
        words[1] = i64_at(addresses)[0] >> SECTOR_SHIFT
        words[2] = (i64_at(addresses)[0] + lane_bytes - 1) >> SECTOR_SHIFT
        wave.trace += 12
    else:
        _record_vector(wave, addresses, access, lanes, lane_bytes)


@callback
def record_access(wave_address: int, index: int, access: int, lanes: int, lane_bytes: int) -> None:
    append_entry(wave_address, index, access, lanes, lane_bytes)
