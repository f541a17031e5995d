"""The fabric, which serves what the dies have sent in a quantum.

Channels do not affect each other, so host threads can each serve a part of them.
"""

from typing import Any

import numpy as np

from engine.support.crew import claim, crew_at, run_job
from engine.support.native import callback, count_bits, inlined, lowest_bit, prefetch
from engine.support.vectors import ranks_below
from engine.timing.memory.atomics import run_atomic
from engine.timing.memory.hashing import spread
from engine.timing.memory.infinity_cache import access_slice, tags_of
from engine.timing.memory.link import request_of
from engine.timing.memory.sectors import full_sectors, sectors_of
from engine.timing.memory.snoop_filter import note_reader, snoop
from engine.timing.records import (
    CHANNEL_BYTES,
    DIE_BYTES,
    FABRIC_BYTES,
    PENDING,
    Kind,
    channel_at,
    chip_at,
    die_at,
    fabric_at,
)
from engine.timing.usual import usual_chip_at

_TURN_REQUESTS = 16
_LEAST_SHARED_REQUESTS = 256


@inlined
def _serve(chip: Any, fabric: Any, die: int, request: Any, rank: int) -> None:
    channel = channel_at(chip.channels + request.channel * CHANNEL_BYTES)
    queues = channel
    if chip.used_channels < chip.memory_channels:
        place = spread(np.int64(request.line) >> 1, chip.used_channels)
        queues = channel_at(chip.channels + place * CHANNEL_BYTES)
    detail: Any = np.int64(request.detail)
    read, written, extra_cycles = detail, 0, 0.0
    if Kind.WRITE <= request.kind <= Kind.WRITE_OF_FETCHED:
        read, written = 0, sectors_of(detail)
        partial = count_bits((written & ~full_sectors(detail),))
        extra_cycles = partial * chip.partial_write_cycles
    elif request.kind == Kind.ATOMIC:
        read = written = 1 << (detail & 1)
    way, time = access_slice(chip, fabric, channel, queues, request, read, written, extra_cycles)
    if request.kind == Kind.READ:
        note_reader(chip, request, way, die)
        fabric.read_delay, fabric.read_rank = time - request.time, rank
    else:
        time = snoop(chip, fabric, queues, request, way, time)
    if request.kind == Kind.ATOMIC:
        time = run_atomic(chip, fabric, channel, np.int64(request.line), detail, time)
    request.time = time + chip.l2_miss_cycles
    fabric.first_answer = min(fabric.first_answer, request.time)


@inlined
def _requests_of_turn(die: Any, first: int, channels: tuple[int, int]) -> int:
    """A bit for each that goes to that range of channels."""
    count, listed = min(die.request_count - first, _TURN_REQUESTS), die.request_channels + 2 * first
    if count <= 0:
        return 0
    return (
        ranks_below((listed, channels[1])) & ~ranks_below((listed, channels[0])) & (1 << count) - 1
    )


@inlined
def _serve_part(chip: Any, part: int) -> None:
    """The dies take short turns, so that none gets the head of every queue."""
    fabric, parts, most = fabric_at(chip.fabric + part * FABRIC_BYTES), chip.fabric_parts, 0
    fabric.probe_count, fabric.first_answer, fabric.read_rank = 0, PENDING, -1
    channels = (chip.memory_channels * part // parts, chip.memory_channels * (part + 1) // parts)
    for index in range(chip.used_dies):
        most = max(most, die_at(chip.dies + index * DIE_BYTES).request_count)
    for first in range(0, most, _TURN_REQUESTS):
        for index in range(chip.used_dies):
            die = die_at(chip.dies + index * DIE_BYTES)
            coming = _requests_of_turn(die, first + _TURN_REQUESTS, channels)
            while coming:
                request = request_of(die, first + _TURN_REQUESTS + lowest_bit((coming,)))
                coming &= coming - 1
                prefetch((tags_of(chip, request.set),))
                prefetch((tags_of(chip, request.set) + 64,))
            own = _requests_of_turn(die, first, channels)
            while own:
                place = lowest_bit((own,))
                own &= own - 1
                rank = first * chip.xcds + index * _TURN_REQUESTS + place
                _serve(chip, fabric, index, request_of(die, first + place), rank)


@inlined
def _serve_parts(chip: Any) -> None:
    """A job for the crew."""
    part = claim(crew_at(chip.crew), 1)
    while part < chip.fabric_parts:
        _serve_part(chip, part)
        part = claim(crew_at(chip.crew), 1)


@callback
def serve_parts(chip_address: int, seat: int) -> None:
    _serve_parts(chip_at(chip_address))


@callback
def serve_usual_parts(chip_address: int, seat: int) -> None:
    _serve_parts(usual_chip_at(chip_address))


@inlined
def serve_requests(chip: Any, requests: int) -> float:
    """Returns the time of the first answer."""
    crew = crew_at(chip.crew)
    # With only some dies, channels share queues.
    is_large = requests >= _LEAST_SHARED_REQUESTS and chip.used_channels == chip.memory_channels
    chip.fabric_parts = crew.seats if is_large else 1
    run_job(crew, chip.fabric_job, chip.address, 0, chip.fabric_parts, is_large)
    first_answer, read_rank = float(PENDING), -1
    chip.atomics_free = idle_from = max(chip.atomics_free, chip.quantum_start)
    for part in range(chip.fabric_parts):
        fabric = fabric_at(chip.fabric + part * FABRIC_BYTES)
        first_answer = min(first_answer, fabric.first_answer)
        chip.atomics_free = max(chip.atomics_free, fabric.atomics_free)
        chip.probe_count += fabric.probe_count
        if fabric.read_rank > read_rank:
            chip.read_delay, read_rank = fabric.read_delay, fabric.read_rank
    fabric_at(chip.fabric).events.atomic_cycles += chip.atomics_free - idle_from
    return first_answer
