"""A die's dispatcher. Ids go round the dies, and each starts its workgroups at a limited rate."""

from typing import Any

from engine.support.native import i64_at, inlined
from engine.timing.memory.link import served


@inlined
def has_group(chip: Any, die: Any) -> bool:
    while die.next_group >= die.range_end:
        if die.next_range == chip.range_count:
            return False
        pair = i64_at(chip.ranges + 16 * die.next_range)
        die.next_group = pair[0] + (chip.first_die + die.index - pair[0]) % chip.xcds
        die.range_end = pair[1]
        die.next_range += 1
    return True


@inlined
def take_group(chip: Any, die: Any, time: int) -> tuple[int, int]:
    """The next workgroup's id, and when it starts in a place that is free at `time`."""
    turn, group = served(chip, die.dispatch_free, 0.0), die.next_group
    die.dispatch_free = turn + chip.dispatch_cycles
    die.events.dispatch_cycles += chip.dispatch_cycles
    die.next_group += chip.xcds
    die.dispatched += 1
    return group, max(time, int(turn)) + chip.dispatch_latency_cycles
