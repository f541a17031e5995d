"""How many host threads a launch may use."""

import functools
import mmap
import numbers
import os
from contextlib import suppress

from engine.errors import ConfigError
from engine.support.cores import usable_cores

MOST_THREADS = 256
THREADS_VARIABLE = "WAVESWEEP_THREADS"
# Names a file whose one byte is how many more threads than one a sweep's point has at the moment.
SHARE_VARIABLE = "WAVESWEEP_SHARE_FILE"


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
    threads = _threads_in(os.environ.get(THREADS_VARIABLE, "").strip())
    share = os.environ.get(SHARE_VARIABLE)
    return min(threads, 1 + _mapped(share)[0]) if share else threads


def set_share(path: str, threads: int) -> None:
    """Any process of the machine may do this at any time. The file's owner may be gone."""
    with suppress(OSError), open(path, "r+b") as file:
        file.write(bytes([min(threads, MOST_THREADS) - 1]))


def join_share(path: str) -> None:
    """Makes a share of one thread, which this process and all that it starts will keep to."""
    with open(path, "xb") as file:
        file.write(bytes(1))
    _mapped(path)  # now, or a benchmark would seem to read it
    os.environ[SHARE_VARIABLE] = path


@functools.cache
def _mapped(path: str) -> mmap.mmap | bytes:
    with suppress(OSError, ValueError), open(path, "rb") as file:
        return mmap.mmap(file.fileno(), 1, access=mmap.ACCESS_READ)
    return bytes(1)


@functools.cache
def _threads_in(text: str) -> int:
    if not text:
        return min(usable_cores(), MOST_THREADS)
    return _checked(int(text) if text.isdecimal() else text, THREADS_VARIABLE)
