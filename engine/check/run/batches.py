"""Following garbage through several instructions at once.

A batch is straight-line code under one EXEC. If no register that it takes from outside holds
garbage, none that it writes will, so its instructions need no look of their own. Should a load
bring some after all, the rest are followed one by one: none reads a register cleared early.
"""

from itertools import pairwise
from typing import Any

import numpy as np

from engine.check.code.flows import DIRTY
from engine.check.code.listing import Listing
from engine.check.run.garbage import FIRST_LANED
from engine.emulator.state import EXEC
from engine.support.native import inlined, word


def add_batches(steps: np.ndarray, listing: Listing) -> np.ndarray:
    """Notes them in the steps. Returns the registers of each: those read, then those written."""
    has_lanes = (steps["sources"] >= FIRST_LANED).any(1) | (steps["target"] >= FIRST_LANED)
    ignores_exec = (has_lanes & (steps["reads_all"] != 0)).tolist()
    columns = ("sources", "target", "target_count", "scalar_targets")
    rows = list(zip(*(steps[name].tolist() for name in columns), strict=True))
    starts, registers = _starts(listing, ignores_exec), list[int]()
    for first, end in pairwise(starts):
        read, written = {DIRTY} if ignores_exec[first] else set[int](), set[int]()
        for index in range(first, end):
            sources, target, count, scalars = rows[index]
            operands = listing.effects[index].sources
            read |= {*sources, *operands.get("data", ()), *operands.get("data1", ())} - written
            written.update(range(target, target + count), scalars)
        place = len(registers)
        registers += [*read, *written]
        steps["batch_places"][first] = place, place + len(read), len(registers)
    steps["starts_batch"][starts] = 1
    indices, watched = np.arange(len(steps) - 1), steps["starts_batch"] | steps["is_special"]
    stops = np.flatnonzero(watched)
    steps["plain_followers"][:-1] = stops[np.searchsorted(stops, indices, "right")] - indices - 1
    return np.array(registers, np.uint32)


def _starts(listing: Listing, ignores_exec: list[bool]) -> list[int]:
    starts = {0, len(listing.effects)}
    for index, effects in enumerate(listing.effects):
        successors = set(listing.successors[index])
        sets_exec = any(EXEC in each or EXEC + 1 in each for each in effects.targets.values())
        if ignores_exec[index]:
            starts.add(index)
        if ignores_exec[index] or sets_exec or successors != {index + 1}:
            starts |= {index + 1, *successors}
    return sorted(starts)


@inlined
def _lanes_of(register: int, active: int) -> int:
    return active | (register - FIRST_LANED) >> 63


@inlined
def pass_batch(garbage: Any, registers: int, step: Any, active: int) -> bool:
    """False, with nothing done, if it may read garbage."""
    read = 0
    for place in range(step.batch_places[0], step.batch_places[1]):
        read |= garbage[word(registers, place)] & _lanes_of(word(registers, place), active)
    if read:
        return False
    for place in range(step.batch_places[1], step.batch_places[2]):
        garbage[word(registers, place)] &= ~_lanes_of(word(registers, place), active)
    return True
