"""A line of progress at the foot of a terminal, which the command's own output scrolls above."""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_QUIET_SECONDS, _REFRESH_SECONDS = 2.0, 0.25
_SAVE, _RESTORE, _CLEAR = "\x1b7", "\x1b8", "\x1b[2K"


@contextmanager
def showing(describe: Callable[[], str]) -> Iterator[None]:
    """Nothing is shown for a short run, or while `describe` gives nothing."""
    if not sys.stderr.isatty() or os.environ.get("TERM", "dumb") == "dumb":
        yield
        return
    done = threading.Event()
    painter = threading.Thread(target=_paint, args=(describe, done), daemon=True)
    painter.start()
    try:
        yield
    finally:
        done.set()
        painter.join()


def _paint(describe: Callable[[], str], done: threading.Event) -> None:
    began, reserved = time.monotonic(), 0
    done.wait(_QUIET_SECONDS)
    while not done.is_set():
        width, height = os.get_terminal_size(sys.stderr.fileno())
        if (text := describe()) and height > 2:
            if height != reserved:  # move down and up to make room, then shorten what scrolls
                _write(f"\x1bD\x1b[A{_SAVE}\x1b[1;{height - 1}r{_RESTORE}")
                reserved = height
            line = f"{time.monotonic() - began:.0f} s: {text}"[: width - 1]
            _write(f"{_SAVE}\x1b[{height};1H{_CLEAR}{line}{_RESTORE}")
        done.wait(_REFRESH_SECONDS)
    if reserved:
        _write(f"{_SAVE}\x1b[r\x1b[{reserved};1H{_CLEAR}{_RESTORE}")


def _write(text: str) -> None:
    os.write(sys.stderr.fileno(), text.encode())
