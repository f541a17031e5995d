"""Every dense matrix instruction against numpy."""

import re

import ml_dtypes
import numpy as np
import pytest

from engine.emulator.handlers.mode import DEFAULT_MODE
from engine.emulator.state import Stop
from engine.isa.table import load_table
from tests.emulator.bare_wave import LANES, Snippets
from tests.emulator.matrices import SCALES, A, B, C, D, Mfma, product, width

GFX942, GFX950 = Snippets("gfx942"), Snippets("gfx950")
MIXED = ["fp8", "bf8", "fp6", "bf6", "fp4"]


def dense_names(arch):
    names = load_table(arch).mnemonics
    return {name for name in names if re.match(r"v_mfma_[fi]\d", name) and "f8f6f4" not in name}


def mixed(name, a, b, modifiers=""):
    return Mfma(GFX950, name, f"{modifiers} cbsz:{a} blgp:{b}", [MIXED[a], MIXED[b]])


NEW_IN_GFX950 = dense_names("gfx950") - dense_names("gfx942")
OCP = {name for name in dense_names("gfx950") if name.endswith("f8")}
EVERY = [
    *(Mfma(GFX942, name) for name in sorted(dense_names("gfx942"))),
    *(Mfma(GFX950, name) for name in sorted(NEW_IN_GFX950 | OCP)),
    *(mixed("v_mfma_f32_16x16x128_f8f6f4", a, b) for a in range(5) for b in range(5)),
    *(mixed("v_mfma_f32_32x32x64_f8f6f4", a, (a + 2) % 5) for a in range(5)),
]


@pytest.mark.parametrize("mfma", EVERY, ids=repr)
def test_random_matrices(mfma):
    wave, a, b, c = mfma.random_problem()
    before = wave.v.copy()
    wave.activate(LANES < 3)
    np.testing.assert_array_equal(mfma.result(wave), product(a, b) + c)
    wave.v[D : D + mfma.dwords] = before[D : D + mfma.dwords]
    np.testing.assert_array_equal(wave.v, before)


@pytest.mark.parametrize("mfma", EVERY, ids=repr)
@pytest.mark.parametrize("source", [0, 1])
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_edge_values_keep_their_worth(mfma, source):
    dtype, bits = mfma.dtypes[source], width(mfma.inputs[source])
    if bits <= 8:
        edges = np.arange(1 << bits, dtype=np.uint8).view(dtype)
    else:
        info = ml_dtypes.finfo(dtype)
        edges = np.array([np.nan, np.inf, -np.inf, info.max, -info.tiny, info.smallest_subnormal])
    rows = mfma.blocks * mfma.size
    for start in range(0, len(edges), rows):
        wave = mfma.wave()
        factors = np.zeros((2, mfma.blocks, mfma.size, mfma.depth))
        factors[..., -1] = 1
        factors[source, ..., -1].flat = np.resize(edges[start:].astype(np.float64), rows)
        a, b = (mfma.set_input(wave, n, factors[n]) for n in (0, 1))
        if mfma.inputs[0] == "xf32":
            a, b = ((x.astype("f4").view("i4") & ~0x1FFF).view("f4") for x in (a, b))
        mfma.set_c(wave, np.zeros((mfma.blocks, mfma.size, mfma.size)))
        np.testing.assert_array_equal(mfma.result(wave), product(a, b))


BROADCASTS = [
    (Mfma(GFX942, name, f"cbsz:{cbsz} abid:{abid}"), cbsz, abid)
    for name, cbsz, abid in [
        ("v_mfma_f32_32x32x1_2b_f32", 1, 1),
        ("v_mfma_f32_16x16x4_4b_f16", 1, 0),
        ("v_mfma_i32_16x16x4_4b_i8", 2, 3),
        ("v_mfma_f32_4x4x4_16b_bf16", 3, 5),
    ]
]


@pytest.mark.parametrize(("mfma", "cbsz", "abid"), BROADCASTS, ids=repr)
def test_cbsz_and_abid_share_a_block_of_a(mfma, cbsz, abid):
    wave, a, b, c = mfma.random_problem()
    shared = a[(np.arange(mfma.blocks) >> cbsz << cbsz) + abid]
    np.testing.assert_array_equal(mfma.result(wave), product(shared, b) + c)


B_BLOCKS = [[0, 1, 0, 1], [2, 3, 2, 3], [1, 2, 3, 0], [0] * 4, [1] * 4, [2] * 4, [3] * 4]
PATTERNS = [
    (Mfma(GFX942, "v_mfma_f32_16x16x4_4b_f16", f"blgp:{blgp}"), blocks)
    for blgp, blocks in enumerate(B_BLOCKS, 1)
]


@pytest.mark.parametrize(("mfma", "blocks"), PATTERNS, ids=repr)
def test_blgp_moves_lanes_of_b(mfma, blocks):
    wave, a, b, c = mfma.random_problem()
    np.testing.assert_array_equal(mfma.result(wave), product(a, b[blocks]) + c)


