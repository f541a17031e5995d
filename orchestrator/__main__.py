"""python -m orchestrator: runs a sweep, or hands over to a command."""

import gc
import importlib
import sys

from orchestrator.errors import (
    EXIT_BAD_INPUT,
    EXIT_INCOMPLETE,
    EXIT_INTERRUPTED,
    BadInput,
    SweepError,
    unknown_name,
)

COMMANDS = {
    "list": "orchestrator.listing",
    "report": "orchestrator.report",
    "compare": "orchestrator.compare",
    "calibrate": "orchestrator.calibrate",
    "ui": "orchestrator.tracking.ui",
}


def main(arguments: list[str]) -> int:
    try:
        return _dispatch(arguments)
    except (BadInput, SweepError) as error:
        print(f"error: {error}", file=sys.stderr)
        return EXIT_BAD_INPUT if isinstance(error, BadInput) else EXIT_INCOMPLETE
    except KeyboardInterrupt:
        return EXIT_INTERRUPTED


def _dispatch(arguments: list[str]) -> int:
    first = arguments[0] if arguments else ""
    if first in COMMANDS:
        return importlib.import_module(COMMANDS[first]).main(arguments[1:])
    if first.isalpha():
        raise unknown_name("command", first, COMMANDS)
    return importlib.import_module("orchestrator.sweep_command").main(arguments)


if __name__ == "__main__":
    status = main(sys.argv[1:])
    gc.freeze()  # collecting every loaded module on the way out takes a third of a second
    sys.exit(status)
