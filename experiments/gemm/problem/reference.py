"""Checking every element of D against a float64 product of the quantised inputs."""

import math
from collections.abc import Iterator

import numpy as np

from experiments.gemm.problem.definition import Problem
from experiments.gemm.problem.formats import ACCUMULATORS
from experiments.gemm.problem.inputs import Inputs
from experiments.kit.errors import WrongResult

# The reference is worked out in pieces of about this many elements, to bound its memory.
_PIECE_ELEMENTS = 1 << 20
_FEWEST_PIECE_COLUMNS = 64


def check_result(problem: Problem, inputs: Inputs, d: np.ndarray) -> None:
    """Raise WrongResult unless D, by batch, N and M, is a right sum that was rounded right."""
    wrong_count, first_wrong = 0, ""
    for (batches, columns), expected, slack in _reference_pieces(problem, inputs):
        actual = d[batches, columns]
        low = _round_like_kernel(problem, expected - slack, d.dtype)
        high = _round_like_kernel(problem, expected + slack, d.dtype)
        with np.errstate(invalid="ignore"):
            wrong = ~((low <= actual) & (actual <= high))
        if wrong.any() and not first_wrong:
            at = batch, column, row = np.unravel_index(wrong.argmax(), wrong.shape)
            first_wrong = (
                f"D[{row}, {columns.start + column}] of batch {batches.start + batch} is "
                f"{float(actual[at]):.9g}, expected {expected[at]:.9g} ± {slack[at]:.2g}"
            )
        wrong_count += int(wrong.sum())
    if wrong_count:
        raise WrongResult(f"{first_wrong} ({wrong_count} of {d.size} elements are wrong)")


def _reference_pieces(
    problem: Problem, inputs: Inputs
) -> Iterator[tuple[tuple[slice, slice], np.ndarray, np.ndarray]]:
    """Batches and columns of D, their exact values, and how far the accumulator may be off."""
    accumulator = np.finfo(ACCUMULATORS[problem.type_acc])
    alpha = float(accumulator.dtype.type(problem.alpha))
    beta = float(accumulator.dtype.type(problem.beta))
    # The K roundings of a sum add up like a random walk. This is over ten deviations of that.
    relative_error = float(accumulator.eps) * (2 * math.sqrt(problem.K) + 4)
    underflow = float(accumulator.tiny) * max(abs(alpha), 1)
    factor = alpha * problem.scaleValue_A * problem.scaleValue_B

    longest = max(problem.M, problem.K)
    batch_step = max(_PIECE_ELEMENTS // (longest * max(problem.N, problem.M)), 1)
    column_step = max(_PIECE_ELEMENTS // longest, _FEWEST_PIECE_COLUMNS)
    for batch in range(0, problem.batch, batch_step):
        batches = slice(batch, batch + batch_step)
        a = factor * inputs.a.exact((batches, slice(None))).swapaxes(1, 2)
        a_magnitudes = np.abs(a)
        for column in range(0, problem.N, column_step):
            where = batches, slice(column, column + column_step)
            b, c = inputs.b.exact(where), beta * inputs.c.exact(where)
            magnitudes = np.abs(b) @ a_magnitudes + np.abs(c)
            yield where, b @ a + c, relative_error * magnitudes + underflow


def _round_like_kernel(problem: Problem, values: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """Rounding keeps order, so rounded bounds hold exactly the values that D may take."""
    with np.errstate(over="ignore"):
        return values.astype(ACCUMULATORS[problem.type_acc]).astype(dtype)
