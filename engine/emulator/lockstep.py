"""What lets the scheduler keep a workgroup's waves in step without switching at every instruction.

On hardware the waves advance together, so of two accesses to one address, the one that comes sooner
after the last barrier wins. Here a wave runs alone, and is held at an access only if another wave
may still make a conflicting one that comes sooner. For that, each record says how far the next
conflicting access is at least.
"""

import re
from collections.abc import Mapping
from functools import cache

import numpy as np

from engine.emulator.reachable import BRANCHES, COMPUTED_JUMPS
from engine.emulator.state import NO_CONFLICT, Use
from engine.isa.instruction import Encoding, Instruction

# Waves that store to one global address are left to race, as workgroups are.
_CONFLICTS = {
    Use.LDS_READ: {Use.LDS_WRITE},
    Use.LDS_WRITE: {Use.LDS_READ, Use.LDS_WRITE},
    Use.GLOBAL_READ: {Use.GLOBAL_WRITE},
    Use.GLOBAL_WRITE: {Use.GLOBAL_READ},
}
_IN_LDS, _IN_GLOBAL = (Use.LDS_READ, Use.LDS_WRITE), (Use.GLOBAL_READ, Use.GLOBAL_WRITE)
_SPACES = {
    Encoding.DS: [_IN_LDS],
    Encoding.FLAT: [_IN_LDS, _IN_GLOBAL],
    **{encoding: [_IN_GLOBAL] for encoding in (Encoding.GLOBAL, Encoding.MUBUF, Encoding.MTBUF)},
}
_NO_ACCESS = re.compile(r"ds_(b?permute|swizzle|nop)|buffer_(wb|inv)")
_NO_NEXT = ("s_branch", "s_barrier", "s_endpgm")


def uses_of(name: str, encoding: Encoding, fields: Mapping[str, int]) -> frozenset[Use]:
    """How an instruction uses the memory that waves share."""
    return _uses(name, encoding, bool(fields.get("lds")))


@cache
def _uses(name: str, encoding: Encoding, has_lds_bit: bool) -> frozenset[Use]:
    if _NO_ACCESS.match(name):
        return frozenset()
    writes = not re.match(r"\w+_load_|ds_read", name)
    uses = {space[writes] for space in _SPACES.get(encoding, ())}
    return frozenset(uses | {Use.LDS_WRITE} if has_lds_bit or "_load_lds_" in name else uses)


def distances_to_conflicts(instructions: list[Instruction], indexes: dict[int, int]) -> np.ndarray:
    """By instruction and Use: the fewest instructions before a wave there makes an access that
    conflicts with that use, unless it must pass a barrier first. `indexes` is by offset."""
    users: dict[Use, list[int]] = {use: [] for use in Use}
    before: list[list[int]] = [[] for _ in range(len(instructions) + 1)]
    jumps = []
    for index, instruction in enumerate(instructions):
        name = instruction.name
        for use in uses_of(name, instruction.encoding, instruction.fields):
            users[use].append(index)
        if name in COMPUTED_JUMPS or name.endswith(("_fork", "_join")):
            jumps.append(index)
        elif name.startswith(BRANCHES) and "simm16" in instruction.fields:
            before[indexes.get(instruction.branch_target, -1)].append(index)
        if not name.startswith(_NO_NEXT):
            before[index + 1].append(index)

    distances = np.full((len(instructions), len(Use)), NO_CONFLICT, np.uint8)
    for use, conflicting in _CONFLICTS.items():
        accesses = [index for other in conflicting for index in users[other]]
        if users[use] and accesses:  # a computed jump may land on any of them
            found = _search_backwards(accesses + jumps, before)
            distances[list(found), use] = np.minimum(list(found.values()), NO_CONFLICT - 1)
    return distances


def _search_backwards(starts: list[int], before: list[list[int]]) -> dict[int, int]:
    distances = dict.fromkeys(starts, 0)
    queue = list(distances)
    for index in queue:
        for earlier in before[index]:
            if earlier not in distances:
                distances[earlier] = distances[index] + 1
                queue.append(earlier)
    return distances
