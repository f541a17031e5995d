"""V_WMMA_F64_16X16X4_F64: its encoding, layout and arithmetic."""

import math
import struct

import numpy as np
import pytest

import engine
from engine.errors import IllegalInstruction
from engine.isa import Encoding, decode, disassemble
from engine.loader import assemble
from tests.alu.values import fma

PLAIN = 0x1C220900_CC5B0008
VGPRS = 64

KERNEL = """
.text
.globl test
.p2align 8
.type test,@function
test:
    s_load_b64 s[4:5], s[0:1], 0
    v_lshlrev_b32 v{address}, 2, v0
    s_wait_kmcnt 0
    {loads}
    s_wait_loadcnt 0
    {before}
    .quad {word}
    {stores}
    s_endpgm
.rodata
.p2align 6
.amdhsa_kernel test
    .amdhsa_user_sgpr_kernarg_segment_ptr 1
    .amdhsa_kernarg_size 8
    .amdhsa_next_free_vgpr 80
    .amdhsa_next_free_sgpr 8
.end_amdhsa_kernel
"""


def encode(d=8, a=256, b=260, c=264, neg=0, neg_hi=0):
    return 0xCC5B << 16 | d | neg_hi << 8 | (a | b << 9 | c << 18 | 3 << 27 | neg << 29) << 32


def decode_word(word):
    return decode(struct.pack("<QI", word, 0), 0, 12, "gfx1251")[0]


def build(word, before=""):
    offsets = [(n, f"s[4:5] offset:{128 * n}") for n in range(VGPRS)]
    loads = "\n".join(f"global_load_b32 v{n}, v{VGPRS}, {place}" for n, place in offsets)
    stores = "\n".join(f"global_store_b32 v{VGPRS}, v{n}, {place}" for n, place in offsets)
    source = KERNEL.format(address=VGPRS, loads=loads, stores=stores, before=before, word=word)
    return assemble(source, "gfx1251")


def run(code, pairs):
    """`pairs` holds a double for each register pair and lane, before and afterwards."""
    gpu = engine.Device("gfx1251", fidelity="functional")
    registers = gpu.to_device(pairs.view(np.uint32).reshape(-1, 32, 2).swapaxes(1, 2).copy())
    gpu.load(code)["test"].launch(1, 32, [registers])
    return registers.numpy().swapaxes(1, 2).copy().view(np.float64).reshape(pairs.shape)


def input_places(first_register):
    """The pair and lane of A[i][k], or of B[k][i]."""
    i, k = np.indices((16, 4))
    return first_register // 2 + k % 2, i + 16 * (k // 2)


def output_places(first_register):
    i, j = np.indices((16, 16))
    return first_register // 2 + i % 8, j + 16 * (i // 8)


def reference(a, b_transposed, c):
    d = c.copy()
    for i, j, k in np.ndindex(16, 16, 4):
        d[i, j] = fma(a[i, k], b_transposed[j, k], d[i, j])
    return d


def assert_same(got, expected):
    is_number = ~np.isnan(expected)
    np.testing.assert_array_equal(got, expected)
    np.testing.assert_array_equal(np.signbit(got[is_number]), np.signbit(expected[is_number]))


