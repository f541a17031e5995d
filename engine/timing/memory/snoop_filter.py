"""Keeping the L2s coherent. Data that reaches the fabric sends a probe to each die that has read
its line and still holds it, the writer's own included.

The filter knows exactly what each L2 holds. The sharers that the Infinity Cache notes merely spare
the host most look-ups.
"""

from typing import Any

import numpy as np

from engine.support.native import count_bits, inlined, lowest_bit
from engine.timing.memory.infinity_cache import tags_of
from engine.timing.memory.l2 import has_fetched, invalidate
from engine.timing.memory.link import served
from engine.timing.memory.tags import sharers_of
from engine.timing.records import (
    DIE_BYTES,
    FABRIC_BYTES,
    PROBE_BYTES,
    Kind,
    die_at,
    fabric_at,
    probe_at,
)

_EVERY_EIGHTH_DIE = 0x0101_0101  # a byte of sharers stands for up to 32 dies


@inlined
def note_reader(chip: Any, request: Any, way: int, die: int) -> None:
    if way >= 0:
        sharers_of(chip.infinity_cache, tags_of(chip, request.set))[way] |= 1 << (die & 7)


@inlined
def snoop(chip: Any, fabric: Any, channel: Any, request: Any, way: int, time: float) -> float:
    """When a write has taken the line from those who hold it."""
    sharers: Any = 0xFF
    if way >= 0:
        noted = sharers_of(chip.infinity_cache, tags_of(chip, request.set))
        sharers, noted[way] = np.int64(noted[way]), 0
    sharers = sharers * _EVERY_EIGHTH_DIE & ((1 << chip.xcds) - 1)
    count, holders = chip.own_snoop_share * (request.kind == Kind.WRITE_OF_FETCHED), 0
    while sharers:
        index = lowest_bit((sharers,))
        sharers &= sharers - 1
        die = die_at(chip.dies + index * DIE_BYTES)
        holders |= has_fetched(chip, die, np.int64(request.line)) << index
    if holders:
        probe = probe_at(fabric.probes + fabric.probe_count * PROBE_BYTES)
        probe.line, probe.dies = request.line, holders
        fabric.probe_count += 1
    count += count_bits((holders,))
    if not count:
        return time
    fabric.events.probes += int(count * 256) / 256  # such sums are the same in any order
    channel.snoop_free = served(chip, channel.snoop_free, count * chip.probe_cycles)
    return max(time, channel.snoop_free)


@inlined
def take_probes(chip: Any, die: Any) -> None:
    for part in range(chip.fabric_parts if chip.probe_count else 0):
        fabric = fabric_at(chip.fabric + part * FABRIC_BYTES)
        for number in range(fabric.probe_count):
            probe = probe_at(fabric.probes + number * PROBE_BYTES)
            if np.int64(probe.dies) >> die.index & 1:
                invalidate(chip, die, np.int64(probe.line))
