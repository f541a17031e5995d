"""Address translation: a TLB for each CU, and one behind it for each die."""

from typing import Any

from engine.gpu import LINE_SHIFT
from engine.support.native import i64_at, inlined, internal
from engine.timing.memory.hashing import remainder
from engine.timing.memory.tags import look_up, set_at

_PAGE_SHIFT = 21  # 2 MiB


@inlined
def translate(chip: Any, die: Any, cu: Any, line: int, time: float) -> float:
    page = line >> _PAGE_SHIFT - LINE_SHIFT
    return time if page == cu.last_page else _look_up_page(chip, die, cu, page, time)


@internal
def _look_up_page(chip: Any, die: Any, cu: Any, page: int, time: float) -> float:
    cu.last_page, tags = page, set_at(chip.tlb, cu.tlb, remainder(page, chip.tlb.sets))
    if look_up(chip.tlb, tags, page, 0)[1] == page:
        return time
    die.events.tlb_misses += 1
    return walk_if_unknown(chip, die, page, time + chip.tlb_miss_cycles)


@inlined
def walk_if_unknown(chip: Any, die: Any, page: int, time: float) -> float:
    entry = i64_at(die.pages + 16 * remainder(page, chip.die_tlb_entries))
    if entry[0] != page + 1:
        entry[0], entry[1] = page + 1, chip.origin + int(time + chip.page_walk_cycles)
    return max(time, entry[1] - chip.origin)