def check(before="", scale=1.0, constant=None, d=8, a=256, b=260, c=264, neg=0, neg_hi=0):
    pairs = np.random.default_rng(d + c + neg).normal(size=(VGPRS // 2, 32)) * scale
    sources = [pairs[input_places(a - 256)], pairs[input_places(b - 256)]]
    sources.append(pairs[output_places(c - 256)] if c >= 256 else np.full((16, 16), constant))
    sources[2] = abs(sources[2]) if neg_hi else sources[2]
    expected = pairs.copy()
    expected[output_places(d)] = reference(
        *(-x if neg >> n & 1 else x for n, x in enumerate(sources))
    )
    assert_same(run(build(encode(d, a, b, c, neg, neg_hi), before), pairs), expected)


@pytest.mark.parametrize(
    ("word", "ending"),
    [
        (PLAIN, "v[8:23]"),
        (0x1BCA0900_CC5B0008, "1.0"),
        (0x9BCA0900_CC5B0008, "1.0 neg_lo:[0,0,1]"),
        (0x3C220900_CC5B0008, "v[8:23] neg_lo:[1,0,0]"),
        (0x1C220900_CC5B0408, "v[8:23] neg_hi:[0,0,1]"),
        (0x1C220900_CC5B6008, "v[8:23] matrix_a_reuse matrix_b_reuse"),
    ],
)
def test_known_encodings(word, ending):
    text = f"v_wmma_f64_16x16x4_f64 v[8:23], v[0:3], v[4:7], {ending}"
    assert disassemble(decode_word(word)) == text


def test_exactly_the_documented_operands_are_legal():
    def legal(field, codes):
        instructions = {code: decode_word(encode(**{field: code})) for code in codes}
        return [code for code, item in instructions.items() if item.encoding != Encoding.ILLEGAL]

    assert legal("d", range(256)) == list(range(0, 241, 2))
    assert legal("a", range(512)) == legal("b", range(512)) == list(range(256, 509, 2))
    assert legal("c", range(512)) == [*range(128, 209), *range(240, 249), *range(256, 497, 2)]


@pytest.mark.parametrize("bit", [8, 9, 11, 12, 15, 59, 60])
def test_other_modifiers_are_illegal(bit):
    assert "takes no such" in decode_word(PLAIN ^ 1 << bit).reason


@pytest.mark.parametrize("source", [4, 242, 255, 250, 233, 234])
def test_an_illegal_source_stops_the_kernel(source):
    with pytest.raises(IllegalInstruction, match="v_wmma_f64_16x16x4_f64 is illegal: src0"):
        run(build(encode(a=source)), np.zeros((VGPRS // 2, 32)))


@pytest.mark.parametrize(("neg", "neg_hi"), [(0, 0), (1, 0), (2, 0), (3, 4), (4, 0), (4, 4)])
def test_signs(neg, neg_hi):
    check(neg=neg, neg_hi=neg_hi)


@pytest.mark.parametrize(("d", "c"), [(0, 264), (2, 256), (10, 264), (40, 280)])
def test_tuples_may_overlap(d, c):
    check(d=d, c=c)


@pytest.mark.parametrize(
    ("code", "value"),
    [
        (128, 0.0),
        (129, 5e-324),
        (192, 64 * 5e-324),
        (193, math.nan),
        *zip(range(240, 248), (0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0), strict=True),
        (248, struct.unpack(">d", bytes.fromhex("3FC45F306DC9C882"))[0]),
    ],
)
def test_an_inline_accumulator_fills_the_matrix(code, value):
    check(c=code, constant=value, scale=1e-161 if code < 240 else 1.0)


def test_signs_apply_to_an_inline_accumulator():
    check(c=245, constant=-2.0, neg_hi=4)
    check(c=242, constant=1.0, neg=4)


@pytest.mark.parametrize("scale", [1.0, 1e-160])
def test_mode_is_ignored(scale):
    check("s_round_mode 0xf\ns_denorm_mode 0", scale, c=129, constant=5e-324)


@pytest.mark.parametrize(
    ("a", "b", "c", "expected"),
    [
        ([1 + 2**-27, 0, 0, 0], [1 - 2**-27, 0, 0, 0], -1, -(2**-54)),
        ([2**-53, 2**-53, 0, 0], [1, 1, 0, 0], 1, 1),
        ([math.inf, 0, 0, 0], [1, 0, 0, 0], -math.inf, math.nan),
        ([-0.0] * 4, [2] * 4, -0.0, -0.0),
    ],
    ids=["fused", "one rounding a step", "inf - inf", "negative zero"],
)
def test_worked_case(a, b, c, expected):
    pairs = np.zeros((VGPRS // 2, 32))
    pairs[input_places(0)], pairs[input_places(4)], pairs[output_places(8)] = a, b, c
    assert_same(run(build(PLAIN), pairs)[output_places(8)], np.full((16, 16), float(expected)))


@pytest.mark.parametrize("mask", [0, 0x7FFFFFFF, 0xFFFF0000])
def test_partial_exec_is_refused(mask):
    with pytest.raises(IllegalInstruction, match="EXEC is not 0xffffffff"):
        run(build(PLAIN, f"s_mov_b32 exec_lo, {mask}"), np.zeros((VGPRS // 2, 32)))


def test_wave64_is_refused():
    code = bytearray(build(PLAIN))
    wave32_and_kernarg = struct.pack("<H6x", 1 << 10 | 1 << 3)
    descriptor = code.index(struct.pack("<III4x", 0, 0, 8))
    assert code[descriptor + 56 : descriptor + 64] == wave32_and_kernarg
    code[descriptor + 57] = 0
    with pytest.raises(IllegalInstruction, match="wave64"):
        run(bytes(code), np.zeros((VGPRS // 2, 32)))
