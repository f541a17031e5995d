"""What every command line does round its own work."""

import gc
import io
import os
import sys
import warnings
from collections.abc import Callable
from typing import NoReturn, TextIO

_EXIT_CLOSED_PIPE = 141


def run_and_exit(main: Callable[[list[str]], int]) -> NoReturn:
    warnings.formatwarning = lambda message, *place, **line: f"warning: {message}\n"
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.errors == "strict":
        sys.stdout.reconfigure(errors="backslashreplace")  # a file's name need not be UTF-8
    try:
        status = main(sys.argv[1:])
        sys.stdout.flush()
    except BrokenPipeError:  # as under `| head`
        discard(sys.stdout)
        discard(sys.stderr)
        status = _EXIT_CLOSED_PIPE
    gc.freeze()  # collecting every loaded module on the way out takes a third of a second
    sys.exit(status)


def discard(stream: TextIO) -> None:
    """Lets all further output to a stream vanish, with what it has buffered."""
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), stream.fileno())
