"""What the GEMM client raises, besides InvalidPoint for a broken rule and WrongResult."""

from experiments.kit.errors import InvalidPoint


class Unsupported(InvalidPoint):
    """The options are sound, but this GPU lacks what they need."""
