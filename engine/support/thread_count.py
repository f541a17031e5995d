"""How many host threads a launch may use."""

import functools
import numbers
import os

from engine.errors import ConfigError
from engine.support.cores import usable_cores

MOST_THREADS = 256
THREADS_VARIABLE = "WAVESWEEP_THREADS"

_chosen: int | None = None


def _checked(threads: object, name: str = "threads") -> int:
    is_whole = isinstance(threads, numbers.Integral) and not isinstance(threads, bool)
    if not is_whole or not 1 <= (count := int(threads)) <= MOST_THREADS:  # type: ignore[call-overload]
        raise ConfigError(
            f"{name} must be a whole number from 1 to {MOST_THREADS}, not {threads!r}"
        )
    return count


def check_threads(threads: int | None) -> None:
    _checked(default_threads() if threads is None else threads)


def default_threads() -> int:
    """For a Device that names none. Running launches ask again and again."""
    return _chosen or _threads_in(os.environ.get(THREADS_VARIABLE, "").strip())


def set_default_threads(threads: int | None) -> None:
    """Any thread may call this at any time. None goes back to the usual default."""
    global _chosen
    _chosen = None if threads is None else _checked(threads)


@functools.cache
def _threads_in(text: str) -> int:
    if not text:
        return min(usable_cores(), MOST_THREADS)
    return _checked(int(text) if text.isdecimal() else text, THREADS_VARIABLE)
