"""Running a launch without timing, with workgroups side by side on host threads.

The launch goes in rounds. In each, the workgroups that are under way and some new ones get a turn.
A turn's atomics and coherent accesses wait until all earlier turns are over. Rounds and turns do
not depend on the threads, so neither does the result of a program without races.
"""

from typing import Any

import numpy as np

from engine.emulator.launch import Launch
from engine.emulator.scheduler import (
    RUNNER,
    Progress,
    advance_group,
    executed,
    group_at,
    hand_in,
    launch_at,
    release_group,
    start_group,
    wave_address,
    wave_at,
)
from engine.emulator.slices import drive
from engine.emulator.state import Stop
from engine.support.crew import (
    await_earlier_tasks,
    begin_task,
    claim,
    crew,
    crew_at,
    run_job,
    stop_claims,
)
from engine.support.host_memory import Workspace
from engine.support.native import (
    callback,
    clear_bytes,
    entry_point,
    i64_at,
    inlined,
    record_viewer,
)
from engine.support.thread_count import MOST_THREADS

# A wave's turn. Few sync credits make a spinning wave give way soon.
_TURN_INSTRUCTIONS = 1 << 14
_TURN_SYNC_CREDITS = 32
_FIRST_WIDTH = 64
_CLAIMED_INSTRUCTIONS = 1 << 16  # at once, so that a thread's workgroups are neighbours
_LEAST_SHARED_WAVES = 1024  # a smaller launch starts on one thread
_HANDOVER_INSTRUCTIONS = 64  # take as long as one thread takes to learn that another is done
_UNDER_WAY = 1  # marks a context in `places`

_ROUND = np.dtype(
    [
        (name, np.int64)
        for name in (
            *("launch", "crew", "budget", "seats"),
            "places",  # a word for each turn: 0, or a context. Those under way come first.
            "seats_used",
            "serial_work",  # in instructions
            *("width", "turns", "next_turn", "under_way", "first_new_id", "finished_before"),
        )
    ]
)
_SEAT = np.dtype(
    [
        ("runner", RUNNER),
        *((name, np.int64) for name in ("turn_instructions", "is_ordered", "serial_work")),
    ]
)
_SEAT_BYTES = _ROUND_BYTES = 128
_round_at, _seat_at = record_viewer(_ROUND), record_viewer(_SEAT)
_workspace = Workspace()


def run_untimed(launch: Launch, most_threads: int = MOST_THREADS) -> int:
    """Runs it from where `restart` has left it, and returns the count of instructions."""
    size = _ROUND_BYTES + MOST_THREADS * _SEAT_BYTES + 8 * launch.capacity
    address = _workspace.at_least(size).address
    drive(
        launch,
        lambda budget: _run(address, launch.address, crew.address, _take_turns.address, budget),
        # When the host answers depends on where the slices end.
        most_threads=1 if launch.may_call_host else min(most_threads, launch.groups),
        is_large=launch.groups * launch.occupancy.waves_per_group >= _LEAST_SHARED_WAVES,
    )
    return launch.instructions


@inlined
def _seat(round: Any, number: int) -> Any:
    return _seat_at(round.seats + number * _SEAT_BYTES)


@inlined
def _take_turn(round: Any, launch: Any, seat: Any, turn: int, group: int) -> Progress:
    for index in range(launch.waves):
        wave = wave_at(wave_address(launch, group, index))
        wave.count_limit, wave.sync_credit = executed(wave) + _TURN_INSTRUCTIONS, 0
    progress, wants_credit = advance_group(launch, seat.runner, group), False
    if progress != Progress.PAUSED:
        return progress
    for index in range(launch.waves):
        wave = wave_at(wave_address(launch, group, index))
        wave.sync_credit = _TURN_SYNC_CREDITS
        wants_credit |= wave.stop == Stop.SYNC
    if not wants_credit:
        return progress
    seat.is_ordered = 1
    await_earlier_tasks(crew_at(round.crew), turn)
    before = seat.runner.instructions
    progress = advance_group(launch, seat.runner, group)
    seat.serial_work += seat.runner.instructions - before + _HANDOVER_INSTRUCTIONS
    return progress


