"""Every sparse matrix instruction against numpy."""

from itertools import combinations

import numpy as np
import pytest

from engine.isa.table import load_table
from tests.emulator.bare_wave import LANES, Snippets
from tests.emulator.matrices import INDEXES, A, B, D, Mfma, width

GFX942, GFX950 = Snippets("gfx942"), Snippets("gfx950")
PAIRS = np.array(list(combinations(range(4), 2)))
EVERY = [
    Mfma(snippets, name)
    for snippets in (GFX942, GFX950)
    for name in sorted(load_table(snippets.arch).mnemonics)
    if name.startswith("v_smfmac")
]


def b_places(mfma):
    j, k = np.indices((mfma.size, mfma.depth))
    if mfma.per_lane * width(mfma.inputs[1]) == 128:
        return j + mfma.size * (k // mfma.per_lane), k % mfma.per_lane
    run, half = mfma.per_lane // 2, mfma.depth // 2
    return j + mfma.size * (k % half // run), run * (k // half) + k % run


def check(mfma, index_set=0, poisons_b=False):
    wave, size, held = mfma.wave(), mfma.size, mfma.per_lane // 2
    a = wave.random.integers(-12, 13, (64, held)).astype(mfma.dtypes[0])
    picks = PAIRS[wave.random.integers(6, size=(64, held // 2))].reshape(64, held)
    b = wave.random.integers(-12, 13, (size, mfma.depth)).astype(mfma.dtypes[1])
    if poisons_b:
        b[3, 5] = np.nan
    c = wave.random.integers(-99, 99, (1, size, size))
    b_slots = np.zeros((64, mfma.per_lane), b.dtype)
    b_slots[b_places(mfma)] = b
    wave.set_lane_bytes(A, a)
    wave.set_lane_bytes(B, b_slots)
    mfma.set_c(wave, c, D)
    shift = 2 * held * index_set
    wave.v[INDEXES] &= ~np.uint32(4**held - 1 << shift)
    wave.v[INDEXES] |= (picks @ 4 ** np.arange(held) << shift).astype(np.uint32)
    wave.activate(LANES < 3)

    expected = c[0].astype(np.float64)
    for lane, element in np.ndindex(a.shape):
        k = mfma.per_lane * (lane // size) + 4 * (element // 2) + picks[lane, element]
        expected[lane % size] += float(a[lane, element]) * b[:, k].astype(np.float64)
    np.testing.assert_array_equal(mfma.result(wave)[0], expected)
    return expected


@pytest.mark.parametrize("mfma", EVERY, ids=repr)
def test_random_matrices(mfma):
    check(mfma)


SETS = [
    (Mfma(GFX950, f"v_smfmac_{name}", modifiers), index_set)
    for name, modifiers, index_set in [
        ("f32_16x16x32_f16", "abid:3", 3),
        ("f32_16x16x32_f16", "abid:6", 2),
        ("f32_32x32x16_bf16", "cbsz:1 abid:3", 0),
        ("i32_16x16x64_i8", "abid:3", 1),
        ("f32_16x16x64_bf16", "cbsz:4 abid:1", 1),
        ("f32_32x32x64_fp8_bf8", "abid:1", 0),
    ]
]


@pytest.mark.parametrize(("mfma", "index_set"), SETS, ids=repr)
def test_abid_chooses_the_set_of_indexes(mfma, index_set):
    check(mfma, index_set)


def test_a_nan_in_b_reaches_only_the_rows_that_pick_it():
    column = check(EVERY[0], poisons_b=True)[:, 3]
    assert 0 < np.isnan(column).sum() < len(column)
