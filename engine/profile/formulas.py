"""Figures that follow from what the timing model has summed.

A formula is a function whose parameters name the sums that it reads. It may also ask for `gpu`,
or for all `totals`. The model's record of sums is made from these names.
"""

import functools
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from engine.gpu import GpuConfig

Totals = defaultdict[str, float]
Formula = Callable[..., Any]


def sums_of(formula: Formula) -> list[str]:
    return [name for name in _parameters(formula) if name not in ("gpu", "totals")]


def evaluate(formula: Formula, totals: Totals, gpu: GpuConfig) -> Any:
    return formula(
        *[
            gpu if n == "gpu" else totals if n == "totals" else totals[n]
            for n in _parameters(formula)
        ]
    )


def ratio(part: float, whole: float) -> float:
    return part / whole if whole > 0 else 0.0


@functools.cache
def _parameters(formula: Formula) -> tuple[str, ...]:
    return formula.__code__.co_varnames[: formula.__code__.co_argcount]
