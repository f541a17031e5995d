"""Dividing a node's cores among the points that run on it."""

from collections.abc import Mapping
from typing import TypeVar

T = TypeVar("T")


def divide(cores: int, costs: Mapping[T, float]) -> dict[T, int]:
    """Each point has a thread at least. What does not divide evenly goes to the costliest."""
    if cores <= len(costs) or not costs:
        return dict.fromkeys(costs, 1)
    each, left_over = divmod(cores, len(costs))
    costliest_first = sorted(costs, key=costs.__getitem__, reverse=True)
    return {point: each + (rank < left_over) for rank, point in enumerate(costliest_first)}
