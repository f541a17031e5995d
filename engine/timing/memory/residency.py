"""What copies, uploads and skipped work leave in the caches."""

from engine.support.native import entry_point
from engine.timing.memory.hashing import scramble
from engine.timing.memory.infinity_cache import hold, place_of, tags_of
from engine.timing.memory.l2 import drop_clean_lines, invalidate
from engine.timing.memory.tags import drop, find, flags_of, look_up
from engine.timing.records import DIE_BYTES, chip_at, die_at

_FIRST_UNUSED_LINE = 1 << 31  # beyond device memory


@entry_point
def drop_from_l2s(chip_address: int, first_line: int, end_line: int) -> None:
    chip = chip_at(chip_address)
    cache = chip.l2
    for index in range(chip.xcds):
        die = die_at(chip.dies + index * DIE_BYTES)
        if end_line - first_line <= cache.sets * cache.ways // 8:
            for line in range(first_line, end_line):
                invalidate(chip, die, line)
        else:  # it is quicker to look at what L2 holds
            drop_clean_lines(chip, die, first_line, end_line)


@entry_point
def displace_l2s(chip_address: int) -> None:
    chip = chip_at(chip_address)
    for index in range(chip.used_dies):
        drop_clean_lines(chip, die_at(chip.dies + index * DIE_BYTES), 0, _FIRST_UNUSED_LINE)


@entry_point
def set_lines(chip_address: int, first_line: int, end_line: int, flags: int) -> int:
    """Brings lines into the Infinity Cache with the given flags, or with none drops them.

    Returns how many did not have those flags.
    """
    chip, lacking = chip_at(chip_address), 0
    for line in range(first_line, end_line):
        _, index = place_of(chip, line)
        if flags:
            lacking += flags & ~hold(chip, index, line, flags, 0)[1] != 0
            continue
        way = find(chip.infinity_cache, tags_of(chip, index), line)
        if way >= 0:
            drop(chip.infinity_cache, tags_of(chip, index), way)
    return lacking


@entry_point
def displace_lines(chip_address: int, count: int, salt: int) -> None:
    """Ages the Infinity Cache as `count` new lines would, spread evenly over its sets."""
    chip = chip_at(chip_address)
    cache, sets = chip.infinity_cache, chip.infinity_cache.sets * chip.memory_channels
    for index in range(sets):
        tags = tags_of(chip, index)
        for step in range((count + scramble(index + salt) % sets) // sets):
            line = _FIRST_UNUSED_LINE + (salt * cache.ways + step) % (1 << 30)
            flags_of(cache, tags)[look_up(cache, tags, line, 0)[0]] = 0
