"""Cache replacement: the line that came first leaves first. A mark is a place in the queue."""

import numpy as np


def touch(marks: np.ndarray, way: int, line: int, is_hit: bool, is_streaming: bool) -> None:
    if is_hit:
        return
    for other in range(len(marks)):
        if marks[other] > marks[way] > 0:
            marks[other] -= 1
    marks[way] = 0
    marks[way] = marks.max() + 1


def victim(marks: np.ndarray, line: int) -> int:
    return int(marks.argmin())
