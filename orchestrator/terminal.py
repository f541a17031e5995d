"""A long command's terminal, which may be showing a progress bar, and may go away."""

import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO

from tqdm import tqdm

from engine.support.entry import discard


def say(message: str) -> None:
    """Prints above the progress bar."""
    tqdm.write(message, file=sys.stderr)


@contextmanager
def stopping_with(handler: Callable[..., object]) -> Iterator[None]:
    """Calls the handler on Ctrl-C, SIGTERM and SIGHUP, but under nohup not on the last."""
    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:
        numbers.append(signal.SIGHUP)
    earlier = {number: signal.signal(number, handler) for number in numbers}
    try:
        yield
    finally:
        for number, original in earlier.items():
            signal.signal(number, original)


@contextmanager
def outliving_its_reader() -> Iterator[None]:
    """The work goes on, in silence, when a pipe is closed or the terminal is gone."""
    out: Any = _Forgiving(sys.stdout)
    err: Any = _Forgiving(sys.stderr)
    with redirect_stdout(out), redirect_stderr(err):
        yield
        out.flush()


class _Forgiving:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        self._attempt("write", text)
        return len(text)

    def flush(self) -> None:
        self._attempt("flush")

    def _attempt(self, method: str, *arguments: str) -> None:
        try:
            getattr(self._stream, method)(*arguments)
        except OSError:
            discard(self._stream)
