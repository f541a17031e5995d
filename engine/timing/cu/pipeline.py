"""A compute unit's pipeline: issuing its waves' instructions for one quantum."""

from typing import Any

from engine.emulator.state import TRACE_KIND_BITS, TRACE_LANE_BITS, Access, Stop
from engine.support.native import call_with_six, inlined, internal, lowest_bit, prefetch, word
from engine.timing.cu.answers import park
from engine.timing.cu.issue import (
    TIME_SHIFT,
    next_key,
    schedule,
    set_priority,
    slot_of,
    update_simd,
)
from engine.timing.cu.l1 import access_vector, awaits_room, prepare_access, run_fence
from engine.timing.cu.lds import take_bank_cycles, use_lds
from engine.timing.cu.scalar_cache import load_scalar
from engine.timing.cu.scheduling import choose_wave, note_turn
from engine.timing.cu.wait_counters import count_lgkm, count_vm, lgkm_time, vm_time, wait_time
from engine.timing.cu.workgroups import (
    end_wave,
    find_next_event,
    is_at_ordered_step,
    pass_barrier,
    run_ahead,
    wave_in,
)
from engine.timing.memory.link import new_note
from engine.timing.records import (
    COMPUTE_UNIT,
    ISSUE_CYCLES,
    LGKM_RING,
    OPERATION_BYTES,
    PENDING,
    PROFILE_BYTES,
    SLOTS,
    SLOTS_PER_SIMD,
    TIMED_WAVE_BYTES,
    VM_DONE_OFFSET,
    VM_RING,
    Happening,
    Step,
    Unit,
    operation_at,
    profile_at,
    timed_wave_at,
)

# The parts of a timed wave and of a CU that most steps use.
_BUSY_WAVE_BYTES = VM_DONE_OFFSET
_BUSY_CU_BYTES = COMPUTE_UNIT.fields["miss_cells"][1]  # type: ignore[index]


@inlined
def tell_meter(chip: Any, die: Any, what: int, cu: int, slot: int, pc: int, time: int) -> None:
    if chip.on_happening:
        call_with_six((chip.on_happening, die.meter, what, cu, slot, pc, time))


@inlined
def _has_entry(wave: Any, pc: int) -> bool:
    return wave.next_event == pc and wave.cursor < wave.trace_end


@inlined
def _has_run_out(wave: Any, pc: int) -> bool:
    """Whether the wave has caught up with the emulator."""
    return pc >= wave.next_event and wave.cursor == wave.trace_end


@inlined
def _issue_memory(
    chip: Any, die: Any, cu: Any, slot: int, wave: Any, operation: Any, pc: int, time: int
) -> None:
    done, bank_cycles, return_cycles, notes_before = float(time), 0, 0.0, die.note_count
    while _has_entry(wave, pc):
        access = word(wave.cursor, 0) & ((1 << TRACE_KIND_BITS) - 1)
        if access >= Access.LDS_READ:
            bank_cycles += take_bank_cycles(die, wave)
        elif access == Access.SCALAR_LOAD:
            done = max(done, load_scalar(chip, die, cu, wave, operation, time))
        else:
            finished, cycles = access_vector(chip, die, cu, wave, operation, access, time)
            done, return_cycles = max(done, finished), return_cycles + cycles
        find_next_event(wave)
    if bank_cycles or operation.unit == Unit.LDS:
        done = max(done, use_lds(chip, die, cu, bank_cycles, time))
    elif operation.fence:
        done = run_fence(chip, die, cu, operation.fence, time)

    is_pending = die.note_count > notes_before
    # Loads return in order, so a hit waits for any wave's earlier miss, its own line's too.
    if return_cycles and (is_pending or cu.awaits_fabric):
        is_pending, cu.awaits_fabric = True, 1
    elif return_cycles:
        cu.l1_returned = done = max(done, cu.l1_returned + return_cycles)
        return_cycles = 0.0
    counted, vm, lgkm = PENDING if is_pending else int(done), -1, -1
    if operation.unit == Unit.VMEM:
        vm = count_vm(wave, counted)
    if operation.unit != Unit.VMEM or operation.is_flat:
        lgkm = count_lgkm(wave, counted)
    if vm >= 0 or lgkm >= 0:
        note = new_note(die, Step.COMPLETE.value, done, cu.address)
        note.slot, note.vm, note.lgkm, note.return_cycles = slot, vm, lgkm, return_cycles


