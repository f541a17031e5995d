"""A die's link to the fabric: the requests that leave it, and the notes of who awaits them.

A die runs a quantum on its own, so the answer to a request comes later. Until then, the time at
which a line arrives is a mark that names the request. A *cell* holds such a mark, which is
negative, or else a time plus the chip's `origin`.
"""

from typing import Any

import numpy as np

from engine.support.native import i64_at, inlined, pointer_viewer
from engine.timing.memory.infinity_cache import place_of
from engine.timing.records import NOTE_BYTES, REQUEST_BYTES, Step, note_at, request_at

_channels_at = pointer_viewer(np.dtype(np.int16))


@inlined
def served(chip: Any, free: float, cycles: float) -> float:
    """When a shared queue that is busy until `free` will have done `cycles` more work.

    Within a quantum, requests arrive out of order. Counting all work from the quantum's start
    keeps the throughput right and invents no waiting.
    """
    return max(free, chip.quantum_start) + cycles


@inlined
def request_of(die: Any, number: int) -> Any:
    return request_at(die.requests + number * REQUEST_BYTES)


@inlined
def send(
    chip: Any, die: Any, kind: int, line: int, detail: int, time: float, is_streaming: int
) -> int:
    """Returns the request's mark."""
    request = request_of(die, die.request_count)
    request.time, request.cell, request.line, request.detail = time, 0, line, detail
    request.channel, request.set = place_of(chip, line)
    request.kind, request.is_streaming = kind, is_streaming
    _channels_at(die.request_channels)[die.request_count] = request.channel
    die.request_count += 1
    return -die.request_count


@inlined
def new_note(die: Any, step: int, time: float, address: int) -> Any:
    note = note_at(die.notes + die.note_count * NOTE_BYTES)
    note.step, note.time, note.address = step, time, address
    die.note_count += 1
    return note


@inlined
def await_answer(die: Any, mark: int, delay: float, cell: int) -> None:
    """The present instruction ends no sooner than `delay` after the answer."""
    new_note(die, Step.ANSWER.value, delay, cell).request = -mark - 1
    if cell:
        i64_at(cell)[0] = mark


@inlined
def after_arrival(chip: Any, die: Any, arrival: int, time: float, delay: float, cell: int) -> float:
    """`delay` after both `time` and an arrival, which is a cell's content, as far as is known.

    `cell` is 0, or takes the later of the two.
    """
    if arrival < 0:
        await_answer(die, arrival, delay, cell)
        return time + delay
    time = max(time, arrival - chip.origin)
    if cell:
        i64_at(cell)[0] = chip.origin + int(time)
    return time + delay