NEGATIONS = [
    (Mfma(GFX942, "v_mfma_f64_16x16x4_f64", f"neg:{flags}"), (-1) ** np.array(flags))
    for flags in ([1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 1])
]


@pytest.mark.parametrize(("mfma", "signs"), NEGATIONS)
def test_f64_negates_its_operands(mfma, signs):
    wave, a, b, c = mfma.random_problem()
    expected = product(signs[0] * a, signs[1] * b) + signs[2] * c
    np.testing.assert_array_equal(mfma.result(wave), expected)


CONSTANTS = [
    (Mfma(GFX942, "v_mfma_f32_32x32x8_f16", c="0.5"), 0.5),
    (Mfma(GFX942, "v_mfma_f64_16x16x4_f64", c="-4.0"), -4),
    (Mfma(GFX942, "v_mfma_i32_16x16x32_i8", c="-7"), -7),
]


@pytest.mark.parametrize(("mfma", "constant"), CONSTANTS, ids=repr)
def test_a_constant_c_fills_the_matrix(mfma, constant):
    wave, a, b, _ = mfma.random_problem()
    np.testing.assert_array_equal(mfma.result(wave), product(a, b) + constant)


OVERLAPS = [
    *(Mfma(GFX942, "v_mfma_f32_16x16x16_f16", d=d) for d in (A, B, C, C + 2)),
    Mfma(GFX942, "v_mfma_f32_32x32x8_f16", d=C),
]


@pytest.mark.parametrize("mfma", OVERLAPS)
def test_d_may_overlap_a_source(mfma):
    wave, a, b, c = mfma.random_problem()
    np.testing.assert_array_equal(mfma.result(wave), product(a, b) + c)


BYTES = Mfma(GFX942, "v_mfma_i32_16x16x32_i8")


def test_integer_sums_wrap():
    wave = BYTES.wave()
    for source in (0, 1):
        BYTES.set_input(wave, source, np.full((1, 16, 32), -128))
    BYTES.set_c(wave, np.full((1, 16, 16), 2**31 - 1))
    assert (BYTES.result(wave) == 32 * 128**2 - 2**31 - 1).all()


SELECTORS = {(0, 0): "", (1, 2): "op_sel:[1,0,0] op_sel_hi:[0,1,0]"}
SELECTORS[3, 1] = "op_sel:[1,1,0] op_sel_hi:[1,0,0]"
SCALED = [
    (mixed(f"v_mfma_scale_f32_{shape}_f8f6f4", a, b, SELECTORS[selected]), selected)
    for shape in ("16x16x128", "32x32x64")
    for a, b, selected in [(0, 1, (0, 0)), (4, 2, (1, 2)), (3, 0, (3, 1))]
]


@pytest.mark.parametrize(("mfma", "selected"), SCALED, ids=repr)
@pytest.mark.parametrize("centres", [(127, 127), (2, 252)])
def test_scales_apply_to_blocks_of_32(mfma, selected, centres):
    wave, a, b, c = mfma.random_problem()
    factors = []
    for n, matrix in enumerate((a, b)):
        codes = (centres[n] + wave.random.integers(-2, 3, (64, 4))).astype(np.uint8)
        codes[5 + n] = 0xFF
        wave.set_lane_bytes(SCALES + n, codes)
        scales = codes[:, selected[n]].view(ml_dtypes.float8_e8m0fnu).astype(np.float64)
        factors.append(matrix * scales.reshape(-1, mfma.size).T.repeat(32, axis=1))
    np.testing.assert_array_equal(mfma.result(wave), product(*factors) + c)


@pytest.mark.parametrize("mfma", EVERY[::4], ids=repr)
def test_blank_factors_add_zero_and_one_element_is_enough_to_count(mfma):
    wave, a, b, c = mfma.random_problem()
    a, b = (mfma.set_input(wave, n, np.zeros_like(a)) for n in (0, 1))
    mfma.set_c(wave, c := c * (c > 0) * -1.0)
    result = mfma.result(wave)
    np.testing.assert_array_equal(result, c)
    assert not np.signbit(result[c == 0]).any()

    wave = mfma.wave()
    a[-1, -1, -1], b[-1, -1, -1] = 2, 3
    a, b = mfma.set_input(wave, 0, a), mfma.set_input(wave, 1, b)
    mfma.set_c(wave, c)
    np.testing.assert_array_equal(mfma.result(wave), product(a, b) + c)


def test_a_nan_spoils_blank_factors():
    (mfma, _), codes = SCALED[0], np.zeros((64, 4), np.uint8)
    blank = np.zeros((1, mfma.size, mfma.depth))
    spoilt, codes[3] = blank.copy(), 0xFF
    spoilt[0, 3, -1] = np.nan
    for b, b_scales in ((spoilt, 0 * codes), (blank, codes)):
        wave = mfma.wave()
        mfma.set_input(wave, 0, blank)
        mfma.set_input(wave, 1, b)
        mfma.set_c(wave, np.ones((1, mfma.size, mfma.size)))
        wave.set_lane_bytes(SCALES, 0 * codes)
        wave.set_lane_bytes(SCALES + 1, b_scales)
        assert (np.isnan(mfma.result(wave)) == (np.arange(mfma.size) == 3)).all()


