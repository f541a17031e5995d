"""Tuning: from a sweep of GEMM solutions to a library of validated winners.

The results table is its only state. A winner's validation is recorded in the winner's row, so a
resumed sweep repeats none, and the report and the library both follow from the table.
"""

from collections.abc import Mapping
from typing import Any

from orchestrator.sweep.sequel import Sequel


def sequel_of(config: Mapping[str, Any]) -> Sequel:
    """What follows a sweep with this resolved config."""
    if not config.get("tune"):
        return Sequel()
    from orchestrator.tuning.winners import Tuner  # loads the GEMM generator

    return Tuner()
