"""A cost that may be worth taking away, and the changes that take one away."""

from dataclasses import dataclass

import numpy as np

from engine.loader.source_lines import SourceLine
from engine.runtime.profiler.costs import Costs
from engine.runtime.profiler.rehearsal import Change
from engine.timing.meter.records import Remedy


@dataclass(frozen=True)
class Suspect:
    cause: str
    index: int  # of the instruction that stands for it
    text: str
    share: float  # of the waves' time that it is charged with, by which trials are chosen
    change: Change
    is_general: bool = False  # it names a kind of work, which can seldom go altogether
    place: SourceLine | None = None  # if not the instruction's


def suspect(
    costs: Costs,
    cause: str,
    members: np.ndarray,
    text: str,
    change: Change,
    is_general: bool = False,
) -> Suspect:
    """The costliest of the `members` stands for all."""
    shares = costs.shares[members]
    return Suspect(cause, int(members[shares.argmax()]), text, shares.sum(), change, is_general)


def remedied(costs: Costs, members: np.ndarray, remedy: Remedy) -> np.ndarray:
    remedies = np.zeros(len(costs.operations), np.uint8)
    remedies[members] = remedy
    return remedies


def with_field(costs: Costs, members: np.ndarray, name: str, value: int) -> np.ndarray:
    operations = costs.operations.copy()
    operations[name][members] = value
    return operations


def cheapened(costs: Costs, members: np.ndarray, factors: np.ndarray | float) -> np.ndarray:
    """Operations in which the members take that share of their cycles and their energy."""
    operations, count = costs.operations.copy(), len(costs.instructions)
    lengths = operations["length"][:count]
    for name in ("cycles", "energy"):
        of_runs = operations[name].astype(float)
        own = of_runs[:count] - of_runs[1:] * (lengths > 1)
        own[members] *= factors
        ends = np.concatenate([[0], own.cumsum()]).round()
        operations[name][:count] = ends[np.arange(count) + lengths] - ends[:count]
    operations["scalar_delay"] -= np.minimum(
        costs.operations["cycles"] - operations["cycles"], operations["scalar_delay"]
    )
    return operations
