"""Happens-before through flags and atomics, and whether what happened before can be seen.

A wave that writes a flag leaves a message: a NODE that says how far it had got, and points to all
that it knew. A wave that reads the flag adds that to what it knows. Only an actual conflict makes
anything search this graph, so a counter that every workgroup bumps costs one node a time.

Between workgroups, order is not enough. The writer must get its data out of its die's L2 (a
RELEASE) before its message, and the reader must empty or bypass its caches afterwards.
"""

from typing import Any

from engine.check.code.accesses import IN_DEVICE, SCALAR
from engine.check.run.records import (
    NONE,
    PUBLISHER_BYTES,
    group_state_at,
    node_in,
    publisher_at,
    release_in,
)
from engine.support.native import i64_at, inlined, internal


@inlined
def horizon_of(check: Any, known: int) -> int:
    """The time of the latest message."""
    return node_in(check.nodes, known).horizon if known else 0


@inlined
def _new_node(check: Any, left: int, right: int) -> Any:
    """When room runs out, whoever has had a message is taken to know everything."""
    if check.node_count + 1 < check.order_limit:
        check.node_count += 1
    else:
        check.is_saturated = 1
    node = node_in(check.nodes, check.node_count)
    node.time, node.left, node.right, node.stamp = check.clock, left, right, 0
    return node


@internal
def joined(check: Any, left: int, right: int) -> int:
    if left == 0 or right == 0 or left == right:
        return max(left, right)
    horizon = max(horizon_of(check, left), horizon_of(check, right))
    node = _new_node(check, left, right)
    node.group, node.horizon = NONE, horizon
    return check.node_count


@internal
def publish(check: Any, me: Any, earlier: int) -> int:
    """The message of a write. That of an atomic passes on the `earlier` one."""
    node = _new_node(check, me.known, earlier)
    node.group, node.wave = me.group_id, me.number
    node.barrier_time = group_state_at(me.group).barrier_time
    node.horizon = me.synced = check.clock
    return check.node_count


@internal
def receive(check: Any, me: Any, message: int) -> None:
    if message != me.received:
        me.known, me.received = joined(check, me.known, message), message


@inlined
def _publisher(check: Any, group: int) -> int:
    return check.publishers + group * check.publisher_bytes


@internal
def add_release(check: Any, me: Any, issued: int, is_flush: bool) -> None:
    """A flush that was issued at that time, or all coherent writes before it, are complete."""
    me.synced = check.clock
    if check.release_count + 1 >= check.order_limit:
        check.is_saturated = 1
        return
    check.release_count += 1
    release = release_in(check.releases, check.release_count)
    publisher = publisher_at(_publisher(check, me.group_id))
    release.issued, release.done, release.is_flush = issued, check.clock, is_flush
    release.wave, release.barrier_time = me.number, me.flush_barrier
    release.horizon = horizon_of(check, me.known)
    release.next, publisher.last_release = publisher.last_release, check.release_count


@inlined
def _start_search(check: Any, known: int) -> None:
    """Nodes point only to older ones, so a search goes down their numbers. It can be resumed."""
    if check.search_root != known:
        check.search_root = check.search_cursor = known
        check.search_stamp += 1
        node_in(check.nodes, known).stamp = check.search_stamp


@internal
def _search_on(check: Any, time: int) -> bool:
    """Looks at one more node, unless it is too old to tell of that time."""
    node, stamp = node_in(check.nodes, check.search_cursor), check.search_stamp
    if check.search_cursor == 0 or node.time < time:
        return False
    check.search_cursor -= 1
    check.search_credit -= 1
    if node.stamp == stamp:
        node_in(check.nodes, node.left).stamp = node_in(check.nodes, node.right).stamp = stamp
        if node.group != NONE:
            address = _publisher(check, node.group)
            publisher, times = publisher_at(address), i64_at(address + PUBLISHER_BYTES)
            if publisher.stamp != stamp:
                publisher.stamp, publisher.barrier_time = stamp, node.barrier_time
                for wave in range((check.publisher_bytes - PUBLISHER_BYTES) // 8):
                    times[wave] = 0
            times[node.wave] = max(times[node.wave], node.time)
    return True


@internal
def knows(check: Any, known: int, group: int, wave: int, time: int) -> bool:
    """Whether messages tell of what a wave did at that time. Yes, if finding out costs too much."""
    if known == 0 or check.is_saturated:
        return known != 0
    _start_search(check, known)
    address = _publisher(check, group)
    publisher, times = publisher_at(address), i64_at(address + PUBLISHER_BYTES)
    while check.search_credit > 0:
        is_heard = publisher.stamp == check.search_stamp
        if is_heard and (time < publisher.barrier_time or time <= times[wave]):
            return True
        if not _search_on(check, time):
            return False
    return True


@internal
def release_time(check: Any, me: Any, write: Any, soon_enough: int) -> int:
    """When another workgroup's write became visible, as far as this wave knows, or NONE."""
    if check.is_saturated or write.traits & SCALAR:
        return 0
    if write.message:  # it is complete if it was read on the way here
        _start_search(check, me.known)
        while check.search_credit > 0 and _search_on(check, write.time):
            pass
        if node_in(check.nodes, write.message).stamp == check.search_stamp:
            return write.time
    earliest, number = NONE, publisher_at(_publisher(check, write.group)).last_release
    while number and check.search_credit > 0 and not 0 <= earliest <= soon_enough:
        release = release_in(check.releases, number)
        if release.done < write.time:
            break
        check.search_credit -= 1
        number = release.next
        if _covers(release, write) and knows(
            check, me.known, write.group, release.wave, release.done
        ):
            earliest = release.done
    return earliest if check.search_credit > 0 else 0


@inlined
def _covers(release: Any, write: Any) -> bool:
    if release.issued < write.time:
        return False
    if not release.is_flush:
        return release.wave == write.wave and write.traits & IN_DEVICE != 0
    return release.wave == write.wave or write.time <= max(release.barrier_time, release.horizon)
