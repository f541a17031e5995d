"""DS instructions with two addresses, with none, and those that cross lanes."""

import numpy as np
import pytest

from engine.emulator.state import M0, Access
from tests.emulator.bare_wave import LANES, Snippets, registers

snippets, gfx950 = Snippets(), Snippets("gfx950")


def pairs(text):
    return [
        (
            snippets.add(
                text.format(
                    form=form,
                    bits=32 * width,
                    both=registers(0, 2 * width),
                    data=f"{registers(8, width)}, {registers(8 + width, width)}",
                )
                + f" offset0:{first} offset1:{second}"
            ),
            width,
            LANES[:, None] + np.array([first, second]) * unit,
        )
        for form, unit, first, second in (("2", 1, 200, 3), ("2st64", 64, 1, 5))
        for width in (1, 2)
    ]


@pytest.mark.parametrize(
    ("make_wave", "width", "places"), pairs("ds_read{form}_b{bits} {both}, v0")
)
def test_read2_uses_its_address_before_overwriting_it(make_wave, width, places):
    wave = make_wave()
    wave.trace()
    wave.v[0] = LANES * 4 * width
    wave.run()
    dtype = f"u{4 * width}"
    loaded = wave.lane_bytes(0, 2 * width).view(dtype)
    np.testing.assert_array_equal(loaded, wave.lds.view(dtype)[places])
    assert wave.observed == [(Access.LDS_READ, 4 * width, list(p * 4 * width)) for p in places.T]


@pytest.mark.parametrize(
    ("make_wave", "width", "places"),
    pairs("ds_write{form}_b{bits} v0, {data}")
    + pairs("ds_wrxchg{form}_rtn_b{bits} {both}, v0, {data}"),
)
def test_write2_and_exchange2(make_wave, width, places):
    wave = make_wave()
    wave.v[0] = LANES * 4 * width
    dtype = f"u{4 * width}"
    old, expected = wave.lds.view(dtype)[places], wave.lds.view(dtype).copy()
    expected[places] = wave.lane_bytes(8, 2 * width).view(dtype)
    wave.run()
    np.testing.assert_array_equal(wave.lds.view(dtype), expected)
    if "wrxchg" in wave.program.instructions[wave.start].name:
        np.testing.assert_array_equal(wave.lane_bytes(0, 2 * width).view(dtype), old)


BY_LANE = snippets.add("ds_write_addtid_b32 v8 offset:16; ds_read_addtid_b32 v9 offset:20")
COUNTING = snippets.add("ds_append v8 offset:4; ds_append v9 offset:4; ds_consume v10 offset:4")


def test_addtid_addresses_by_lane():
    wave = BY_LANE()
    wave.s[M0] = 64
    wave.run()
    np.testing.assert_array_equal(wave.lds.view("u4")[20:84], wave.v[8])
    np.testing.assert_array_equal(wave.v[9, :63], wave.v[8, 1:])


def test_append_and_consume_count_active_lanes():
    wave = COUNTING()
    wave.lds.view("u4")[1] = 100
    wave.activate(LANES >= 59)
    wave.run()
    assert [*wave.v[8:11, 63], wave.lds.view("u4")[1]] == [100, 105, 110, 105]


PULL = snippets.add("ds_bpermute_b32 v8, v0, v8 offset:8")
PUSH = snippets.add("ds_permute_b32 v8, v0, v8 offset:8")


@pytest.mark.parametrize("sources", [None, LANES ^ 5, LANES ^ 41, LANES * 0 + 9, LANES + 3])
def test_bpermute_pulls_zero_from_inactive_lanes(sources):
    wave = PULL()
    if sources is not None:
        wave.v[0] = (sources + 62) * 4
    wave.activate(LANES % 5 != 0)
    pulled = (wave.v[8] * wave.active)[(wave.v[0] // 4 + 2) % 64]
    expected = np.where(wave.active, pulled, wave.v[8])
    wave.run()
    np.testing.assert_array_equal(wave.v[8], expected)


def test_the_highest_lane_wins_a_permute():
    wave = PUSH()
    wave.activate(LANES % 5 != 0)
    pushed = np.zeros(64, np.uint32)
    for lane in LANES[wave.active]:
        pushed[(wave.v[0, lane] // 4 + 2) % 64] = wave.v[8, lane]
    expected = np.where(wave.active, pushed, wave.v[8])
    wave.run()
    np.testing.assert_array_equal(wave.v[8], expected)


BIT_REVERSED = np.arange(32).reshape([2] * 5).T.ravel()
SWIZZLES = [
    (snippets.add(f"ds_swizzle_b32 v8, v9 offset:swizzle({pattern})"), sources)
    for pattern, sources in {
        "QUAD_PERM,3,0,0,2": LANES // 4 * 4 + np.tile([3, 0, 0, 2], 16),
        "SWAP,16": LANES ^ 16,
        "REVERSE,8": LANES ^ 7,
        "BROADCAST,16,5": LANES // 16 * 16 + 5,
        "ROTATE,0,3": LANES // 32 * 32 + (LANES + 3) % 32,
        "ROTATE,1,3": LANES // 32 * 32 + (LANES - 3) % 32,
        "FFT,0": np.concatenate([BIT_REVERSED, BIT_REVERSED + 32]),
    }.items()
]


@pytest.mark.parametrize(("make_wave", "sources"), SWIZZLES)
def test_swizzles(make_wave, sources):
    wave = make_wave()
    wave.activate(LANES != 5)
    expected = np.where(wave.active, (wave.v[9] * wave.active)[sources], wave.v[8])
    wave.run()
    np.testing.assert_array_equal(wave.v[8], expected)


TRANSPOSES = [
    (gfx950.add(f"ds_read_b{8 * size}_tr_b{bits} {registers(8, size // 4)}, v0"), size, bits)
    for size, bits in ((8, 16), (8, 8), (8, 4), (12, 6))
]


@pytest.mark.parametrize(("make_wave", "size", "bits"), TRANSPOSES)
def test_transposing_reads_give_each_lane_a_column(make_wave, size, bits):
    wave = make_wave()
    wave.v[0] = LANES * size
    wave.run()
    matrices = np.unpackbits(wave.lds[: 64 * size], bitorder="little").reshape(4, -1, 16, bits)
    expected = np.packbits(matrices.transpose(0, 2, 1, 3).ravel(), bitorder="little")
    np.testing.assert_array_equal(wave.lane_bytes(8, size // 4).ravel(), expected)


SAME_OFFSETS = snippets.add("ds_write2_b32 v0, v8, v9 offset0:3 offset1:3")


def test_write2_with_equal_offsets_writes_its_first_operand():
    wave = SAME_OFFSETS()
    wave.v[0] = LANES * 4
    wave.run()
    np.testing.assert_array_equal(wave.lds.view("u4")[3:67], wave.v[8])
