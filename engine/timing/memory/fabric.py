"""The fabric, which serves what the dies have sent in a quantum."""

from typing import Any

import numpy as np

from engine.support.native import count_bits, inlined, internal, prefetch
from engine.timing.memory.atomics import run_atomic
from engine.timing.memory.hashing import spread
from engine.timing.memory.infinity_cache import access_slice, tags_of
from engine.timing.memory.link import request_of
from engine.timing.memory.sectors import full_sectors, sectors_of
from engine.timing.memory.snoop_filter import note_reader, snoop
from engine.timing.records import CHANNEL_BYTES, DIE_BYTES, PENDING, Kind, channel_at, die_at

_TURN_REQUESTS = 16


@inlined
def _serve(chip: Any, fabric: Any, die: int, request: Any) -> None:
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
        fabric.read_delay = time - request.time
    else:
        time = snoop(chip, fabric, queues, request, way, time)
    if request.kind == Kind.ATOMIC:
        time = run_atomic(chip, fabric, channel, np.int64(request.line), detail, time)
    request.time = time + chip.l2_miss_cycles
    fabric.first_answer = min(fabric.first_answer, request.time)


@internal
def serve_requests(chip: Any, fabric: Any) -> None:
    """The dies take short turns, so that none gets the head of every queue."""
    fabric.probe_count, fabric.first_answer, most = 0, PENDING, 0
    for index in range(chip.used_dies):
        most = max(most, die_at(chip.dies + index * DIE_BYTES).request_count)
    for first in range(0, most, _TURN_REQUESTS):
        for index in range(chip.used_dies):
            die = die_at(chip.dies + index * DIE_BYTES)
            for number in range(first, min(first + _TURN_REQUESTS, die.request_count)):
                if number + _TURN_REQUESTS < die.request_count:
                    tags = tags_of(chip, request_of(die, number + _TURN_REQUESTS).set)
                    prefetch((tags,))
                    prefetch((tags + 64,))
                _serve(chip, fabric, index, request_of(die, number))