@inlined
def _fill_place(round: Any, launch: Any, seat: Any, turn: int) -> Progress:
    """A seat keeps one context for new workgroups. A place keeps one that is not done with."""
    runner, place = seat.runner, i64_at(round.places + 8 * turn)
    before, group = runner.instructions, place[0] & ~_UNDER_WAY
    if turn >= round.under_way:
        if group and not runner.free_context:
            runner.free_context, group_at(group).next_free, place[0] = group, 0, 0
        group = start_group(launch, runner, round.first_new_id + turn - round.under_way)
    progress = _take_turn(round, launch, seat, turn, group)
    seat.turn_instructions = runner.instructions - before
    if progress == Progress.FINISHED:
        release_group(runner, group)
        if turn < round.under_way:
            runner.free_context, place[0] = group_at(group).next_free, group
    elif turn >= round.under_way:
        if place[0]:
            runner.free_context, group_at(place[0]).next_free = place[0], 0
        place[0] = group | _UNDER_WAY
    return progress


@callback
def _take_turns(round_address: int, number: int) -> None:
    round = _round_at(round_address)
    launch, helpers, seat = launch_at(round.launch), crew_at(round.crew), _seat(round, number)
    first = count = 0
    while first < round.turns:
        fair_share = (round.turns - first - count) // (2 * helpers.seats)
        count = min(_CLAIMED_INSTRUCTIONS // max(seat.turn_instructions, 1), fair_share)
        count = max(count, 1) if seat.turn_instructions and not seat.is_ordered else 1
        first = claim(helpers, count)
        for turn in range(first, min(first + count, round.turns)):
            begin_task(helpers, number, turn)
            if _fill_place(round, launch, seat, turn) == Progress.FAULTED:
                stop_claims(helpers)
                await_earlier_tasks(helpers, turn)
                hand_in(launch, seat.runner)
                return
            if not launch.groups:  # an observer has called it off
                return
        if seat.runner.instructions >= round.budget:
            stop_claims(helpers)


@inlined
def _start_round(round: Any, launch: Any) -> None:
    """Few workgroups at a time take the least memory, but one that does not end may be waiting for
    another. So a round doubles, up to what the GPU holds, if all of the last ended or none did."""
    places, total, under_way = i64_at(round.places), launch.total, 0
    for turn in range(round.turns if total.started > total.finished else 0):
        if places[turn] & _UNDER_WAY:
            places[turn], places[under_way] = places[under_way], places[turn]
            under_way += 1
    if not under_way or total.finished == round.finished_before:
        width = min(max(2 * round.width, _FIRST_WIDTH), launch.capacity, launch.groups)
        clear_bytes((round.places + 8 * round.width, 8 * (width - round.width)))
        round.width = width
    round.turns, round.next_turn = min(round.width, launch.groups - total.finished), 0
    round.under_way, round.first_new_id = under_way, total.started
    round.finished_before = total.finished


@entry_point
def _run(address: int, launch_address: int, crew_address: int, job: int, budget: int) -> int:
    """Runs about `budget` instructions for each thread."""
    round, launch, helpers = _round_at(address), launch_at(launch_address), crew_at(crew_address)
    total = launch.total
    if not total.started:
        clear_bytes((address, _ROUND_BYTES))
        round.launch, round.crew, round.seats = launch_address, crew_address, address + _ROUND_BYTES
        round.places = round.seats + MOST_THREADS * _SEAT_BYTES
    while round.seats_used < helpers.seats:
        clear_bytes((round.seats + round.seats_used * _SEAT_BYTES, _SEAT_BYTES))
        round.seats_used += 1
    pause_at = total.instructions + budget * helpers.seats
    while total.finished < launch.groups:
        if total.instructions >= pause_at:
            return Progress.PAUSED.value
        if round.next_turn == round.turns:
            _start_round(round, launch)
        # Threads that mostly take turns lose more to each other's caches than they gain.
        round.budget, gains = budget, 4 * round.serial_work <= 3 * total.instructions
        round.next_turn = run_job(helpers, job, address, round.next_turn, round.turns, gains)
        for number in range(helpers.seats):
            seat = _seat(round, number)
            hand_in(launch, seat.runner)
            round.serial_work, seat.serial_work = round.serial_work + seat.serial_work, 0
        if total.faulty_wave:
            return Progress.FAULTED.value
    return Progress.FINISHED.value
