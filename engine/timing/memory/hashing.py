"""Spreading addresses over sets and channels."""

from engine.support.native import inlined, lowest_bit


@inlined
def scramble(number: int) -> int:
    mixed = number * 0x9E3779B1 & 0xFFFF_FFFF
    return ((mixed ^ mixed >> 15) * 0x2C1B_3C6D & 0xFFFF_FFFF) >> 8


@inlined
def remainder(number: int, count: int) -> int:
    """For counts that are powers of two, spare the host's slow division."""
    return number & (count - 1) if count & (count - 1) == 0 else number % count


@inlined
def quotient(number: int, count: int) -> int:
    return number >> lowest_bit((count,)) if count & (count - 1) == 0 else number // count


@inlined
def spread(number: int, count: int) -> int:
    """Each `count` numbers cover every place once, turned by an amount of their own."""
    return remainder(number + scramble(quotient(number, count)), count)
