"""Kinds of parameter that recur, with the limits that 32-bit indices and the hardware set."""

from experiments import InvalidPoint, Parameter

MAX_THREADS = 1024
# Leaves room for the threads past the end of a ragged last block.
MAX_COUNT = 2**31 - 1 - MAX_THREADS


def count(default: int, meaning: str, low: int = 1, high: int = MAX_COUNT) -> Parameter:
    return Parameter(default, meaning, low, high)


def edge(default: int, meaning: str, dimensions: int, low: int = 1) -> Parameter:
    """The edge of a square or cube whose elements have 32-bit indices."""
    return Parameter(default, meaning, low, high=int(MAX_COUNT ** (1 / dimensions)))


def threads(default: int = 256) -> Parameter:
    return Parameter(default, "threads per block", 1, MAX_THREADS)


def block_edge(default: int, dimensions: int) -> Parameter:
    high = int(MAX_THREADS ** (1 / dimensions))
    return Parameter(default, "threads along each edge of a block", 1, high)


def block_count(default: int) -> Parameter:
    return Parameter(default, "blocks in the grid", 1, MAX_COUNT // MAX_THREADS)


def require_indexable(elements: int, what: str) -> None:
    if elements > MAX_COUNT:
        raise InvalidPoint(f"{what} is {elements:,}, and 32-bit indices allow {MAX_COUNT:,}")
