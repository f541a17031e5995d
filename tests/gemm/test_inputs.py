"""Formats, MX quantisation and the initialisation modes."""

import numpy as np
import pytest

from experiments.gemm.problem.definition import Problem
from experiments.gemm.problem.formats import dtype_of, quantise, quantise_blocks
from experiments.gemm.problem.inputs import make_inputs

EVERYTHING = slice(None), slice(None)


def values_of_a(**options):
    problem = Problem.from_options({"M": 64, "N": 1, "K": 256} | options)
    return make_inputs(problem, "gfx950").a.exact(EVERYTHING)[0]


@pytest.mark.parametrize(
    ("name", "arch", "code_of_one", "largest"),
    [
        ("fp8", "gfx942", 0x40, 240),
        ("bf8", "gfx942", 0x40, 57344),
        ("fp8", "gfx950", 0x38, 448),
        ("bf8", "gfx950", 0x3C, 57344),
        ("fp6", "gfx950", 0x08, 7.5),
        ("bf6", "gfx950", 0x0C, 28),
        ("fp4", "gfx950", 0x2, 6),
    ],
)
def test_small_formats_saturate(name, arch, code_of_one, largest):
    rounded = quantise(np.array([[[1, 1e9, -1e9]]], np.float32), dtype_of(name, arch))
    assert rounded.codes[0, 0, 0] == code_of_one
    assert rounded.exact(EVERYTHING).ravel().tolist() == [1, largest, -largest]


@pytest.mark.parametrize(
    ("name", "emax"), [("fp8", 8), ("bf8", 15), ("fp6", 2), ("bf6", 4), ("fp4", 2)]
)
def test_a_blocks_scale_follows_its_largest_value(name, emax):
    values = np.repeat(np.float32([0.75, -48, 1]), 32)[:70].reshape(1, 1, 70)
    rounded = quantise_blocks(values, dtype_of(name, "gfx950"))
    assert rounded.scales.ravel().tolist() == [127 + exponent - emax for exponent in (-1, 5, 0)]
    assert np.array_equal(rounded.exact(EVERYTHING), values)


def test_fixed_modes():
    assert np.array_equal(values_of_a(initMode_A="Identity"), np.eye(64, 256))
    assert np.array_equal(values_of_a(initMode_A="Ones"), np.ones((64, 256)))
    assert np.array_equal(values_of_a(initMode_A="Zeros"), np.zeros((64, 256)))


@pytest.mark.parametrize(
    ("mode", "mean", "deviation"),
    [
        ("Bounded", 0, 3**-0.5),
        ("TrigonometricFromFloat", 0, 2**-0.5),
        ("NormalFromFloat", 0, 1),
        ("NormalFromFloat(3, 0.5)", 3, 0.5),
    ],
)
def test_random_modes(mode, mean, deviation):
    values = values_of_a(initMode_A=mode)
    assert (values.mean(), values.std()) == pytest.approx((mean, deviation), abs=0.03)


def test_odd_indices_are_negative_with_alternating_signs():
    values = values_of_a(initMode_A="BoundedAlternatingSign")
    assert values[:, 0::2].min() >= 0 >= values[:, 1::2].max()


def test_unbounded_values_span_the_format():
    magnitudes = np.abs(values_of_a(type_A="fp8", initMode_A="Unbounded"))
    assert (magnitudes.min(), magnitudes.max()) == (2**-9, 448)


def test_the_seed_decides_the_values():
    assert np.array_equal(values_of_a(), values_of_a(seed=31415))
    assert not np.array_equal(values_of_a(), values_of_a(seed=1))
