"""Launch shapes and array patterns that recur."""

import numpy as np

from experiments import Host, blocks
from experiments.kit.host import Shape


def cover(items: int, block_edge: int, dimensions: int = 1) -> tuple[Shape, Shape]:
    """The grid and the block that give a thread to each element of a line, square or cube."""
    return (blocks(items, block_edge),) * dimensions, (block_edge,) * dimensions


def ramp(host: Host, shape: Shape, period: int) -> np.ndarray:
    """An input that climbs from 0 towards 1 and starts again every `period` elements."""
    one_period = np.arange(period, dtype=np.float32) / period
    return host.generate(shape, np.float32, lambda: np.resize(one_period, shape))


def face_neighbours(values: np.ndarray, axis: int) -> tuple[np.ndarray, np.ndarray]:
    """Each element's neighbours before and after it along an axis; itself at the edges."""
    positions = np.arange(values.shape[axis])
    return (
        values.take(positions - 1, axis, mode="clip"),
        values.take(positions + 1, axis, mode="clip"),
    )


def interior(values: np.ndarray) -> np.ndarray:
    """A view without the outermost layer."""
    return values[(slice(1, -1),) * values.ndim]


def weighted_neighbours(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each element's sum of the values round it times a square or cube of weights; 0 outside."""
    edge = len(weights)
    padded = np.pad(values.astype(np.float64), (edge // 2, (edge - 1) // 2))
    shifted = np.lib.stride_tricks.sliding_window_view(padded, values.shape)
    total = np.zeros(values.shape)
    for offset in zip(*np.nonzero(weights), strict=True):
        total += weights[offset] * shifted[offset]
    return total
