"""The parts of a line that a mask of its 32 dwords covers."""

from engine.support.native import inlined

PIECE_BYTES = 32  # the least that the fabric writes


@inlined
def sectors_of(dwords: int) -> int:
    return (dwords & 0xFFFF != 0) | (dwords >> 16 != 0) << 1


@inlined
def full_sectors(dwords: int) -> int:
    return (dwords & 0xFFFF == 0xFFFF) | (dwords >> 16 == 0xFFFF) << 1


@inlined
def pieces_of(dwords: int) -> int:
    """A bit for each piece that has a dword, at that of its first."""
    dwords |= dwords >> 4
    dwords |= dwords >> 2
    return (dwords | dwords >> 1) & 0x0101_0101
