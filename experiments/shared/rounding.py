"""What references need to know about floating-point rounding."""

from collections.abc import Callable

import numpy as np

_LONGEST_GUESS = 2**14


def rounding_bound(terms: int) -> float:
    """The largest relative error of an FP32 sum of positive terms that take a few steps each."""
    return (terms + 32) * 2.0**-24


def small_fma(x: np.ndarray, increment: float) -> np.ndarray:
    """fma(x, 1 + increment, increment) in the type of x."""
    multiplier, addend = np.array([1 + increment, increment], x.dtype).astype(np.longdouble)
    return (x * multiplier + addend).astype(x.dtype)


def iterate(step: Callable[[np.ndarray], np.ndarray], x: np.floating, times: int) -> np.floating:
    """Apply `step`, which adds a little, to x so many times.

    Rounding keeps each increase the same for thousands of steps. So guess a run of equal
    increases, check all its steps at once, and go on from the first that differs.
    """
    while times:
        increase = step(np.array([x]))[0] - x
        if increase == 0:
            break
        guess = x + increase * np.arange(min(times, _LONGEST_GUESS), dtype=x.dtype)
        following = step(guess)
        mismatches = np.flatnonzero(following[:-1] != guess[1:])
        last_right = int(mismatches[0]) if mismatches.size else len(guess) - 1
        x = following[last_right]
        times -= last_right + 1
    return x
