"""Comparing an access with the earlier ones to the same bytes.

Each line of 64 bytes has a list of entries, newest first. For each byte it holds the last write and
up to three reads since: the newest, one by another wave of that workgroup, and one by another
workgroup. Whatever writes next can follow all reads only by following those. Atomics are kept as
reads are.
"""

from typing import Any

from engine.check.code.accesses import (
    ATOMIC,
    COMPARES,
    IN_DEVICE,
    IN_GROUP,
    POLLS,
    REDUNDANT,
    RETURNS,
    TO_LDS,
    WRITES,
)
from engine.check.code.effects import Queue
from engine.check.findings import Kind
from engine.check.run.notes import note
from engine.check.run.order import joined, knows, publish, receive, release_time
from engine.check.run.records import (
    LINE_BYTES,
    LINE_SHIFT,
    NONE,
    entry_in,
    group_state_at,
    peer_of,
)
from engine.emulator.scheduler import NEVER
from engine.emulator.state import VGPR_BYTES
from engine.support.native import i64_at, inlined, internal, lowest_bit, u8_at

_SEARCH_CREDIT = 64  # that each line of an access earns


@inlined
def byte_mask(start: int, end: int) -> int:
    """Of a range within one line."""
    return (2 << (end - 1 & LINE_BYTES - 1)) - (1 << (start & LINE_BYTES - 1))


@inlined
def _may_overlap(traits: int, other: int, is_same_group: bool) -> bool:
    """Whether two accesses need no order. A loop round a compare-and-swap starts with any load."""
    either, both = traits | other, traits & other
    if not either & WRITES or either & POLLS or both & (IN_GROUP if is_same_group else IN_DEVICE):
        return True
    return either & COMPARES != 0 and both & WRITES == 0


@inlined
def _lds_queue(entry: Any) -> int:
    return Queue.VM.value if entry.traits & TO_LDS else Queue.LDS.value


@inlined
def _is_settled(check: Any, me: Any, entry: Any) -> bool:
    """Whether an access to LDS from before the last barrier was complete by then."""
    if not entry.traits & WRITES or not check.models_caches:
        return True
    return entry.time < peer_of(check, me.group, entry.wave).settled[_lds_queue(entry)]


@internal
def _verdict(check: Any, me: Any, entry: Any) -> int:
    """The Kind of finding that an overlap with an earlier access would be, or 0."""
    group, traits = group_state_at(me.group), check.traits
    is_same_group = entry.group == me.group_id
    if is_same_group and entry.wave == me.number:
        is_pending = entry.traits & ~traits & TO_LDS and entry.time >= me.done[Queue.VM.value]
        return Kind.MISSING_WAIT.value if is_pending and check.is_lds else 0
    if _may_overlap(traits, entry.traits, is_same_group):
        return 0
    if is_same_group and entry.time < group.barrier_time:
        if not check.is_lds or _is_settled(check, me, entry):
            return 0
        has_heard = knows(check, me.known, entry.group, entry.wave, group.barrier_time + 1)
        return 0 if has_heard else Kind.MISSING_WAIT.value
    if not knows(check, me.known, entry.group, entry.wave, entry.time):
        return Kind.LDS_RACE.value if check.is_lds else Kind.GLOBAL_RACE.value
    if is_same_group or not entry.traits & WRITES or not check.models_caches:
        return 0
    fresh = NEVER if traits & (WRITES | IN_DEVICE) else group.fresh
    released = release_time(check, me, entry, fresh)
    if released == NONE:
        return Kind.MISSING_RELEASE.value
    return Kind.MISSING_ACQUIRE.value if released > fresh else 0


