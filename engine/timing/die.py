"""One die: its first workgroups, a quantum of its CUs, and the write-back that ends a launch."""

from typing import Any

from engine.emulator.scheduler import launch_at
from engine.gpu import SIMDS
from engine.support.crew import await_earlier_tasks, begin_task, claim, crew_at
from engine.support.native import callback, clear_bytes, i64_at, inlined
from engine.timing.cu.answers import take_answers
from engine.timing.cu.issue import ASLEEP, TIME_SHIFT, next_key
from engine.timing.cu.l1 import empty_l1
from engine.timing.cu.pipeline import prefetch_turns, run_quantum, tell_meter
from engine.timing.cu.workgroups import start_next_group
from engine.timing.dispatcher import has_group
from engine.timing.memory.l2 import follow_load, write_back
from engine.timing.memory.snoop_filter import take_probes
from engine.timing.memory.tags import WAY_BYTES
from engine.timing.records import (
    COMPUTE_UNIT_BYTES,
    DIE_BYTES,
    PENDING,
    SLOTS,
    TIMED_GROUP_BYTES,
    TIMED_WAVE_BYTES,
    TRACE_BYTES,
    Happening,
    chip_at,
    compute_unit_at,
    die_at,
)
from engine.timing.usual import usual_chip_at

CU_WORKSPACE_BYTES = SLOTS * (TIMED_WAVE_BYTES + TIMED_GROUP_BYTES + TRACE_BYTES)
_LEAST_PREFETCHED_WORK = 512  # in a quantum. Less stays in the host's cache.


@inlined
def _reset_compute_unit(chip: Any, die: Any, index: int) -> None:
    """Its caches do not outlive a launch."""
    address = die.compute_units + index * COMPUTE_UNIT_BYTES
    clear_bytes((address, COMPUTE_UNIT_BYTES))
    cu = compute_unit_at(address)
    cu.address, cu.index, cu.last_page = address, index, -1
    for slot in range(SLOTS):
        cu.keys[slot] = ASLEEP
    cu.waves = die.workspace + index * CU_WORKSPACE_BYTES
    cu.groups = cu.waves + SLOTS * TIMED_WAVE_BYTES
    cu.traces = cu.groups + SLOTS * TIMED_GROUP_BYTES
    cu.l1 = die.l1s + index * chip.l1.sets * chip.l1.width * WAY_BYTES
    empty_l1(chip, cu)
    size = chip.tlb.sets * chip.tlb.width * WAY_BYTES
    cu.tlb = die.tlbs + index * size
    clear_bytes((cu.tlb, size))
    # Consecutive workgroups go to different shader engines, so neighbours here are not pairs.
    pair = index % ((chip.cus_per_xcd + 1) // 2)
    size = chip.scalar_cache.sets * chip.scalar_cache.width * WAY_BYTES
    cu.scalar_cache = die.scalar_caches + 2 * pair * size
    cu.scalar_cells = cu.scalar_cache + size
    clear_bytes((cu.scalar_cache, size))
    cu.scalar_port = die.scalar_ports + 8 * pair
    clear_bytes((cu.scalar_port, 8))
    i64_at(die.active)[index] = address
    die.active_count += 1


@inlined
def _fill_die(chip: Any, die: Any) -> None:
    """Deal out the first workgroups, one to each CU in turn. The SIMD that the die tries first
    moves on with each, whatever the CU, so single waves end up unevenly spread."""
    waves = launch_at(die.launch).waves
    die.runner.next_scratch, die.runner.scratch_step = die.index, chip.xcds
    for turn in range(chip.cus_per_xcd * chip.groups_per_cu):
        if not has_group(chip, die):
            return
        if turn < chip.cus_per_xcd:
            _reset_compute_unit(chip, die, turn)
        cu = compute_unit_at(i64_at(die.active)[turn % chip.cus_per_xcd])
        best, least_distance = 0, SIMDS
        for place in range(chip.groups_per_cu):
            distance = (place * waves - turn) & (SIMDS - 1)
            if distance < least_distance and not cu.taken_places >> place & 1:
                best, least_distance = place, distance
        cu.taken_places |= 1 << best
        start_next_group(chip, die, cu, best, 0)


@inlined
def _run_compute_units(chip: Any, die: Any, until: int) -> None:
    """Those that come to an atomic go on last, when the dies before this one are done."""
    active, count, earliest, kept = i64_at(die.active), die.active_count, ASLEEP, 0
    # The CU that goes first gets the head of every shared queue, so the order rotates.
    first = chip.quanta * 97 % count if count > 1 else 0
    deferred, turn, turns, die.may_order = i64_at(die.deferred), 0, count, 0
    while turn < turns:
        if turn == count:
            await_earlier_tasks(crew_at(chip.crew), die.index)
            die.may_order = 1
        place = first + turn if first + turn < count else first + turn - count
        if turn < count and chip.last_work > _LEAST_PREFETCHED_WORK:
            following = compute_unit_at(active[min(place + 1, count - 1)])
            prefetch_turns(active[min(place + 2, count - 1)], following, until)
        cu = compute_unit_at(active[place] if turn < count else deferred[turn - count])
        key, turn = next_key(cu), turn + 1
        if key >> TIME_SHIFT < until:
            key = run_quantum(chip, die, cu, until)
        if die.defers:
            deferred[turns - count], die.defers = cu.address, 0
            turns += 1
        else:
            earliest = min(earliest, key)
    for place in range(count):
        active[kept] = active[place]
        kept += compute_unit_at(active[place]).live_groups > 0
    die.active_count, die.next_time = kept, min(earliest >> TIME_SHIFT, PENDING)


@inlined
def _advance_die(chip: Any, die: Any) -> None:
    until = chip.quantum_start + chip.quantum
    take_probes(chip, die)
    if die.request_count or die.note_count:
        tell_meter(chip, die, Happening.ANSWERS.value, 0, 0, 0, 0)
        take_answers(chip, die)
    follow_load(chip, die)
    die.quantum_start, die.next_time = chip.quantum_start, PENDING
    if die.active_count:
        _run_compute_units(chip, die, until)
        die.events.valu_energy = die.valu_energy
    if not die.active_count and die.cleaned < die.dirtied:
        die.write_free = max(die.write_free, die.end)
        write_back(chip, die, die.end, float(until))
        die.next_time = int(die.write_free) if die.cleaned < die.dirtied else PENDING


@inlined
def _advance_dies(chip: Any, seat: int) -> None:
    """A job for the crew: one quantum. A die touches nothing that another does."""
    crew = crew_at(chip.crew)
    index = claim(crew, 1)
    while index < chip.xcds:
        die = die_at(chip.dies + index * DIE_BYTES)
        if die.next_time < PENDING or die.request_count + die.note_count + chip.probe_count:
            begin_task(crew, seat, index)
            die.profile = chip.profiles + seat * chip.profile_bytes
            if chip.quanta == 0 and index < chip.used_dies:
                _fill_die(chip, die)
            _advance_die(chip, die)
        index = claim(crew, 1)


@callback
def advance_dies(chip_address: int, seat: int) -> None:
    _advance_dies(chip_at(chip_address), seat)


@callback
def advance_usual_dies(chip_address: int, seat: int) -> None:
    _advance_dies(usual_chip_at(chip_address), seat)
