"""The observer of accesses: it finds their lines, and which of their bytes are initialised."""

from typing import Any

from engine.check.code.accesses import (
    ATOMIC,
    DEFINES,
    IN_DEVICE,
    IN_GROUP,
    POLLS,
    RETURNS,
    TO_LDS,
    VOLATILE,
    WRITES,
)
from engine.check.code.effects import FIRST_VECTOR
from engine.check.findings import Kind
from engine.check.run.garbage import (
    AT_STORE,
    FIRST_LANED,
    VGPRS,
    as_data,
    garbage_of,
    origins_of,
    report,
)
from engine.check.run.notes import note
from engine.check.run.races import byte_mask, touch
from engine.check.run.records import (
    CAUSE_BITS,
    CHECK,
    COMPUTED,
    LINE,
    LINE_BYTES,
    LINE_SHIFT,
    NONE,
    SLOTS,
    Cause,
    Watch,
    allocation_in,
    check_at,
    entry_in,
    group_state_at,
    line_in,
    state_at,
    step_in,
)
from engine.emulator.scheduler import launch_at, wave_at
from engine.emulator.state import PAGE_SHIFT, VGPR_BYTES, Access
from engine.support.native import (
    callback,
    copy_bytes,
    entry_point,
    i64_at,
    inlined,
    internal,
    lowest_bit,
    prefetch,
    u8_at,
    u32_at,
    word,
)
from engine.support.vectors import addresses_within, steps_of

_FEW_LINES, _PREFETCHED_ENTRIES = 16, 16
_WIDENED = CHECK.fields["widened"][1]  # type: ignore[index]
_DEFINED, _LINE_RECORD = LINE.fields["defined"][1], LINE.itemsize  # type: ignore[index]


@internal
def _list_lines(check: Any) -> None:
    """The lines that the access in hand reaches, and its bytes in each."""
    addresses, lanes, size = i64_at(check.addresses), check.lanes, check.size
    follows, count = lanes & lanes << 1, 0
    if follows:
        follows &= steps_of((check.addresses, size)) | steps_of((check.addresses, 0))
    starts, ends = lanes & ~follows, lanes & ~(follows >> 1 & 0x7FFF_FFFF_FFFF_FFFF)
    while starts:
        start, end = addresses[lowest_bit((starts,))], addresses[lowest_bit((ends,))] + size
        starts, ends = starts & starts - 1, ends & ends - 1
        while start < end:
            number = start >> LINE_SHIFT
            stop, place = min(end, number + 1 << LINE_SHIFT), check.places[number & SLOTS - 1] + 0
            if place >= count or check.listed_lines[place] != number:
                place, check.places[number & SLOTS - 1] = count, count
                check.listed_lines[place], check.listed_bytes[place] = number, 0
                count += 1
            check.listed_bytes[place] |= byte_mask(start, stop)
            start = stop
    check.listed = count


@inlined
def _first_register(wave_address: int, otherwise: int) -> int:
    """Of the data in hand. An instruction may move its registers in several accesses."""
    place = wave_at(wave_address).moved_registers - wave_address
    if otherwise != NONE and VGPRS <= place < wave_at(wave_address).vgpr_end:
        return FIRST_VECTOR + (place - VGPRS) // VGPR_BYTES
    return otherwise


@internal
def _spoil(check: Any, state: int, register: int, lanes: int, cause: int) -> None:
    if lanes:
        state_at(state).is_batch_clean = 0
        garbage_of(state)[register] |= lanes if register >= FIRST_LANED else -1
        origins_of(check, state)[register] = check.index << CAUSE_BITS | cause


@internal
def _undefined_lanes(check: Any, defined: int, stride: int, dword: int) -> int:
    """Those whose bytes in one dword are all undefined. Line n's mask is `n * stride` further."""
    found, lanes = 0, check.lanes
    while lanes:
        lane = lowest_bit((lanes,))
        lanes &= lanes - 1
        first, known = i64_at(check.addresses)[lane] + 4 * dword, 0
        for address in range(first, first + min(check.size, 4)):
            known |= i64_at(defined + (address >> LINE_SHIFT) * stride)[0] >> (address & 63)
        found |= (~known & 1) << lane
    return found


