"""The host's buffers against the published offset formulas."""

import numpy as np
import pytest

from experiments.gemm.problem.definition import Problem
from experiments.gemm.problem.layouts import Layout, operand_layout, scale_layout

MX = {"type_A": "fp8", "type_B": "fp8", "scale_A": "Separate", "scale_B": "Separate"}
TN = {"trans_A": "T", "trans_B": "N"}


def random_codes(layout):
    shape = layout.batch, layout.lines, layout.line_length
    return np.random.default_rng(1).integers(1, 2**layout.bits, shape, np.uint8)


@pytest.mark.parametrize(
    ("k", "packed", "padded"),
    [
        (100, (4, 256), (8, 512)),
        (128, (4, 256), (8, 512)),
        (256, (8, 512), (8, 512)),
        (384, (12, 768), (16, 1024)),
    ],
)
@pytest.mark.parametrize(("packed_side", "padded_side"), ["AB", "BA"])
def test_scale_strides_follow_each_operands_buffer(k, packed, padded, packed_side, padded_side):
    options = {"M": 64, "N": 64, "K": k, "batch": 2, f"scaleLayout_{padded_side}": "padded"}
    problem = Problem.from_options(MX | options)
    for side, strides in ((packed_side, packed), (padded_side, padded)):
        layout = scale_layout(problem, side, 128)
        assert (layout.line_bytes, layout.batch_bytes) == strides
        assert layout.arrange(random_codes(layout), 0).size == 2 * strides[1]


@pytest.mark.parametrize(("side", "option"), [("A", "4x16"), ("B", "16x4")])
def test_pretiling(side, option):
    options = {"type_A": "fp8", "type_B": "fp8", "M": 12, "N": 12, "K": 48}
    layout = operand_layout(Problem.from_options(TN | options | {f"pretile{side}": option}), side)
    codes = random_codes(layout)
    r, k = np.indices((12, 48))
    offsets = k % 16 + 16 * (r % 4) + 64 * (k // 16 + 3 * (r // 4))
    assert np.array_equal(layout.arrange(codes, 0)[offsets], codes[0])


@pytest.mark.parametrize(("rows", "columns"), [(64, 16), (40, 12), (1, 1)])
def test_gfx950_preswizzle_pads_with_zeros(rows, columns):
    options = {"scaleSkipPermlane": "PreSwizzleScaleGFX950", "sts": "32x8/32x8", "pretileScale": 1}
    problem = Problem.from_options(MX | TN | options | {"M": rows, "K": 32 * columns})
    layout = scale_layout(problem, "A", 128)
    codes = random_codes(layout)
    r, c = np.indices((rows, columns))
    tiles_across = -(-columns // 8)
    offsets = 256 * (r // 32 * tiles_across + c // 8)
    offsets += 64 * (c % 4) + 4 * (r % 16) + 2 * (c // 4 % 2) + r // 16 % 2
    expected = np.zeros(256 * tiles_across * -(-rows // 32), np.uint8)
    expected[offsets] = codes[0]
    assert np.array_equal(layout.arrange(codes, 0), expected)


@pytest.mark.parametrize("pretile", [False, True])
@pytest.mark.parametrize(
    ("t", "u", "order"),
    [(64, 2, "61234507"), (64, 4, "61234507"), (32, 4, "62134507"), (32, 2, "12034567")],
)
def test_preswizzle_reorders_the_digits_of_the_index(t, u, order, pretile):
    rows, columns, tk, n = 128, 24, 256 // t, t // 16
    v = min(n, u)
    options = {"scaleSkipPermlane": "PreSwizzleScale", "sts": f"{t}x{tk}/{t}x{tk}"}
    options |= {"pretileScale": pretile, "N": rows, "K": 32 * columns}
    layout = scale_layout(Problem.from_options(MX | TN | options), "B", 32 * u)
    codes = random_codes(layout)
    if pretile:
        order = order.replace("3", "").replace("7", "37")
    sizes = (v, 4 // v, 4 // n, columns // tk, 16, n // v, v, rows // t)
    by_digit = codes.ravel().reshape(sizes, order="F")
    expected = by_digit.transpose([int(digit) for digit in order]).ravel(order="F")
    assert np.array_equal(layout.arrange(codes, 0), expected)


@pytest.mark.parametrize("bits", [4, 6, 8])
def test_narrow_elements_form_one_little_endian_string(bits):
    layout = Layout(bits, batch=1, lines=3, line_length=8)
    codes = random_codes(layout)
    string = sum(int(code) << bits * place for place, code in enumerate(codes.ravel()))
    assert layout.arrange(codes, 0).tobytes() == string.to_bytes(3 * bits, "little")
