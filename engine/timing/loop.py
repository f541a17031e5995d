"""The loop of the whole chip: each die runs a quantum alone, then the fabric serves them all.

A quantum is no longer than a miss in L2 takes, so no wave needs an answer before it is over.
"""

from typing import Any

from engine.emulator.scheduler import Progress
from engine.support.native import clear_bytes, entry_point, inlined
from engine.timing.die import advance_die, fill_die
from engine.timing.memory.fabric import serve_requests
from engine.timing.records import (
    CHANNEL_BYTES,
    DIE,
    DIE_BYTES,
    FABRIC,
    PENDING,
    chip_at,
    die_at,
    fabric_at,
)

_DIE_STATE_BYTES = DIE.fields["index"][1]  # type: ignore[index]
_FABRIC_STATE_BYTES = FABRIC.fields["probes"][1]  # type: ignore[index]


@inlined
def _die(chip: Any, index: int) -> Any:
    return die_at(chip.dies + index * DIE_BYTES)


@inlined
def _begin(chip: Any) -> None:
    clear_bytes((chip.fabric, _FABRIC_STATE_BYTES))
    clear_bytes((chip.channels, chip.memory_channels * CHANNEL_BYTES))
    for index in range(chip.xcds):
        clear_bytes((chip.dies + index * DIE_BYTES, _DIE_STATE_BYTES))
        if index < chip.used_dies:
            fill_die(chip, _die(chip, index))


@inlined
def _end_time(chip: Any) -> float:
    end = 0.0
    for index in range(chip.xcds):
        die = _die(chip, index)
        end = max(end, die.end, die.written)
    return end


@entry_point
def run_timed(chip_address: int, pause_at_group: int, budget: int) -> int:
    """Time about `budget` instructions, or until `pause_at_group` have been dispatched."""
    chip = chip_at(chip_address)
    fabric, pause_at = fabric_at(chip.fabric), 0.0
    least_return = min(chip.scalar_miss_cycles, chip.l1_miss_cycles, chip.store_latency_cycles)
    if chip.quanta == 0:
        _begin(chip)
    while True:
        next_time, notes, requests, dispatched, instructions = PENDING, 0, 0, 0, 0.0
        for turn in range(chip.xcds):
            die = _die(chip, turn)
            if die.next_time < PENDING or die.request_count + die.note_count + fabric.probe_count:
                advance_die(chip, die)
            if die.faulted:
                return Progress.FAULTED.value
            next_time = min(next_time, die.next_time)
            notes, requests = notes + die.note_count, requests + die.request_count
            dispatched += die.dispatched
            instructions += die.events.instructions
        chip.quanta += 1
        fabric.probe_count = 0
        if requests:
            serve_requests(chip, fabric)
            answered = int(fabric.first_answer) + (least_return if notes else 0)
            next_time = min(
                next_time, answered if not fabric.probe_count else chip.quantum_start + chip.quantum
            )
        elif notes:
            next_time = min(next_time, chip.quantum_start + chip.quantum)
        if next_time == PENDING:
            fabric.events.cycles = _end_time(chip)
            return Progress.FINISHED.value
        fabric.events.cycles = chip.quantum_start = next_time
        if dispatched >= pause_at_group:
            return Progress.FINISHED.value
        pause_at = pause_at or instructions + budget
        if instructions >= pause_at:
            return Progress.PAUSED.value
