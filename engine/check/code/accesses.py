"""What kind of access each memory instruction makes, as far as order between waves goes."""

import re
from collections.abc import Iterator

from engine.check.code.effects import Effects, Unit, loads_to_lds
from engine.check.code.listing import Listing
from engine.emulator.lockstep import uses_of
from engine.emulator.state import Use

_LONGEST_SPIN = 48  # instructions
_PEELED_REACH = 24  # how far before a loop the compiler puts its first trip
_DEVICE_SCOPE = 2  # gfx1251

# The traits of an access. Compiled code cannot do arithmetic on an IntFlag.
WRITES = 1
ATOMIC = 2  # it reads, changes and writes
RETURNS = 4
COMPARES = 8
DEFINES = 16  # an atomic that is also used to fill memory, wholly or in part
IN_GROUP = 32  # coherent within the workgroup
IN_DEVICE = 64
SCALAR = 128
TO_LDS = 256
POLLS = 512  # it may be the atomic load of a flag in LDS
VOLATILE = 1024
REDUNDANT = 2048  # found in a run: another wave stores the same value


def traits_of(listing: Listing) -> list[int]:
    known = {effects: _traits(effects) for effects in set(listing.effects)}
    traits = [known[effects] for effects in listing.effects]
    for index in _polls(listing):
        traits[index] |= POLLS
    return traits


def is_device_wide(effects: Effects) -> bool:
    fields = effects.item.fields
    return bool(fields.get("sc1") or fields.get("glc") or fields.get("scope", 0) >= _DEVICE_SCOPE)


def _traits(effects: Effects) -> int:
    if effects.unit not in (Unit.SCALAR_MEMORY, Unit.LDS, Unit.VECTOR_MEMORY):
        return 0
    name, fields = effects.name, effects.item.fields
    is_atomic = bool(re.search(r"atomic|^ds_(?!read|write|b?permute|swizzle|nop)", name))
    in_device = is_atomic or is_device_wide(effects)
    has = {
        ATOMIC: is_atomic,
        RETURNS: is_atomic and "dst" in effects.targets,
        COMPARES: re.search("cmpswap|cmpst", name),
        DEFINES: re.search(r"swap|cmpst|xchg|mskor|_and|_or", name),
        IN_GROUP: in_device or fields.get("sc0") or fields.get("scope"),
        IN_DEVICE: in_device,
        SCALAR: effects.unit == Unit.SCALAR_MEMORY,
        TO_LDS: loads_to_lds(effects.item),
        VOLATILE: not is_atomic and (fields.get("sc0", 0) & fields.get("sc1", 0)),
    }
    return sum(trait for trait, is_so in has.items() if is_so)


def _polls(listing: Listing) -> Iterator[int]:
    """An atomic load from LDS is an ordinary ds_read. But a compiler would move an ordinary one
    out of a loop that changes neither its address nor LDS."""
    effects = listing.effects
    for loop in (loop for loop in listing.loops if len(loop) <= _LONGEST_SPIN):
        body = [effects[index] for index in loop]
        if any(each.name == "s_barrier" or _stores_to_lds(each) for each in body):
            continue
        changed = 0
        for each in body:
            changed |= 0 if each.name.startswith("v_mov") and not each.reads else each.writes
        for read in (each for each in body if _reads_a_flag(each) and not each.reads & changed):
            for index in range(max(loop.start - _PEELED_REACH, 0), loop.stop):
                other = effects[index]
                if (other.name, other.item.fields) == (read.name, read.item.fields):
                    yield index


def _lds_uses(effects: Effects) -> frozenset[Use]:
    return uses_of(effects.name, effects.item.encoding, effects.item.fields)


def _stores_to_lds(effects: Effects) -> bool:
    return Use.LDS_WRITE in _lds_uses(effects) and not _traits(effects) & ATOMIC


def _reads_a_flag(effects: Effects) -> bool:
    is_single = len(effects.targets.get("dst", ())) <= 2 and "read2" not in effects.name
    return is_single and Use.LDS_READ in _lds_uses(effects)
