"""Failures that the command line reports in one message, and its exit statuses."""

from collections.abc import Iterable

from engine.support.spelling import suggestion

EXIT_OK = 0
EXIT_INCOMPLETE = 1
EXIT_BAD_INPUT = 2
EXIT_INTERRUPTED = 130


class BadInput(Exception):
    """The user's input is wrong, and nothing was run."""


class SweepError(Exception):
    """A sweep could not go on. What it had finished is stored."""


class PoolError(SweepError):
    """Ray is gone or did not start, or none of its actors can."""


def unknown_name(kind: str, name: object, valid: Iterable[str]) -> BadInput:
    """The error for a misspelt name, which offers the nearest valid one."""
    return BadInput(f"unknown {kind} '{name}'; {suggestion(name, valid)}")
