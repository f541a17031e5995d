"""Finding registers that are used while a load to them may be outstanding."""

from collections.abc import Iterator

from engine.check.code.effects import COUNTER_LIMITS, Queue
from engine.check.code.listing import Listing, Suspect


def missing_waits(listing: Listing) -> Iterator[Suspect]:
    for index, effects in enumerate(listing.effects):
        for queue in effects.waits_in if effects.writes else ():
            yield from _uses_before_wait(listing, index, queue)


def _uses_before_wait(listing: Listing, load: int, queue: Queue) -> Iterator[Suspect]:
    """Follows each path with the count of later operations, which must finish after this one."""
    counter, is_in_order = queue % len(COUNTER_LIMITS), queue in (Queue.VM, Queue.LDS)
    all_effects, successors = listing.effects, listing.successors
    fewest: dict[int, int] = {}
    uses = set()
    paths = [(index, 0, all_effects[load].writes) for index in successors[load]]
    while paths:
        index, later, registers = paths.pop()
        if fewest.get(index, later + 1) <= later:
            continue
        fewest[index], effects = later, all_effects[index]
        if effects.wait_counts and effects.wait_counts[counter] <= later:
            continue
        if is_in_order and queue in effects.counts_in:
            later += 1
        follows = is_in_order and queue in effects.waits_in
        if registers & (effects.reads if follows else effects.reads | effects.writes):
            uses.add(index)
        elif (registers := registers & ~effects.writes) and later <= COUNTER_LIMITS[counter]:
            paths += [(following, later, registers) for following in successors[index]]
    return (Suspect(load, index, queue) for index in sorted(uses))