# v[0:3] = fp4 v[4:7] times fp6 v[12:17] plus v[20:23], scaled by byte 1 of v24 and byte 2 of v25.
RAW_WORDS = GFX950.add(".long 0xD3AC0800, 0x10023318, 0xD3AD0C00, 0x44521904")
# The same with the constants 2.0 and 4.0 for scales.
CONSTANT_SCALES = GFX950.add(".long 0xD3AC0000, 0x0001ECF4, 0xD3AD0C00, 0x44521904")


@pytest.mark.parametrize("make_wave", [RAW_WORDS, CONSTANT_SCALES])
def test_a_scaled_instruction_from_its_words(make_wave):
    wave = make_wave()
    wave.v[4:8] = 0x33333333
    fp6_ones = sum(0x08 << 6 * slot for slot in range(32)).to_bytes(24, "little")
    wave.set_lane_bytes(12, np.tile(np.frombuffer(fp6_ones, np.uint8), (64, 1)))
    wave.v[20:24] = np.float32(5).view(np.uint32)
    wave.v[24], wave.v[25] = 0xFFFF80FF, 0xFF81FFFF
    wave.run()
    assert (wave.v[:4].view(np.float32) == 128 * 1.5 * 2 * 4 + 5).all()


MODES = Snippets("gfx950")
MODES.add("s_setreg_b32 hwreg(HW_REG_MODE), s8")
CLAMP_OVERFLOW = DEFAULT_MODE | 1 << 23
SINGLES = Mfma(MODES, "v_mfma_f32_16x16x4_f32")
CLAMPED = [SINGLES, Mfma(MODES, "v_mfma_f32_32x32x16_bf16")]
CLAMPED_BYTES = Mfma(MODES, "v_mfma_i32_16x16x32_i8")


@pytest.mark.parametrize("mfma", CLAMPED, ids=repr)
@pytest.mark.parametrize("clamps", [False, True])
def test_fp16_overflow_mode_clamps_float_sums_but_keeps_infinities(mfma, clamps):
    wave, largest = mfma.wave(), np.finfo("f4").max if clamps else np.inf
    wave.set(mode=CLAMP_OVERFLOW if clamps else DEFAULT_MODE)
    a, c = np.zeros((1, mfma.size, mfma.depth)), np.zeros((1, mfma.size, mfma.size))
    a[0, :4, 0], c[0, 4] = [2.0**100, -(2.0**100), 3, np.inf], -np.inf
    mfma.set_input(wave, 0, a)
    mfma.set_input(wave, 1, np.full(a.shape, 2.0**100))
    mfma.set_c(wave, c)
    assert list(mfma.result(wave)[0, :6, 5]) == [
        largest,
        -largest,
        3 * 2.0**100,
        np.inf,
        -np.inf,
        0,
    ]


def test_fp16_overflow_mode_saturates_integer_sums():
    wave, c = CLAMPED_BYTES.wave(), np.resize([2**31 - 9, -(2**31) + 9, 7, 7], (1, 16, 16))
    wave.set(mode=CLAMP_OVERFLOW)
    a = CLAMPED_BYTES.set_input(wave, 0, np.ones((1, 16, 32)))
    b = CLAMPED_BYTES.set_input(wave, 1, wave.random.integers(-9, 9, (1, 16, 32)))
    CLAMPED_BYTES.set_c(wave, c)
    expected = np.clip(product(a, b) + c, -(2**31), 2**31 - 1)
    np.testing.assert_array_equal(CLAMPED_BYTES.result(wave), expected)


@pytest.mark.parametrize("source", [0, 1])
def test_f32_factors_are_flushed_as_mode_says_but_c_and_d_never(source):
    wave = SINGLES.wave()
    wave.set(mode=DEFAULT_MODE & ~0x30)
    SINGLES.set_input(wave, source, np.full((1, 16, 4), 2.0**-130))
    SINGLES.set_input(wave, 1 - source, np.full((1, 16, 4), 2.0**100))
    SINGLES.set_c(wave, np.full((1, 16, 16), 2.0**-140))
    assert (SINGLES.result(wave) == 2.0**-140).all()


REFUSED = [
    (GFX942.add(text), words)
    for text, words in [
        ("v_mfma_f32_32x32x1_2b_f32 v[0:31], v40, v41, 0 cbsz:2", "cbsz:2"),
        ("v_mfma_f32_32x32x1_2b_f32 a[2:33], v40, v41, 0", "a33"),
    ]
]


@pytest.mark.parametrize(("make_wave", "words"), REFUSED)
def test_refusals_name_their_cause(make_wave, words):
    wave = make_wave()
    assert wave.resume() == Stop.ILLEGAL
    assert words in wave.explain()
