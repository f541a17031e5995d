"""Cache replacement: static re-reference interval prediction with two bits (Jaleel et al., 2010).

A mark says how far off a line's next use is expected to be. Lines that have hit outlast a scan.
"""

import numpy as np

DISTANT = 3


def touch(marks: np.ndarray, way: int, line: int, is_hit: bool, is_streaming: bool) -> None:
    marks[way] = DISTANT if is_streaming else 0 if is_hit else DISTANT - 1


def victim(marks: np.ndarray, line: int) -> int:
    way = int(marks.argmax())
    ageing = DISTANT - marks[way]
    for each in range(len(marks)):
        marks[each] += ageing
    return way
