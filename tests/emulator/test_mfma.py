"""Every dense matrix instruction against numpy, with the layouts written out element by element."""

import re

import ml_dtypes
import numpy as np
import pytest

from engine.emulator.state import Stop
from engine.isa.table import load_table
from tests.emulator.bare_wave import LANES, Snippets, registers

A, B, C, D, SCALES = 0, 8, 16, 48, 80
SNIPPETS = {arch: Snippets(arch) for arch in ("gfx942", "gfx950")}
MIXED = ["fp8", "bf8", "fp6", "bf6", "fp4"]
DTYPES = {
    "f64": np.float64,
    "f32": np.float32,
    "xf32": np.float32,
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "i8": np.int8,
    "i32": np.int32,
    "fp8": ml_dtypes.float8_e4m3fn,
    "bf8": ml_dtypes.float8_e5m2,
    "fp6": ml_dtypes.float6_e2m3fn,
    "bf6": ml_dtypes.float6_e3m2fn,
    "fp4": ml_dtypes.float4_e2m1fn,
}
FNUZ = {"fp8": ml_dtypes.float8_e4m3fnuz, "bf8": ml_dtypes.float8_e5m2fnuz}


def width(element):
    return int(re.search(r"\d+", element)[0])


class Mfma:
    def __init__(self, arch, name, modifiers="", formats=None, c=None, d=D):
        match = re.search(r"_([fi]\d+)_(\d+)x\d+x(\d+)(?:_(\d+)b)?_(\w+)", name)
        self.name, self.out, self.d = f"{name} {modifiers}", match[1], d
        self.size, self.depth, self.blocks = int(match[2]), int(match[3]), int(match[4] or 1)
        self.inputs = formats or (match[5].split("_") * 2)[:2]
        dtypes = DTYPES | (FNUZ if arch == "gfx942" else {})
        self.dtypes = [np.dtype(dtypes[element]) for element in self.inputs]
        self.per_lane = self.depth * self.size * self.blocks // 64
        self.dwords = self.size**2 * self.blocks * width(self.out) // 2048
        a, b = (self.per_lane * width(element) // 32 for element in self.inputs)
        operands = [registers(d, self.dwords), registers(A, a), registers(B, b)]
        operands.append(c or registers(C, self.dwords))
        if "scale" in name:
            operands += [f"v{SCALES}", f"v{SCALES + 1}"]
        self.wave = SNIPPETS[arch].add(f"{name} {', '.join(operands)} {modifiers}")

    def __repr__(self):
        return self.name

    def input_places(self, bits):
        b, i, k = np.indices((self.blocks, self.size, self.depth))
        if bits == 8 and self.per_lane == 32:
            groups = 64 // self.size
            return i + self.size * (k // 16 % groups), 16 * (k // (16 * groups)) + k % 16
        return i + self.size * (b + self.blocks * (k // self.per_lane)), k % self.per_lane

    def result_places(self):
        b, i, j = np.indices((self.blocks, self.size, self.size))
        return {
            (32, False): (j + 32 * (i // 4 % 2), 16 * b + 4 * (i // 8) + i % 4),
            (16, False): (j + 16 * (i // 4), 4 * b + i % 4),
            (4, False): (j + 4 * b, i),
            (16, True): (j + 16 * (i % 4), i // 4),
            (4, True): (j + 4 * b + 16 * i, 0 * i),
        }[self.size, self.out == "f64"]

    def set_input(self, wave, source, values):
        """`values` is [block, row of A or column of B, k]. Returns them as they were rounded."""
        bits, dtype = width(self.inputs[source]), self.dtypes[source]
        slots = np.zeros((64, self.per_lane), dtype)
        slots[self.input_places(bits)] = values.astype(dtype)
        each = np.unpackbits(slots[..., None].view(np.uint8), axis=2, bitorder="little")
        packed = np.packbits(each[..., :bits].reshape(64, -1), axis=1, bitorder="little")
        wave.set_lane_bytes((A, B)[source], packed)
        return values.astype(dtype).astype(np.float64)

    def set_c(self, wave, values):
        slots = np.zeros((64, values.size // 64), DTYPES[self.out])
        slots[self.result_places()] = values
        wave.set_lane_bytes(C, slots)

    def result(self, wave):
        wave.run()
        return wave.lane_bytes(self.d, self.dwords).view(DTYPES[self.out])[self.result_places()]

    def random_problem(self):
        """Multiples of a half, whose sums are exact in any order."""
        wave, unit = self.wave(), 1 if self.out == "i32" else 0.5
        shape = (self.blocks, self.size, self.depth)
        a, b = (
            self.set_input(wave, n, wave.random.integers(-12, 13, shape) * unit) for n in (0, 1)
        )
        c = wave.random.integers(-99, 99, (self.blocks, self.size, self.size))
        self.set_c(wave, c)
        return wave, a, b, c


def product(a, b):
    return np.einsum("bik,bjk->bij", a, b)


def dense_names(arch):
    names = load_table(arch).mnemonics
    return {name for name in names if re.match(r"v_mfma_[fi]\d", name) and "f8f6f4" not in name}


def mixed(name, a, b, modifiers=""):
    return Mfma("gfx950", name, f"{modifiers} cbsz:{a} blgp:{b}", [MIXED[a], MIXED[b]])


NEW_IN_GFX950 = dense_names("gfx950") - dense_names("gfx942")
OCP = {name for name in dense_names("gfx950") if name.endswith("f8")}
EVERY = [
    *(Mfma("gfx942", name) for name in sorted(dense_names("gfx942"))),
    *(Mfma("gfx950", name) for name in sorted(NEW_IN_GFX950 | OCP)),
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
    (Mfma("gfx942", name, f"cbsz:{cbsz} abid:{abid}"), cbsz, abid)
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
    (Mfma("gfx942", "v_mfma_f32_16x16x4_4b_f16", f"blgp:{blgp}"), blocks)
    for blgp, blocks in enumerate(B_BLOCKS, 1)
]


@pytest.mark.parametrize(("mfma", "blocks"), PATTERNS, ids=repr)
def test_blgp_moves_lanes_of_b(mfma, blocks):
    wave, a, b, c = mfma.random_problem()
    np.testing.assert_array_equal(mfma.result(wave), product(a, b[blocks]) + c)


NEGATIONS = [
    (Mfma("gfx942", "v_mfma_f64_16x16x4_f64", f"neg:{flags}"), (-1) ** np.array(flags))
    for flags in ([1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 1])
]


@pytest.mark.parametrize(("mfma", "signs"), NEGATIONS)
def test_f64_negates_its_operands(mfma, signs):
    wave, a, b, c = mfma.random_problem()
    expected = product(signs[0] * a, signs[1] * b) + signs[2] * c
    np.testing.assert_array_equal(mfma.result(wave), expected)


CONSTANTS = [
    (Mfma("gfx942", "v_mfma_f32_32x32x8_f16", c="0.5"), 0.5),
    (Mfma("gfx942", "v_mfma_f64_16x16x4_f64", c="-4.0"), -4),
    (Mfma("gfx942", "v_mfma_i32_16x16x32_i8", c="-7"), -7),
]


@pytest.mark.parametrize(("mfma", "constant"), CONSTANTS, ids=repr)
def test_a_constant_c_fills_the_matrix(mfma, constant):
    wave, a, b, _ = mfma.random_problem()
    np.testing.assert_array_equal(mfma.result(wave), product(a, b) + constant)


OVERLAPS = [
    *(Mfma("gfx942", "v_mfma_f32_16x16x16_f16", d=d) for d in (A, B, C, C + 2)),
    Mfma("gfx942", "v_mfma_f32_32x32x8_f16", d=C),
]


@pytest.mark.parametrize("mfma", OVERLAPS)
def test_d_may_overlap_a_source(mfma):
    wave, a, b, c = mfma.random_problem()
    np.testing.assert_array_equal(mfma.result(wave), product(a, b) + c)


BYTES = Mfma("gfx942", "v_mfma_i32_16x16x32_i8")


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


# v[0:3] = fp4 v[4:7] times fp6 v[12:17] plus v[20:23], scaled by byte 1 of v24 and byte 2 of v25.
RAW_WORDS = SNIPPETS["gfx950"].add(".long 0xD3AC0800, 0x10023318, 0xD3AD0C00, 0x44521904")


def test_a_scaled_instruction_from_its_words():
    wave = RAW_WORDS()
    wave.v[4:8] = 0x33333333
    fp6_ones = sum(0x08 << 6 * slot for slot in range(32)).to_bytes(24, "little")
    wave.set_lane_bytes(12, np.tile(np.frombuffer(fp6_ones, np.uint8), (64, 1)))
    wave.v[20:24] = np.float32(5).view(np.uint32)
    wave.v[24], wave.v[25] = 0xFFFF80FF, 0xFF81FFFF
    wave.run()
    assert (wave.v[:4].view(np.float32) == 128 * 1.5 * 2 * 4 + 5).all()


REFUSED = [
    (SNIPPETS["gfx942"].add(text), words)
    for text, words in [
        ("v_smfmac_f32_16x16x32_f16 v[0:3], v[4:5], v[8:11], v12", "v_smfmac_f32_16x16x32_f16"),
        ("v_mfma_f32_32x32x1_2b_f32 v[0:31], v40, v41, 0 cbsz:2", "cbsz:2"),
        ("v_mfma_f32_32x32x1_2b_f32 a[2:33], v40, v41, 0", "a33"),
    ]
]


@pytest.mark.parametrize(("make_wave", "words"), REFUSED)
def test_refusals_name_their_cause(make_wave, words):
    wave = make_wave()
    assert wave.resume() == Stop.ILLEGAL
    assert words in wave.explain()