@inlined
def _available(chip: Any, die: Any, cu: Any, simd: int, wave: Any, unit: int) -> int:
    """When a unit other than the vector ALU can take an instruction from the wave."""
    if unit == Unit.LDS:
        return max(int(cu.lds_free) - chip.lds_queue_cycles, lgkm_time(wave, LGKM_RING - 1))
    if unit == Unit.MATRIX:
        return max(cu.valu_free[simd], cu.matrix_free[simd])
    if unit == Unit.BARRIER:
        return 0
    if die.note_count + die.request_count > chip.request_room:
        return PENDING
    if unit == Unit.SMEM:
        return lgkm_time(wave, LGKM_RING - 1)
    if cu.awaits_fabric and awaits_room(chip, cu):
        return PENDING
    return max(int(cu.l1_free) - chip.l1_queue_cycles, vm_time(wave, VM_RING - 1))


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
def _step_wave(chip: Any, die: Any, cu: Any, slot: int, now: int, until: int) -> int:
    """Issue what the wave can issue `now`, then any scalar instructions that follow.

    Returns how many that were, if the wave goes on.
    """
    wave, simd = wave_in(cu, slot), slot // SLOTS_PER_SIMD
    pc, time, due, issued = wave.pc, now, wave.due, 0
    operations = chip.operations
    while True:
        operation = operation_at(operations + pc * OPERATION_BYTES)
        unit, following = operation.unit, pc + operation.length
        if _has_run_out(wave, pc):
            is_early = time >= until if wave.stop == Stop.END else wave.stop >= Stop.SYNC
            if time > now and is_early:  # other waves must catch up first
                schedule(cu, slot, time, False)
                break
            if wave.stop == Stop.END:
                time = (time + ISSUE_CYCLES - 1) & -ISSUE_CYCLES
                drained = wait_time(wave, 0, 0)
                if drained >= PENDING:
                    park(die, cu, slot, time, 0, 0)
                    break
                die.events.instructions += issued
                wave.due = due
                tell_meter(chip, die, Happening.END.value, cu.address, slot, pc, time)
                end_wave(chip, die, cu, slot, time, max(time, drained))
                update_simd(cu, simd)
                return 0
            if not die.may_order and is_at_ordered_step(die, cu, wave):
                schedule(cu, slot, time, False)
                die.defers = 1
                break
            run_ahead(chip, die, cu, wave, time)
            if die.faulted:
                return 0
            if chip.skips_barriers and wave.stop == Stop.BARRIER and _has_run_out(wave, pc):
                schedule(cu, slot, time + chip.barrier_cycles, False)  # the others' traces are full
                break
            continue
        if following > wave.second_fetch:  # some of this lies beyond what the branch fetched
            time = max(
                time, wave.second_fetch_ready - ISSUE_CYCLES * max(wave.second_fetch - pc, 0)
            )

        if unit >= Unit.SMEM:
            ready = (
                time
                if unit == Unit.VALU
                else max(time, _available(chip, die, cu, simd, wave, unit))
            )
            if ready >= PENDING:
                park(die, cu, slot, time, VM_RING - 1, LGKM_RING - 1)
                break
            if unit == Unit.SMEM and ready < until:  # its queues do not mind the order
                time = (ready + ISSUE_CYCLES - 1) & -ISSUE_CYCLES
            elif ready > now or (unit == Unit.VALU and cu.valu_free[simd] > now):
                if unit == Unit.VMEM and _has_entry(wave, pc):
                    prepare_access(chip, die, cu, wave)
                wants_alu = unit == Unit.VALU or unit == Unit.MATRIX
                schedule(cu, slot, ready, wants_alu)
                update_simd(cu, simd)
                key = cu.next_keys[simd] if wants_alu else next_key(cu)
                if slot_of(key) != slot or key >> TIME_SHIFT >= until or chip.choose_wave:
                    wave.pc, wave.due = pc, due
                    die.events.instructions += issued
                    return issued
                time = now = key >> TIME_SHIFT
        elif time >= until + chip.quantum:
            schedule(cu, slot, time, False)
            break

        cycles = operation.cycles
        if unit == Unit.VALU:
            cu.valu_free[simd] = time + cycles
            wave.scalar_ready = max(wave.scalar_ready, time + operation.scalar_delay)
            die.valu_energy += operation.energy * wave.lanes
        elif unit == Unit.SALU:
            cu.salu_free[simd] = max(cu.salu_free[simd], now) + cycles
            time = max(time, wave.scalar_ready, cu.salu_free[simd] - cycles)
        elif unit == Unit.WAIT:
            counted = wait_time(wave, operation.vm_count, operation.lgkm_count)
            if counted >= PENDING:
                park(die, cu, slot, time, operation.vm_count, operation.lgkm_count)
                break
            time = max(time, counted)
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
            if not pass_barrier(chip, die, cu, slot, time):
                tell_meter(chip, die, Happening.ARRIVAL.value, cu.address, slot, pc, time)
                break
        elif unit != Unit.NOP:
            _issue_memory(chip, die, cu, slot, wave, operation, pc, time)
        elif operation.priority:
            set_priority(cu, slot, operation.priority - 1)

        profile = profile_at(die.profile + pc * PROFILE_BYTES)
        profile.issues += 1
        profile.stall_cycles += time - due
        if chip.on_happening:
            wave.due = due
            tell_meter(chip, die, Happening.ISSUE.value, cu.address, slot, pc, time)
        issued += operation.length
        pc = following
        time = due = time + cycles
    wave.pc, wave.due = pc, due
    die.events.instructions += issued
    update_simd(cu, simd)
    return issued


