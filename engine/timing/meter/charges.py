"""Charging each cycle that a wave waits to the instruction that made it wait.

A wait counter leads to the access that completed last. If that access had queued, its share of the
wait goes on to one that was ahead of it, and a wait at a barrier to what held up the last wave.
Both are drawn at random, in proportion to their cycles.
"""

from typing import Any

from engine.support.native import callback, f64_at, inlined, internal
from engine.timing.cu.wait_counters import lgkm_time, vm_time
from engine.timing.cu.workgroups import group_in, wave_in
from engine.timing.memory.hashing import scramble
from engine.timing.memory.link import request_of
from engine.timing.meter.records import (
    COST_BYTES,
    CU_HEADER_BYTES,
    EVENT_NAMES,
    LIFE_BYTES,
    METERED_CU_BYTES,
    METERED_WAVE_BYTES,
    QUEUE_RING,
    SENDER_BYTES,
    cost_at,
    life_at,
    meter_at,
    metered_cu_at,
    metered_wave_at,
    sender_at,
)
from engine.timing.records import (
    EVENTS,
    LGKM_RING,
    OPERATION_BYTES,
    PENDING,
    VM_RING,
    Happening,
    Kind,
    Unit,
    chip_at,
    compute_unit_at,
    die_at,
    operation_at,
)

_EVENT_PLACES = tuple((EVENTS.names or ()).index(name) for name in EVENT_NAMES)
_L1_READS, _L2_READS = map(EVENT_NAMES.index, ("l1_reads", "l2_reads"))


@inlined
def _cost(meter: Any, pc: int) -> Any:
    return cost_at(meter.costs + pc * COST_BYTES)


@inlined
def _draw(meter: Any) -> float:
    """From 0 to 1."""
    meter.dice += 1
    return scramble(meter.dice) / 2**24


@internal
def _spend(meter: Any, own: Any, pc: int, cycles: int) -> None:
    own.since_barrier += cycles
    if _draw(meter) * own.since_barrier < cycles:
        own.sample = pc


@internal
def _charge(meter: Any, own: Any, pc: int, cycles: int) -> None:
    _cost(meter, pc).charged_cycles += cycles
    _spend(meter, own, pc, cycles)


@inlined
def _slowest(done: Any, size: int, issued: int, outstanding: int) -> int:
    """The place of the access that a counter waits for. Those after it only share its time."""
    number = issued - outstanding - 1
    while number > max(issued - size, 0) and done[(number - 1) % size] == done[number % size]:
        number -= 1
    return number % size


@internal
def _charge_wait(
    meter: Any, wave: Any, own: Any, vm_count: int, lgkm_count: int, since: int
) -> int:
    """Returns the cycles for which the counters held the wave."""
    vm_done, lgkm_done = vm_time(wave, vm_count), lgkm_time(wave, lgkm_count)
    done = max(vm_done, lgkm_done)
    if done <= since:
        return 0
    if vm_done > lgkm_done:
        place = _slowest(wave.vm_done, VM_RING, wave.vm_issued, vm_count)
    else:
        place = VM_RING + _slowest(wave.lgkm_done, LGKM_RING, wave.lgkm_issued, lgkm_count)
    access, waited = own.in_flight[place], done - since
    total = max(done - access.issued, 1)
    cycles = waited * max(min(total - access.queued, access.most_own), 0) // total
    _charge(meter, own, access.pc, cycles)
    _charge(meter, own, access.blocker, waited - cycles)
    return waited


@internal
def _holder(meter: Any, queue: Any, pc: int, since: int, cycles: int) -> int:
    """An access that had the unit within those cycles, or else the latest, or else `pc`."""
    number, oldest = queue.count - 1, max(queue.count - QUEUE_RING, 0)
    moment = since + cycles * _draw(meter)
    while number > oldest and queue.ends[(number - 1) % QUEUE_RING] > moment:
        number -= 1
    return queue.pcs[number % QUEUE_RING] if queue.count else pc


@inlined
def _join(meter: Any, queue: Any, pc: int, due: int, time: int, end: float) -> tuple[int, int, int]:
    """Returns an access that kept this one from issuing, one that is ahead of it in the queue, and
    the cycles until all those are done."""
    backlog = max(int(queue.ends[(queue.count - 1) % QUEUE_RING]) - time, 0)
    earlier = _holder(meter, queue, pc, due, time - due)
    ahead = _holder(meter, queue, pc, time, backlog)
    queue.pcs[queue.count % QUEUE_RING], queue.ends[queue.count % QUEUE_RING] = pc, end
    queue.count += 1
    return earlier, ahead, backlog


