"""The MI300X's own rounding of matrix sums, against the rule in exact fractions."""

import math
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest

from engine.errors import ConfigError
from tests.alu.values import rounded
from tests.emulator.bare_wave import Snippets
from tests.emulator.matrices import Mfma

SNIPPETS = Snippets("gfx942")
SHAPES = "16x16x16_f16 32x32x8_bf16 4x4x4_16b_f16 16x16x4_4b_bf16 16x16x8_xf32 16x16x32_fp8_bf8"
EVERY = [Mfma(SNIPPETS, f"v_mfma_f32_{shape}") for shape in SHAPES.split()]


@pytest.fixture(autouse=True)
def exact_rounding(monkeypatch):
    monkeypatch.setenv("WAVESWEEP_MFMA_ROUNDING", "exact")


def exponent(x, least):
    return max(math.frexp(x)[1] - 1, least) if x else least


def cut(x, top, bits, to_integer=math.floor):
    unit = Fraction(2) ** (top - bits)
    return to_integer(x / unit) * unit


def aligned_sum(terms):
    top = max((power for x, power in terms if x), default=-999)
    return sum(cut(x, top, 24, math.trunc) for x, _ in terms), top


def one_step(c, terms, splits):
    total, top = aligned_sum(terms)
    if splits:
        total = sum(cut(aligned_sum(terms[first::2])[0], top, 24) for first in (0, 1))
    top = max(top, exponent(c, -126))
    if splits and exponent(c, -126) < top - 25:
        c = 0
    total = cut(total, top, 32) + cut(Fraction(c), top, 24)
    return float(rounded(cut(total, exponent(total, -999), 31), np.float32)) if total else 0.0


def element(mfma, a, b, c):
    a_least, b_least = (ml_dtypes.finfo(dtype).minexp for dtype in mfma.dtypes)
    terms = [
        (Fraction(x) * Fraction(y), exponent(x, a_least) + exponent(y, b_least))
        for x, y in zip(a, b, strict=True)
    ]
    step = {"xf32": 4, "fp8": 16}.get(mfma.inputs[0], 8)
    for start in range(0, len(terms), step):
        c = one_step(c, terms[start : start + step], step == 16)
    return c


@pytest.mark.parametrize("mfma", EVERY, ids=repr)
@pytest.mark.parametrize("spread", [2, 20])
def test_sums_round_as_on_the_hardware(mfma, spread):
    wave, shape = mfma.wave(seed=spread), (mfma.blocks, mfma.size, mfma.depth)

    def numbers(shape, bits, highest):
        whole = wave.random.integers(-(2**bits), 2**bits, shape) * (wave.random.random(shape) < 0.9)
        return np.ldexp(whole, wave.random.integers(-spread, highest, shape) - bits)

    a, b = (mfma.set_input(wave, n, numbers(shape, 10, 4)) for n in (0, 1))
    c = numbers((mfma.blocks, mfma.size, mfma.size), 23, spread)
    mfma.set_c(wave, c)
    result = mfma.result(wave)
    for block, i, j in wave.random.integers(c.shape, size=(150, 3)):
        assert result[block, i, j] == element(mfma, a[block, i], b[block, j], c[block, i, j])


def test_special_values():
    mfma = EVERY[1]
    wave, a, c = mfma.wave(), np.zeros((1, 32, 8)), np.zeros((1, 32, 32))
    a[0, :5, :2] = [np.inf, 0], [np.inf, -np.inf], [np.nan, 0], [2.0**120, -(2.0**120)], [0, 0]
    c[0, 4:7] = [[2.0**-149], [-np.inf], [-0.0]]
    mfma.set_input(wave, 0, a)
    mfma.set_input(wave, 1, np.full(a.shape, 256))
    mfma.set_c(wave, c)
    nan, infinity = 0xFFC0_0000, 0x7F80_0000
    expected = [infinity, nan, nan, nan, 1, infinity | 1 << 31, 0]
    assert mfma.result(wave).view(np.uint32)[0, :7, 0].tolist() == expected


def test_another_choice_is_refused(monkeypatch):
    monkeypatch.setenv("WAVESWEEP_MFMA_ROUNDING", "1")
    with pytest.raises(ConfigError, match="must be fast or exact, not '1'"):
        Snippets().add("s_nop 0")()
