"""What the tolerance lets through, and what it does not."""

import numpy as np
import pytest

from experiments import WrongResult
from experiments.gemm.problem.definition import INPUT_TYPES, Problem
from experiments.gemm.problem.formats import ACCUMULATORS, dtype_of
from experiments.gemm.problem.inputs import make_inputs
from experiments.gemm.problem.reference import check_result

TYPES = [
    (name, output)
    for name in INPUT_TYPES
    for output in (["double"] if name == "double" else ["float", "half", "bf16"])
]


def honest_result(**options):
    """D as a kernel computes it, with a rounding after each term of the sum."""
    problem = Problem.from_options({"M": 48, "N": 40, "K": 1024} | options)
    inputs = make_inputs(problem, "gfx950")
    a, b, c = (
        matrix.exact((slice(None), slice(None))).astype(ACCUMULATORS[problem.type_acc])
        for matrix in (inputs.a, inputs.b, inputs.c)
    )
    sums = np.zeros_like(c)
    for k in range(problem.K):
        sums += b[:, :, k, None] * a[:, None, :, k]
    with np.errstate(over="ignore"):
        d = (problem.alpha * sums + problem.beta * c).astype(dtype_of(problem.type_D, "gfx950"))
    return problem, inputs, d


@pytest.mark.parametrize(("name", "output"), TYPES)
def test_only_the_right_result_passes(name, output):
    problem, inputs, d = honest_result(type_A=name, type_B=name, type_C=output, type_D=output)
    check_result(problem, inputs, d)

    wrong_tile, unwritten, slightly_off = d.copy(), d.copy(), d.copy()
    wrong_tile[0, 16:32, 16:32] = d[0, :16, :16]
    unwritten[0, -1, -1] = np.nan
    slightly_off.flat[np.abs(d).argmax()] *= 1.02
    for wrong in (np.zeros_like(d), wrong_tile, unwritten, slightly_off):
        with pytest.raises(WrongResult):
            check_result(problem, inputs, wrong)


@pytest.mark.parametrize("mode", ["BoundedAlternatingSign", "Unbounded", "NormalFromFloat(9,1)"])
@pytest.mark.parametrize("output", ["float", "half"])
def test_sums_of_one_sign_and_overflows_pass(mode, output):
    check_result(*honest_result(initMode_A=mode, initMode_B=mode, type_D=output))


def test_the_message_says_where_and_how_many():
    problem, inputs, d = honest_result(K=8, batch=3)
    d[2, 5, 7:9] = 99
    with pytest.raises(WrongResult, match=r"D\[7, 5\] of batch 2 is 99, .*\(2 of 5760 elements"):
        check_result(problem, inputs, d)