@internal
def _changed_bytes(check: Any, number: int) -> int:
    """Those of a line that lie in a dword to which the store in hand gives a new value."""
    changed, lanes, piece = 0, check.lanes, min(check.size, 4)
    while lanes:
        lane = lowest_bit((lanes,))
        lanes &= lanes - 1
        for offset in range(0, check.size, piece):
            address = i64_at(check.addresses)[lane] + offset
            start = max(address, number << LINE_SHIFT)
            end = min(address + piece, number + 1 << LINE_SHIFT)
            data = u8_at(check.data + offset // 4 * VGPR_BYTES + 4 * lane)
            for place in range(start, end):
                if data[place - address] != u8_at(check.base)[place]:
                    changed |= byte_mask(start, end)
    return changed


@internal
def _redundant_bytes(check: Any, me: Any, line: Any, number: int) -> int:
    """Those to which another wave, in no order with this one, has stored the same value."""
    stored, link = 0, line.head
    while link:
        entry = entry_in(check.entries, link)
        link = entry.next
        if entry.traits & (WRITES | ATOMIC) == WRITES and (
            entry.traits & REDUNDANT or _verdict(check, me, entry)
        ):
            stored |= entry.bytes
    return stored and stored & ~_changed_bytes(check, number)


@internal
def _report(check: Any, me: Any, kind: int, entry: Any, address: int) -> None:
    found = note(check, me, kind, entry.index, check.index, NONE)
    if found.detail == NONE:
        found.first_group, found.first_wave, found.address = entry.group, entry.wave, address
        found.detail = (entry.traits & WRITES) << 1 | check.traits & WRITES
        for lane in range(63, -1, -1):
            distance = address - i64_at(check.addresses)[lane]
            if check.lanes >> lane & 1 and 0 <= distance < check.size:
                found.lane = lane


@inlined
def _free(check: Any, link: int) -> None:
    entry_in(check.entries, link).next, check.free_entry = check.free_entry, link


@inlined
def forget(check: Any, line: Any) -> None:
    while line.head:
        link = line.head
        line.head = entry_in(check.entries, link).next
        _free(check, link)


@inlined
def _add(check: Any, me: Any, line: Any, touched: int, traits: int, message: int) -> None:
    link = check.free_entry
    if link:
        check.free_entry = entry_in(check.entries, link).next
    elif check.entry_count + 1 < check.entry_limit:
        link = check.entry_count = check.entry_count + 1
    else:
        return
    entry = entry_in(check.entries, link)
    entry.bytes, entry.time, entry.traits, entry.message = touched, check.clock, traits, message
    entry.group, entry.wave, entry.index = me.group_id, me.number, check.index
    entry.next, line.head = line.head, link


@inlined
def _message(check: Any, me: Any, earlier: int) -> int:
    """Takes what the bytes' last writers left, and returns what this access leaves."""
    traits = check.traits
    is_received = traits & RETURNS or (traits & (IN_GROUP | POLLS) and not traits & WRITES)
    if earlier and is_received:
        receive(check, me, earlier)
    if check.is_lds:
        is_sent = check.lds_polls or (check.lds_messages and traits & IN_GROUP)
    else:
        is_sent = check.global_messages and traits & IN_GROUP
    if not (traits & WRITES and is_sent):
        return 0
    passed_on = earlier if traits & (ATOMIC | RETURNS) == ATOMIC else 0
    if me.synced != check.clock or check.passed_on != passed_on or check.sender != me.known:
        check.sent, check.passed_on, check.sender = (
            publish(check, me, passed_on),
            passed_on,
            me.known,
        )
    return check.sent


@inlined
def touch(check: Any, me: Any, line: Any, number: int, touched: int) -> None:
    """The access in hand reaches these bytes of a line."""
    traits, barrier_time = check.traits, group_state_at(me.group).barrier_time
    is_store = traits & (WRITES | ATOMIC) == WRITES
    check.search_credit += _SEARCH_CREDIT
    redundant = own_kept = foreign_kept = heard = earlier = twin = before = 0
    has_compared, link = False, line.head
    while link:
        entry = entry_in(check.entries, link)
        is_same_group = entry.group == me.group_id
        is_own = is_same_group and entry.wave == me.number
        is_past = is_same_group and entry.time < barrier_time
        if is_past and check.is_lds and _is_settled(check, me, entry):
            entry.bytes = 0
        overlap, other = entry.bytes & touched, entry.traits
        if overlap:
            kind = _verdict(check, me, entry) if (traits | other) & WRITES else 0
            if is_store and not has_compared and (kind or other & REDUNDANT):
                redundant, has_compared = touched & _redundant_bytes(check, me, line, number), True
            if kind and overlap & ~redundant and (traits & WRITES or not other & REDUNDANT):
                first = lowest_bit((overlap & ~redundant,))
                _report(check, me, kind, entry, (number << LINE_SHIFT) + first)
            if entry.message and overlap & ~heard and traits & (IN_GROUP | POLLS) and not is_store:
                earlier, heard = joined(check, earlier, entry.message), heard | overlap

            # Of an access like this one, few need be kept; and after a store, nothing else.
            is_alike = not (traits ^ other) & (WRITES | ATOMIC)
            if is_store:
                entry.bytes &= ~overlap | redundant
                entry.traits |= REDUNDANT if is_alike and overlap & redundant else 0
            is_read_back = traits & RETURNS and other & WRITES and other & IN_GROUP
            if is_read_back or (is_alike and (is_own or is_past)):
                entry.bytes &= ~overlap
            elif is_alike and is_same_group:
                entry.bytes &= ~(overlap & own_kept)
                own_kept |= overlap
            elif is_alike:
                entry.bytes &= ~(overlap & foreign_kept)
                foreign_kept |= overlap

        following = entry.next
        if entry.bytes:
            is_recent = is_own and not is_past and entry.time > me.synced
            if is_recent and entry.index == check.index and other == traits:
                twin = link
            before = link
        else:
            if before:
                entry_in(check.entries, before).next = following
            else:
                line.head = following
            _free(check, link)
        link = following

    message = _message(check, me, earlier)
    if twin and not (message or redundant):
        entry_in(check.entries, twin).bytes |= touched
    elif not traits & POLLS:
        _add(check, me, line, touched, traits | (REDUNDANT if redundant else 0), message)
