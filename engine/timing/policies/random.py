"""Cache replacement: any line may leave. The draw is a hash, so that runs repeat."""

import numpy as np


def touch(marks: np.ndarray, way: int, line: int, is_hit: bool, is_streaming: bool) -> None:
    marks[0] += 1  # so that a line does not draw the same way each time


def victim(marks: np.ndarray, line: int) -> int:
    mixed = (line + marks[0] * 0x632B_E5AB) * 0x9E37_79B1 & 0xFFFF_FFFF
    return (((mixed ^ mixed >> 15) * 0x2C1B_3C6D & 0xFFFF_FFFF) >> 12) % len(marks)
