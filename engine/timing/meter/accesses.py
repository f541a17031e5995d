"""An observer round the launch's own. It sees how well each access uses its lines, and can put a
cheaper access in its place in the trace. The data still moves as the kernel says."""

from typing import Any

import numpy as np

from engine.emulator.scheduler import wave_at
from engine.emulator.state import ADDRESS_BYTES, PAGE_SHIFT, Access
from engine.gpu import LINE_BYTES, SECTOR_BYTES
from engine.support.native import (
    call_with_five,
    callback,
    copy_bytes,
    i64_at,
    inlined,
    internal,
    lowest_bit,
    u8_at,
    u32_at,
    word,
)
from engine.timing.cu.lds_banks import CYCLE_BITS
from engine.timing.memory.hashing import scramble
from engine.timing.meter.records import (
    COST_BYTES,
    REMEMBERED_LOADS,
    Remedy,
    cost_at,
    meter_at,
)
from engine.timing.trace import COUNT_BITS, observer_state_at

_PRIVATE_SECTORS = 1 << 14


@internal
def _runs(wave: Any, lanes: int, lane_bytes: int) -> tuple[int, int, int]:
    """The bytes that lanes ask for, those of their first unbroken run, and the distance from run to
    run, which is 0 if that is uneven."""
    start = last = i64_at(wave.addresses)[lowest_bit((lanes,))]
    asked, run_bytes, stride, runs = lane_bytes, lane_bytes, 0, 1
    while lanes:
        address = i64_at(wave.addresses)[lowest_bit((lanes,))]
        lanes &= lanes - 1
        asked += lane_bytes * (address != last)
        if address != last and address != last + lane_bytes:
            if runs == 1:
                stride = address - start
            elif runs == 2 and stride != address - start:
                stride = 0
            start, runs = address, runs + 1
        elif runs == 1:
            run_bytes = address + lane_bytes - start
        last = address
    return asked, run_bytes, stride


@inlined
def _buffer_of(wave: Any, address: int) -> tuple[int, int]:
    extent = i64_at(wave.extents + 16 * (address >> PAGE_SHIFT))
    return extent[0], extent[1]


@inlined
def _coalesce(wave: Any, first: int, lane_bytes: int, run_bytes: int, stride: int) -> None:
    """A buffer that is read with a stride is taken to be transposed in place, which keeps its
    footprint and its reuse. Scattered lanes are taken to follow the first."""
    base, end = _buffer_of(wave, first)
    rows = -((base - end) // (64 * max(stride, 1))) * 64
    for lane in range(64):
        offset = (first - base) // (64 * lane_bytes) * 64 * lane_bytes + lane * lane_bytes
        if stride > run_bytes:
            row, column = divmod(i64_at(wave.addresses)[lane] - base, stride)
            offset = (column // run_bytes * rows + row) * run_bytes + column % run_bytes
        i64_at(wave.addresses)[lane] = base + offset


@inlined
def _is_repeat(meter: Any, first: int, lines: int) -> bool:
    """Whether the die has lately made the same load."""
    tag = (first << 16 | lines) + 1
    cell = i64_at(meter.loads + 8 * (scramble(first >> 2 ^ first >> 30) % REMEMBERED_LOADS))
    is_same, cell[0] = cell[0] == tag, tag
    return is_same


@callback
def observe(wave_address: int, index: int, access: int, lanes: int, lane_bytes: int) -> None:
    wave = wave_at(wave_address)
    meter, entry = meter_at(observer_state_at(wave.observer_state).meter), wave.trace
    call_with_five((meter.observer, wave_address, index, access, lanes, lane_bytes))
    remedy, cost = u8_at(meter.remedies)[index], cost_at(meter.costs + index * COST_BYTES)
    if access == Access.SCALAR_LOAD:
        return
    if access >= Access.LDS_READ:
        conflicts, cycles = divmod(word(entry, 1), 1 << CYCLE_BITS)
        cost.bank_cycles += cycles
        cost.conflict_cycles += conflicts
        if remedy != Remedy.NO_CONFLICTS or not conflicts:
            return
        copy_bytes((meter.real_addresses, wave.addresses, ADDRESS_BYTES))
        for lane in range(64):
            u32_at(wave.addresses)[lane] = lane * (16 if lane_bytes > 8 else max(lane_bytes, 4))
    else:
        first, lines = (
            i64_at(wave.addresses)[lowest_bit((lanes,))],
            word(entry, 1) % (1 << COUNT_BITS),
        )
        asked, run_bytes, stride = _runs(wave, lanes, lane_bytes)
        needed = min(-(-asked // LINE_BYTES), lines)
        is_repeat = access == Access.LOAD and _is_repeat(meter, first, lines)
        cost.accesses += 1
        cost.lines += lines
        cost.needed_lines += needed
        cost.repeats += is_repeat
        if remedy == Remedy.DROPPED or (remedy == Remedy.NO_REPEATS and is_repeat):
            wave.trace = entry
            return
        is_scattered = lines > needed and run_bytes < min(asked, LINE_BYTES)
        if remedy != Remedy.UNCONTENDED and not (remedy == Remedy.COALESCED and is_scattered):
            return
        copy_bytes((meter.real_addresses, wave.addresses, ADDRESS_BYTES))
        if remedy == Remedy.COALESCED:
            _coalesce(wave, first, lane_bytes, run_bytes, stride)
        else:  # one lane speaks for all, on a sector that is nearly the wave's own
            owner = np.int64(wave.hardware_id) + (np.int64(wave.xcc_id) << 16)
            sector = scramble(owner) % _PRIVATE_SECTORS
            i64_at(wave.addresses)[0], lanes = _buffer_of(wave, first)[0] + sector * SECTOR_BYTES, 1
    wave.trace = entry
    call_with_five((meter.tracer, wave_address, index, access, lanes, lane_bytes))
    copy_bytes((wave.addresses, meter.real_addresses, ADDRESS_BYTES))
