"""Everything that finding and running a benchmark raises, apart from the engine's errors."""

import difflib
from collections.abc import Collection


class BenchmarkError(ValueError):
    """A benchmark does not exist, or its file does not define one properly."""


class InvalidPoint(ValueError):
    """The benchmark cannot run with these parameters, on this GPU or at this fidelity."""


class WrongResult(Exception):
    """An output differs from its reference."""


def suggestion(name: str, valid: Collection[str]) -> str:
    """The end of a message about an unknown name: the nearest valid one, or else all of them."""
    nearest = difflib.get_close_matches(name, valid, n=1)
    if nearest:
        return f"did you mean '{nearest[0]}'?"
    return f"valid names: {', '.join(valid) or 'none'}"
