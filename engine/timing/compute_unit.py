"""Issuing waves' instructions, and the loop that advances all CUs in step."""

from typing import Any

from engine.emulator.scheduler import Progress
from engine.emulator.state import TRACE_KIND_BITS, TRACE_LANE_BITS, Access, Stop
from engine.native import entry_point, i64_at, inlined, internal, lowest_bit, prefetch, word
from engine.timing.issue import ASLEEP, TIME_SHIFT, next_key, schedule, slot_of, update_simd
from engine.timing.memory_pipes import access_vector, load_scalar, take_lds_cycles, use_lds
from engine.timing.records import (
    ISSUE_CYCLES,
    LGKM_RING,
    OPERATION_BYTES,
    PROFILE_BYTES,
    SLOTS,
    SLOTS_PER_SIMD,
    TIMED_WAVE_BYTES,
    VM_RING,
    Unit,
    chip_at,
    compute_unit_at,
    operation_at,
    profile_at,
)
from engine.timing.workgroups import (
    end_wave,
    fill_chip,
    find_next_event,
    pass_barrier,
    run_ahead,
    wave_in,
)

QUANTUM_CYCLES = 256
_LDS_QUEUE_CYCLES = 64  # a wave may go on while its access waits this long
_BUSY_WAVE_BYTES = 320  # of a timed wave, as far as the start of `vm_done`
_CROSS_LANE_CYCLES, _BANK_VISIT_CYCLES = 2, 4


@inlined
def _when_at_most(done: Any, size: int, issued: int, outstanding: int) -> int:
    """When a wait counter falls to `outstanding`. `done` is a ring of completion times."""
    return done[(issued - outstanding - 1) & (size - 1)] if issued > outstanding else 0


@inlined
def _count_vm(wave: Any, done: float) -> None:
    in_order = max(int(done), _when_at_most(wave.vm_done, VM_RING, wave.vm_issued, 0))
    wave.vm_done[wave.vm_issued & (VM_RING - 1)] = in_order
    wave.vm_issued += 1


@inlined
def _count_lgkm(wave: Any, done: float) -> None:
    in_order = max(int(done), _when_at_most(wave.lgkm_done, LGKM_RING, wave.lgkm_issued, 0))
    wave.lgkm_done[wave.lgkm_issued & (LGKM_RING - 1)] = in_order
    wave.lgkm_issued += 1


@inlined
def _wait(wave: Any, vm_count: int, lgkm_count: int) -> int:
    return max(
        _when_at_most(wave.vm_done, VM_RING, wave.vm_issued, vm_count),
        _when_at_most(wave.lgkm_done, LGKM_RING, wave.lgkm_issued, lgkm_count),
    )


@inlined
def _has_entry(wave: Any, pc: int) -> bool:
    return wave.next_event == pc and wave.cursor < wave.trace_end


@inlined
def _issue_memory(chip: Any, cu: Any, wave: Any, operation: Any, pc: int, time: int) -> None:
    done, lds_cycles = float(time), 0
    while _has_entry(wave, pc):
        access = word(wave.cursor, 0) & ((1 << TRACE_KIND_BITS) - 1)
        if access >= Access.LDS_READ:
            lds_cycles += take_lds_cycles(chip, wave)
        elif access == Access.SCALAR_LOAD:
            done = max(done, load_scalar(chip, cu, wave, time))
        else:
            done = max(done, access_vector(chip, cu, wave, access, time, operation.reach))
        find_next_event(wave)
    if lds_cycles:
        done = max(done, use_lds(chip, cu, lds_cycles, time))
    elif operation.unit == Unit.LDS:  # between lanes, without a visit to the banks
        done = use_lds(chip, cu, _CROSS_LANE_CYCLES, time) - _BANK_VISIT_CYCLES
    if operation.unit == Unit.VMEM:
        _count_vm(wave, done)
    if operation.unit != Unit.VMEM or operation.is_flat:
        _count_lgkm(wave, done)


@inlined
def _available(chip: Any, cu: Any, simd: int, wave: Any, unit: int) -> int:
    """When a unit can take an instruction from the wave."""
    if unit == Unit.VALU:
        return cu.valu_free[simd]
    if unit == Unit.LDS:
        countable = _when_at_most(wave.lgkm_done, LGKM_RING, wave.lgkm_issued, LGKM_RING - 1)
        return max(int(cu.lds_free) - _LDS_QUEUE_CYCLES, countable)
    if unit == Unit.VMEM:
        countable = _when_at_most(wave.vm_done, VM_RING, wave.vm_issued, VM_RING - 1)
        return max(int(cu.l1_free) - chip.l1_queue_cycles, countable)
    if unit == Unit.MATRIX:
        return max(cu.valu_free[simd], cu.matrix_free[simd])
    return 0


@inlined
def _take_branch(chip: Any, wave: Any, time: int) -> int:
    entry = word(wave.cursor, 1)
    wave.cursor += 8
    find_next_event(wave)
    target, wave.lanes = entry >> TRACE_LANE_BITS, entry & ((1 << TRACE_LANE_BITS) - 1)
    wave.second_fetch = target + operation_at(chip.operations + target * OPERATION_BYTES).fetched
    wave.second_fetch_ready = time + chip.branch_cycles + chip.refetch_cycles
    return target