@inlined
def _due_slots(cu: Any, until: int) -> int:
    due = 0
    for slot in range(SLOTS):
        due |= (cu.keys[slot] >> TIME_SHIFT < until) << slot
    return due


@inlined
def prefetch_turns(after_next: int, following: Any, until: int) -> None:
    """Since its last turn, the other CUs have pushed each out of the host's cache. So one turn
    ahead come its waves, and two turns ahead the keys that tell which."""
    for offset in range(0, _BUSY_CU_BYTES, 64):
        prefetch((after_next + offset,))
    following.due_slots = due = _due_slots(following, until)
    while due:
        address = following.waves + lowest_bit((due,)) * TIMED_WAVE_BYTES
        due &= due - 1
        for offset in range(0, _BUSY_WAVE_BYTES, 64):
            prefetch((address + offset,))


@internal
def run_quantum(chip: Any, die: Any, cu: Any, until: int) -> int:
    """Returns the key of the CU's next wave."""
    while cu.due_slots:
        address = cu.waves + lowest_bit((cu.due_slots,)) * TIMED_WAVE_BYTES
        wave, cu.due_slots = timed_wave_at(address), cu.due_slots & cu.due_slots - 1
        prefetch((wave.cursor,))
        prefetch((wave.cursor + 64,))
        prefetch((address + _BUSY_WAVE_BYTES + 8 * (wave.vm_issued & VM_RING - 1),))
    while True:
        key = next_key(cu)
        if key >> TIME_SHIFT >= until or die.faulted | die.defers:
            return key
        slot = slot_of(choose_wave(chip, die, cu, key) if chip.choose_wave else key)
        issued = _step_wave(chip, die, cu, slot, key >> TIME_SHIFT, until)
        if chip.choose_wave:
            note_turn(cu, slot, key >> TIME_SHIFT, issued)