@internal
def _load_garbage(check: Any, wave_address: int, defined: int, stride: int, cause: int) -> None:
    state, step = wave_at(wave_address).own_step_state, step_in(check.steps, check.index)
    register = _first_register(wave_address, step.loaded)
    for dword in range(max(check.size // 4, 1)):
        lanes = _undefined_lanes(check, defined, stride, dword)
        if register != NONE:
            _spoil(check, state, register + dword, lanes, cause)
        if lanes and cause == Cause.GLOBAL and check.traits & (ATOMIC | DEFINES) == ATOMIC:
            origin, lane = check.index << CAUSE_BITS | cause, lowest_bit((lanes,))
            report(check, state_at(state), origin, check.index, lane, AT_STORE)


@internal
def _store_garbage_in_lds(check: Any, state: int, register: int, lines: int) -> None:
    for dword in range(max(check.size // 4, 1)):
        lanes = garbage_of(state)[register + dword] & check.lanes
        while lanes:
            first = i64_at(check.addresses)[lowest_bit((lanes,))] + 4 * dword
            lanes &= lanes - 1
            for address in range(first, first + min(check.size, 4)):
                line_in(lines, address >> LINE_SHIFT).defined &= ~(1 << (address & 63))


@inlined
def _report_stored_garbage(check: Any, state: int, register: int) -> None:
    """Garbage that was only copied, beside something that is not, is taken for padding."""
    garbage, dwords, whole = garbage_of(state), max(check.size // 4, 1), -1
    for dword in range(dwords):
        whole &= as_data(garbage, register + dword)
    for dword in range(dwords):
        lanes = as_data(garbage, register + dword) & check.lanes
        if lanes:
            origin = origins_of(check, state)[register + dword]
            lanes &= -1 if origin != NONE and origin & COMPUTED else whole
            if lanes:
                report(check, state_at(state), origin, check.index, lowest_bit((lanes,)), AT_STORE)
                return


@internal
def _leave_lds(check: Any, wave_address: int, lanes: int) -> None:
    """A read past the end gives garbage, like any other. Dwords that are inside are let go."""
    wave, lane = wave_at(wave_address), lowest_bit((lanes,))
    state = wave.own_step_state
    register = _first_register(wave_address, step_in(check.steps, check.index).loaded)
    if check.traits & WRITES:
        found = note(check, state_at(state), Kind.LDS_OUT_OF_RANGE.value, NONE, check.index, lane)
        if found.detail == NONE:
            found.address, found.detail = i64_at(check.addresses)[lane], 0
    elif register != NONE:
        for dword in range(max(check.size // 4, 1)):
            inside = addresses_within(
                (check.addresses, 0, max(wave.asked_lds_bytes - 4 * dword, 0))
            )
            _spoil(check, state, register + dword, lanes & ~inside, Cause.OUT_OF_RANGE.value)


@inlined
def _lds_traits(me: Any, traits: int) -> int:
    """LDS is coherent, so only a generic access tells whether it is atomic. A store by a wave that
    has made an exchange since the last barrier may be the one that gives a lock back."""
    if traits & (VOLATILE | TO_LDS):
        traits &= ~(IN_GROUP | IN_DEVICE)
    if traits & RETURNS and traits & DEFINES:
        me.exchanged = me.now
    holds_lock = traits & WRITES and me.exchanged > group_state_at(me.group).barrier_time
    return traits | IN_GROUP if holds_lock else traits


@internal
def _access_lds(check: Any, wave_address: int, step: Any) -> None:
    wave = wave_at(wave_address)
    state, addresses = wave.own_step_state, wave.step_state + _WIDENED
    me = state_at(state)
    for lane in range(64):
        i64_at(addresses)[lane] = word(wave.addresses, lane)
    check.addresses, check.base, check.is_lds = addresses, wave.lds, 1
    traits = check.traits = _lds_traits(me, check.traits)
    outside = check.lanes & ~addresses_within(
        (addresses, 0, max(wave.asked_lds_bytes - check.size + 1, 0))
    )
    if outside:
        _leave_lds(check, wave_address, outside)
        check.lanes &= ~outside
    _list_lines(check)
    lines, undefined = me.group + check.lds_offset, 0
    for place in range(check.listed):
        line, touched = line_in(lines, check.listed_lines[place]), check.listed_bytes[place]
        undefined |= touched & ~line.defined
        touch(check, me, line, check.listed_lines[place], touched)
    is_store = traits & (WRITES | ATOMIC) == WRITES
    if undefined and not is_store:
        _load_garbage(check, wave_address, lines + _DEFINED, _LINE_RECORD, Cause.LDS.value)
    if undefined and (is_store or traits & DEFINES):
        for place in range(check.listed):
            line_in(lines, check.listed_lines[place]).defined |= check.listed_bytes[place]
    if traits & WRITES and step.stored != NONE:
        _store_garbage_in_lds(check, state, _first_register(wave_address, step.stored), lines)


@inlined
def _access_scratch(check: Any, wave_address: int, step: Any) -> None:
    """A dword has a bit for each lane, which any store of something defined sets."""
    wave = wave_at(wave_address)
    state, lanes, is_store = wave.own_step_state, check.lanes, check.traits & WRITES
    register = _first_register(wave_address, step.stored if is_store else step.loaded)
    defined, undefined = i64_at(state + check.scratch_offset), 0
    garbage = garbage_of(state)[register] if is_store and register != NONE else 0
    while lanes:
        lane = lowest_bit((lanes,))
        lanes &= lanes - 1
        offset = i64_at(wave.addresses)[lane] - wave.scratch
        dword, bit, straddles = offset // VGPR_BYTES, 1 << lane, (offset & 3) + check.size > 4
        if not is_store:
            undefined |= bit & ~(defined[dword] | defined[dword + straddles])
        elif not garbage & bit:
            defined[dword] |= bit
            defined[dword + straddles] |= bit
        elif check.size == 4 and not straddles:
            defined[dword] &= ~bit
    if register != NONE:
        _spoil(check, state, register, undefined, Cause.SCRATCH.value)


@inlined
def _global_line(check: Any, number: int, defined: int) -> Any:
    """The table needs no clearing, as a line's record confirms it. A write keeps what it ends."""
    place = word(check.line_table, number)
    if place >= check.line_count or line_in(check.lines, place).number != number:
        place = u32_at(check.line_table)[number] = check.line_count
        check.line_count += 1
        line = line_in(check.lines, place)
        line.number, line.head, line.is_kept = number, 0, 0
    line = line_in(check.lines, place)
    if check.traits & WRITES and not line.is_kept:
        line.is_kept, line.defined = 1, i64_at(defined)[number] if defined else -1
        copy_bytes((check.kept + place * LINE_BYTES, check.base + number * LINE_BYTES, LINE_BYTES))
    return line


@internal
def _prefetch_lines(check: Any) -> None:
    """Each step from a line's number to its entries misses the host's cache, so all go together."""
    links = check.links
    for place in range(check.listed):
        links[place] = word(check.line_table, check.listed_lines[place])
        prefetch((check.lines + links[place] * _LINE_RECORD,))
    for place in range(check.listed):
        is_known = links[place] < check.line_count
        links[place] = line_in(check.lines, links[place]).head if is_known else 0
    for _ in range(_PREFETCHED_ENTRIES):
        for place in range(check.listed):
            links[place] = links[place] and entry_in(check.entries, links[place]).next


@internal
def _host_has_written(check: Any, defined: int) -> bool:
    """New memory is zero, so anything else was written by the host through its own mapping."""
    for place in range(check.listed):
        number = check.listed_lines[place]
        for byte in range(LINE_BYTES):
            is_defined = i64_at(defined)[number] >> byte & 1
            if not is_defined and u8_at(check.base)[number * LINE_BYTES + byte]:
                return True
    return False


@internal
def _access_allocation(check: Any, wave_address: int, start: int) -> None:
    me, writes = state_at(wave_at(wave_address).own_step_state), check.traits & WRITES
    allocation = allocation_in(check.allocations, start >> PAGE_SHIFT)
    if allocation.launch != check.launch_number:
        allocation.launch = check.launch_number
        allocation.watch = Watch.WATCHED if writes or check.watches_all else Watch.ONLY_READ
    elif writes and allocation.watch == Watch.ONLY_READ:  # and those reads were not kept
        allocation.watch, check.must_restart = Watch.WATCHED, 1
        launch_at(check.launch).groups = 0
    if allocation.watch != Watch.WATCHED and not allocation.defined:
        return
    defined = allocation.defined and allocation.defined - (start >> LINE_SHIFT) * 8
    _list_lines(check)
    if allocation.watch == Watch.WATCHED and check.listed > _FEW_LINES:
        _prefetch_lines(check)
    undefined = 0
    for place in range(check.listed):
        number, touched = check.listed_lines[place], check.listed_bytes[place]
        undefined |= touched & ~i64_at(defined)[number] if defined else 0
        if allocation.watch == Watch.WATCHED:
            touch(check, me, _global_line(check, number, defined), number, touched)
    if undefined and check.traits & (WRITES | ATOMIC) != WRITES:
        if _host_has_written(check, defined):
            allocation.defined = 0
        else:
            _load_garbage(check, wave_address, defined, 8, Cause.GLOBAL.value)
    if undefined and writes:
        for place in range(check.listed):
            i64_at(defined)[check.listed_lines[place]] |= check.listed_bytes[place]


@inlined
def _access_global(check: Any, wave_address: int, step: Any) -> None:
    wave, lanes = wave_at(wave_address), check.lanes
    check.addresses, check.base, check.is_lds = wave.addresses, wave.arena, 0
    check.traits &= ~(POLLS | TO_LDS)
    if check.traits & WRITES and step.stored != NONE:
        register = _first_register(wave_address, step.stored)
        _report_stored_garbage(check, wave.own_step_state, register)
    if check.traits & WRITES:
        me = state_at(wave.own_step_state)
        me.stored = check.clock
        if check.traits & IN_DEVICE:
            me.coherent = check.clock
    while lanes:
        lane = lowest_bit((lanes,))
        extent = i64_at(wave.extents + (i64_at(wave.addresses)[lane] >> PAGE_SHIFT) * 16)
        check.lanes = 1 << lane
        if lanes != check.lanes:
            check.lanes |= lanes & addresses_within((check.addresses, extent[0], extent[1]))
        lanes &= ~check.lanes
        _access_allocation(check, wave_address, extent[0])


@inlined
def _check_convergence(check: Any, me: Any, step: Any) -> None:
    """Lanes or waves that miss a barrier may simply have returned. Not if they go on to a store
    together with those that did not miss it."""
    group, kind = group_state_at(me.group), Kind.DIVERGENT_BARRIER.value
    if check.lanes & me.absent and check.lanes & ~me.absent:
        lane = lowest_bit((check.lanes & me.absent,))
        note(check, me, kind, me.partial_barrier, check.index, lane)
        me.absent = 0
    if check.index == group.skippers_store:
        found = note(check, me, kind, group.skipped_barrier, check.index, NONE)
        if found.detail == NONE and found.lane == NONE:
            found.first_wave, found.wave, found.detail = me.number, group.skipper, 0
    me.last_store = NONE if step.is_in_loop else check.index


@callback
def on_access(wave_address: int, index: int, access: int, lanes: int, lane_bytes: int) -> None:
    wave = wave_at(wave_address)
    check, me = check_at(wave.step_state), state_at(wave.own_step_state)
    step = step_in(check.steps, index)
    writes = access != Access.LOAD and access != Access.SCALAR_LOAD and access != Access.LDS_READ
    check.clock += 1
    check.index, check.lanes, check.size, check.data = (
        index,
        lanes,
        lane_bytes,
        wave.moved_registers,
    )
    check.traits = step.traits | (WRITES if writes else 0)
    offset = i64_at(wave.addresses)[lowest_bit((lanes,))] - wave.scratch
    if access < Access.LDS_READ and 0 <= offset < wave.scratch_bytes * 64:
        _access_scratch(check, wave_address, step)
    else:
        if writes:
            _check_convergence(check, me, step)
        if access >= Access.LDS_READ:
            _access_lds(check, wave_address, step)
        else:
            _access_global(check, wave_address, step)
    wave.unwatched_count *= me.is_batch_clean


@entry_point
def undo_writes(check_address: int, extents: int, forgets_them: int) -> None:
    """Puts global memory back as it was, and if asked, what is known to be initialised."""
    check = check_at(check_address)
    for place in range(check.line_count):
        line = line_in(check.lines, place)
        if line.is_kept:
            offset = line.number << LINE_SHIFT
            start = i64_at(extents)[2 * (offset >> PAGE_SHIFT)]
            if start:  # or the kernel has freed it
                copy_bytes((check.arena + offset, check.kept + place * LINE_BYTES, LINE_BYTES))
            defined = allocation_in(check.allocations, start >> PAGE_SHIFT).defined
            if defined and forgets_them:
                i64_at(defined)[offset - start >> LINE_SHIFT] = line.defined
