"""Everything that finding and running a benchmark raises, apart from the engine's errors."""


class BenchmarkError(ValueError):
    """A benchmark does not exist, or its file does not define one properly."""


class CommandError(Exception):
    """A benchmark's build or run line failed, or gave no time."""


class InvalidPoint(ValueError):
    """The benchmark cannot run with these parameters, on this GPU or at this fidelity."""


class WrongResult(Exception):
    """An output differs from its reference."""
