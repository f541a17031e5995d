"""Tag arrays with least-recently-used replacement. A line has two 64-byte sectors."""

from typing import Any

from engine.native import entry_point, inlined, internal, lowest_bit, u32_at, word
from engine.timing.records import chip_at
from engine.timing.vectors import TAG_FLAG_BITS, matching_tags, push_tag

BOTH_SECTORS = 0b11
DIRTY_SHIFT = 2
_FLAGS = (1 << TAG_FLAG_BITS) - 1
_CHUNK = 16


@inlined
def scramble(number: int) -> int:
    return (number * 0x9E3779B1 & 0xFFFF_FFFF) >> 8


@inlined
def remainder(number: int, count: int) -> int:
    """For counts that are powers of two, spare the host's slow division."""
    return number & (count - 1) if count & (count - 1) == 0 else number % count


@inlined
def plain_set(cache: Any, instance: int, line: int) -> int:
    """The address of a line's set, in a cache that power-of-two strides can thrash."""
    return cache.tags + (instance * cache.sets + remainder(line, cache.sets)) * cache.ways * 4


@inlined
def _stretch(cache: Any, line: int) -> int:
    """A stretch of lines covers every set once. Hashing turns each by an amount of its own."""
    is_power_of_two = cache.sets & (cache.sets - 1) == 0
    return line >> lowest_bit((cache.sets,)) if is_power_of_two else line // cache.sets


@inlined
def l2_set(cache: Any, xcd: int, line: int) -> int:
    return plain_set(cache, xcd, line + scramble(_stretch(cache, line)))


@inlined
def infinity_cache_set(cache: Any, line: int) -> int:
    """The turns repeat, so that a buffer as large as the cache fits wherever it starts."""
    return plain_set(cache, 0, line + scramble(remainder(_stretch(cache, line), cache.ways)))


@inlined
def _find(tags: int, ways: int, tag: int) -> int:
    for first in range(0, ways, _CHUNK):
        matches = matching_tags((tags + 4 * first, tag))
        if matches:
            return first + lowest_bit((matches,))
    return -1


@inlined
def touch(tags: int, ways: int, line: int, flags: int) -> int:
    """Make a line the newest of its set and add flags to it. Returns the flags that it had."""
    tag = line << TAG_FLAG_BITS
    way = _find(tags, ways, tag)
    old_flags = word(tags, way) & _FLAGS if way >= 0 else 0
    last = way if way >= 0 else ways - 1
    carried = tag | flags | old_flags
    for first in range(0, last + 1, _CHUNK):
        leaving = word(tags, first + _CHUNK - 1)
        push_tag((tags + 4 * first, carried, last - first))
        carried = leaving
    return old_flags


@internal
def _forget(tags: int, ways: int, line: int) -> None:
    way = _find(tags, ways, line << TAG_FLAG_BITS)
    if way >= 0:
        for later in range(way, ways - 1):
            u32_at(tags)[later] = u32_at(tags)[later + 1]
        u32_at(tags)[ways - 1] = 0


@inlined
def invalidate(tags: int, ways: int, line: int, sectors: int) -> bool:
    """Drop sectors of a line, and say whether the cache had any of them."""
    way = _find(tags, ways, line << TAG_FLAG_BITS)
    if way < 0 or not word(tags, way) & sectors:
        return False
    u32_at(tags)[way] = word(tags, way) & ~(sectors | sectors << DIRTY_SHIFT)
    return True


@entry_point
def drop_from_l2s(chip_address: int, first_line: int, end_line: int) -> None:
    chip = chip_at(chip_address)
    for xcd in range(chip.xcds):
        for line in range(first_line, end_line):
            invalidate(l2_set(chip.l2, xcd, line), chip.l2.ways, line, BOTH_SECTORS)


@entry_point
def set_lines(chip_address: int, first_line: int, end_line: int, flags: int) -> None:
    """Bring lines into the Infinity Cache with the given flags, or with none drop them."""
    cache = chip_at(chip_address).infinity_cache
    for line in range(first_line, end_line):
        if flags:
            touch(infinity_cache_set(cache, line), cache.ways, line, flags)
        else:
            _forget(infinity_cache_set(cache, line), cache.ways, line)


@entry_point
def displace_lines(chip_address: int, count: int) -> None:
    """Age the Infinity Cache as `count` new lines would, spread evenly over its sets."""
    cache = chip_at(chip_address).infinity_cache
    for index in range(cache.sets):
        steps = (count + scramble(index) % cache.sets) // cache.sets
        tags = u32_at(cache.tags + index * cache.ways * 4)
        for way in range(cache.ways - 1, -1, -1):
            tags[way] = tags[way - steps] if way >= steps else 0
