"""The loop of the whole chip: each die runs a quantum alone, then the fabric serves them all.

A quantum is no longer than a miss in L2 takes, so no wave needs an answer before it is over.
"""

from typing import Any

from engine.emulator.scheduler import Progress, hand_in, launch_at
from engine.support.crew import crew_at, run_job
from engine.support.native import clear_bytes, entry_point, inlined
from engine.timing.memory.fabric import serve_requests
from engine.timing.records import (
    CHANNEL_BYTES,
    DIE,
    DIE_BYTES,
    FABRIC,
    FABRIC_BYTES,
    PENDING,
    chip_at,
    die_at,
    fabric_at,
)

_DIE_STATE_BYTES = DIE.fields["index"][1]  # type: ignore[index]
_FABRIC_STATE_BYTES = FABRIC.fields["probes"][1]  # type: ignore[index]
_LEAST_SHARED_WORK = 256


@inlined
def _die(chip: Any, index: int) -> Any:
    return die_at(chip.dies + index * DIE_BYTES)


@inlined
def _begin(chip: Any) -> None:
    clear_bytes((chip.channels, chip.memory_channels * CHANNEL_BYTES))
    for index in range(chip.xcds):
        clear_bytes((chip.dies + index * DIE_BYTES, _DIE_STATE_BYTES))
        clear_bytes((chip.fabric + index * FABRIC_BYTES, _FABRIC_STATE_BYTES))
    chip.read_delay = chip.atomics_free = chip.probe_count = chip.most_seats = 0
    chip.last_work = _LEAST_SHARED_WORK


@inlined
def _end_time(chip: Any) -> float:
    end = 0.0
    for index in range(chip.xcds):
        die = _die(chip, index)
        end = max(end, die.end, die.written)
    return end


@inlined
def _run_quanta(chip: Any, pause_at_group: int, budget: int) -> Progress:
    events, pause_at, issued = fabric_at(chip.fabric).events, 0.0, 0.0
    least_return = min(chip.scalar_miss_cycles, chip.l1_miss_cycles, chip.store_latency_cycles)
    while True:
        is_large = chip.last_work >= _LEAST_SHARED_WORK
        run_job(crew_at(chip.crew), chip.die_job, chip.address, 0, chip.xcds, is_large)
        next_time, notes, requests, dispatched, instructions = PENDING, 0, 0, 0, 0.0
        for index in range(chip.xcds):
            die = _die(chip, index)
            if die.faulted:
                return Progress.FAULTED
            next_time = min(next_time, die.next_time)
            notes, requests = notes + die.note_count, requests + die.request_count
            dispatched += die.dispatched
            instructions += die.events.instructions
        chip.quanta += 1
        chip.probe_count, chip.last_work = 0, int(instructions - issued) + requests
        issued = instructions
        if requests:
            answered = int(serve_requests(chip, requests)) + (least_return if notes else 0)
            next_time = min(
                next_time, answered if not chip.probe_count else chip.quantum_start + chip.quantum
            )
        elif notes:
            next_time = min(next_time, chip.quantum_start + chip.quantum)
        if next_time == PENDING:
            events.cycles = _end_time(chip)
            return Progress.FINISHED
        events.cycles = chip.quantum_start = next_time
        if dispatched >= pause_at_group:
            return Progress.FINISHED
        pause_at = pause_at or instructions + budget
        if instructions >= pause_at:
            return Progress.PAUSED


@entry_point
def run_timed(chip_address: int, crew_address: int, pause_at_group: int, budget: int) -> int:
    """Time about `budget` instructions, or until `pause_at_group` have been dispatched."""
    chip = chip_at(chip_address)
    if chip.quanta == 0:
        _begin(chip)
    chip.crew, chip.most_seats = crew_address, max(chip.most_seats, crew_at(crew_address).seats)
    progress = _run_quanta(chip, pause_at_group, budget)
    for index in range(chip.xcds):
        hand_in(launch_at(_die(chip, index).launch), _die(chip, index).runner)
    return progress.value