@internal
def _note_access(meter: Any, cu: Any, shared: Any, wave: Any, own: Any, pc: int, time: int) -> int:
    """Returns the access that is to blame if this one could not issue."""
    chip, die, cost = chip_at(meter.chip), die_at(meter.die), _cost(meter, pc)
    operation, events = operation_at(chip.operations + pc * OPERATION_BYTES), f64_at(meter.die)
    is_load = events[_EVENT_PLACES[_L1_READS]] > meter.events[_L1_READS]
    has_missed = events[_EVENT_PLACES[_L2_READS]] > meter.events[_L2_READS]
    for place in range(len(_EVENT_PLACES)):
        cost.events[place] += events[_EVENT_PLACES[place]] - meter.events[place]
        meter.events[place] = events[_EVENT_PLACES[place]]
    for number in range(meter.request_count, die.request_count):
        sender = sender_at(meter.senders + number * SENDER_BYTES)
        sender.pc, sender.time = pc, time
    meter.request_count = die.request_count

    culprit, blocker, queued, most_own = pc, pc, 0, PENDING
    if operation.unit == Unit.LDS:
        culprit, blocker, queued = _join(meter, shared.lds, pc, wave.due, time, cu.lds_free)
    elif operation.unit == Unit.VMEM:
        culprit, blocker, queued = _join(meter, shared.l1, pc, wave.due, time, cu.l1_free)
    if is_load and has_missed:
        shared.last_miss = pc
    elif is_load:  # loads return in order, so a hit may wait for a miss
        most_own = int(cu.l1_free) - time - queued + chip.l1_latency_cycles
        if cu.awaits_fabric or cu.l1_returned > time + queued + most_own + 1:
            blocker, most_own = shared.last_miss, most_own - chip.l1_latency_cycles
    vm, lgkm = (wave.vm_issued - 1) % VM_RING, VM_RING + (wave.lgkm_issued - 1) % LGKM_RING
    is_vector = operation.unit == Unit.VMEM
    for place in (vm if is_vector else lgkm, vm if is_vector and not operation.is_flat else lgkm):
        access = own.in_flight[place]
        access.pc, access.blocker, access.issued = pc, blocker, time
        access.queued, access.most_own = queued, most_own
    return culprit


@inlined
def _note_issue(meter: Any, cu: Any, shared: Any, wave: Any, own: Any, pc: int, time: int) -> None:
    chip, cost, stall = chip_at(meter.chip), _cost(meter, pc), time - wave.due
    operation = operation_at(chip.operations + pc * OPERATION_BYTES)
    unit = operation.unit
    own.began = own.began or wave.due + 1
    cost.issues += 1
    if unit == Unit.VALU or unit == Unit.MATRIX:
        cost.alu_stall_cycles += stall
        _spend(meter, own, pc, stall + operation.cycles)
        return
    culprit = pc
    if unit == Unit.WAIT:
        counts = operation.vm_count + 0, operation.lgkm_count + 0
        stall -= _charge_wait(meter, wave, own, counts[0], counts[1], wave.due)
    elif unit == Unit.BARRIER:
        waited = max(stall - chip.barrier_cycles, 0)
        _cost(meter, shared.latecomers[wave.group]).charged_cycles += waited
        cost.barrier_cycles += stall
        stall, own.since_barrier = stall - waited, 0
    elif unit >= Unit.SMEM:
        culprit = _note_access(meter, cu, shared, wave, own, pc, time)
    _charge(meter, own, culprit, stall)
    _spend(meter, own, pc, operation.cycles + 0)


@internal
def _note_life(meter: Any, cu: Any, slot: int, group: int, wave: int, start: int, end: int) -> None:
    if meter.life_count < meter.life_room:
        life = life_at(meter.lives + meter.life_count * LIFE_BYTES)
        life.die, life.cu, life.slot = die_at(meter.die).index, cu.index, slot
        life.group, life.wave, life.start, life.end = group, wave, start, end
    meter.life_count += 1


@inlined
def _note_end(meter: Any, cu: Any, slot: int, wave: Any, own: Any, time: int) -> None:
    """A wave keeps its slot until its last access completes."""
    end = max(time, wave.due + _charge_wait(meter, wave, own, 0, 0, wave.due))
    group = group_in(cu, wave.group)
    if cu.index < meter.cus_with_waves:
        _note_life(meter, cu, slot, group.id, wave.index, own.began - 1, end)
    if cu.index < meter.cus_with_groups and group.live == 1:
        _note_life(meter, cu, wave.group, group.id, -1, own.began - 1, max(end, group.end))
    own.began = own.since_barrier = 0


@inlined
def _note_answers(meter: Any) -> None:
    die = die_at(meter.die)
    for number in range(meter.request_count):
        request, sender = request_of(die, number), sender_at(meter.senders + number * SENDER_BYTES)
        cost = _cost(meter, sender.pc)
        if request.kind == Kind.READ:
            cost.fabric_reads += 1
            cost.infinity_cache_hits += request.detail == 0
        elif request.kind == Kind.ATOMIC:
            cost.atomics += 1
            cost.atomic_cycles += request.time - sender.time
    meter.request_count = 0


@callback
def on_happening(address: int, what: int, cu_address: int, slot: int, pc: int, time: int) -> None:
    meter = meter_at(address)
    if what == Happening.ANSWERS:
        _note_answers(meter)
        return
    cu = compute_unit_at(cu_address)
    place, wave = meter.compute_units + cu.index * METERED_CU_BYTES, wave_in(cu, slot)
    shared = metered_cu_at(place)
    own = metered_wave_at(place + CU_HEADER_BYTES + slot * METERED_WAVE_BYTES)
    if what == Happening.ISSUE:
        _note_issue(meter, cu, shared, wave, own, pc, time)
    elif what == Happening.ARRIVAL:
        shared.latecomers[wave.group] = own.sample if own.since_barrier else pc
    else:
        _note_end(meter, cu, slot, wave, own, time)