@inlined
def _step_wave(chip: Any, cu: Any, slot: int, now: int, until: int) -> None:
    """Issue what the wave can issue `now`, then any scalar instructions that follow."""
    wave, simd = wave_in(cu, slot), slot // SLOTS_PER_SIMD
    pc, time, due, issued = wave.pc, now, wave.due, 0
    while True:
        operation = operation_at(chip.operations + pc * OPERATION_BYTES)
        unit, following = operation.unit, pc + operation.length
        if pc >= wave.next_event and wave.cursor == wave.trace_end:
            if time > now and wave.stop >= Stop.SYNC:  # other waves must catch up first
                schedule(cu, slot, time, False)
                break
            if wave.stop == Stop.END:
                chip.events.instructions += issued
                end_wave(chip, cu, slot, time, max(time, _wait(wave, 0, 0)))
                return
            run_ahead(chip, cu, wave, time)
            if chip.faulted:
                return
            continue
        if following > wave.second_fetch:  # some of this lies beyond what the branch fetched
            time = max(
                time, wave.second_fetch_ready - ISSUE_CYCLES * max(wave.second_fetch - pc, 0)
            )

        if unit >= Unit.SMEM:
            ready = time if unit == Unit.VALU else max(time, _available(chip, cu, simd, wave, unit))
            if ready > now or (unit == Unit.VALU and cu.valu_free[simd] > now):
                schedule(cu, slot, ready, unit == Unit.VALU or unit == Unit.MATRIX)
                break
        elif time >= until + QUANTUM_CYCLES:
            schedule(cu, slot, time, False)
            break

        cycles = operation.cycles
        if unit == Unit.VALU:
            cu.valu_free[simd] = time + cycles
            wave.scalar_ready = max(wave.scalar_ready, time + operation.scalar_delay)
            chip.events.valu_energy += operation.energy * wave.lanes
        elif unit == Unit.SALU:
            cu.salu_free[simd] = max(cu.salu_free[simd], now) + cycles
            time = max(time, wave.scalar_ready, cu.salu_free[simd] - cycles)
        elif unit == Unit.WAIT:
            time = max(time, _wait(wave, operation.vm_count, operation.lgkm_count))
        elif unit == Unit.BRANCH:
            time = max(time, wave.scalar_ready)
            if _has_entry(wave, pc):
                following = _take_branch(chip, wave, time)
                due -= chip.branch_cycles - cycles  # counts the extra cycles as its stall
                cycles = chip.branch_cycles
        elif unit == Unit.MATRIX:
            cu.matrix_free[simd] = time + operation.busy_cycles
            cu.valu_free[simd] = cu.matrix_free[simd] if operation.holds_alu else time + cycles
        elif unit == Unit.BARRIER:
            if not pass_barrier(chip, cu, slot, time):
                break
        elif unit != Unit.NOP:
            _issue_memory(chip, cu, wave, operation, pc, time)

        profile = profile_at(chip.profile + pc * PROFILE_BYTES)
        profile.issues += 1
        profile.stall_cycles += time - due
        issued += operation.length
        pc = following
        time = due = time + cycles
    wave.pc, wave.due = pc, due
    chip.events.instructions += issued


@inlined
def _prefetch_waves(cu: Any, until: int) -> None:
    """Since its last turn, the other CUs have pushed this one out of the host's cache."""
    due = 0
    for slot in range(SLOTS):
        due |= (cu.keys[slot] >> TIME_SHIFT < until) << slot
    pending = due
    while pending:
        address = cu.waves + lowest_bit((pending,)) * TIMED_WAVE_BYTES
        pending &= pending - 1
        for offset in range(0, _BUSY_WAVE_BYTES, 64):
            prefetch((address + offset,))
    while due:
        wave = wave_in(cu, lowest_bit((due,)))
        due &= due - 1
        prefetch((wave.cursor,))
        prefetch((wave.cursor + 64,))


@internal
def _run_quantum(chip: Any, cu: Any, until: int) -> int:
    """Returns the key of the CU's next wave."""
    if next_key(cu) >> TIME_SHIFT < until:
        _prefetch_waves(cu, until)
    while True:
        key = next_key(cu)
        if key >> TIME_SHIFT >= until or chip.faulted:
            return key
        slot = slot_of(key)
        _step_wave(chip, cu, slot, key >> TIME_SHIFT, until)
        update_simd(cu, slot // SLOTS_PER_SIMD)


@entry_point
def run_timed(
    chip_address: int, compute_units: int, groups_per_cu: int, pause_at_group: int, budget: int
) -> int:
    """Time about `budget` instructions, or until `pause_at_group` have been dispatched."""
    chip = chip_at(chip_address)
    if chip.dispatched == 0:
        fill_chip(chip, compute_units, groups_per_cu)
    active, pause_at = i64_at(chip.active), chip.events.instructions + budget
    while chip.active_count:
        if chip.dispatched >= pause_at_group:
            return Progress.FINISHED.value
        if chip.events.instructions >= pause_at:
            return Progress.PAUSED.value
        until, earliest, kept = chip.quantum_start + QUANTUM_CYCLES, ASLEEP, 0
        # The CU that goes first gets the head of every shared queue, so the order rotates.
        count = chip.active_count
        first = chip.quantum_start // QUANTUM_CYCLES * 97 % count if count > 1 else 0
        for turn in range(first, first + count):
            cu = compute_unit_at(active[turn if turn < count else turn - count])
            earliest = min(earliest, _run_quantum(chip, cu, until))
        if chip.faulted:
            return Progress.FAULTED.value
        for place in range(count):
            active[kept] = active[place]
            kept += next_key(compute_unit_at(active[place])) < ASLEEP
        chip.active_count = kept
        chip.quantum_start = earliest >> TIME_SHIFT
        chip.events.cycles = chip.quantum_start
    chip.events.cycles = chip.end
    return Progress.FINISHED.value
