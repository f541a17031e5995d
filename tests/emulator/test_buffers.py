"""Buffer descriptors: range checks, indexing, swizzling, formats and load-to-LDS."""

import numpy as np
import pytest

from engine.emulator.state import Access, Stop
from tests.emulator.bare_wave import LANES, MEMORY, MEMORY_BYTES, NEIGHBOUR_OFFSET, Snippets

snippets, gfx950 = Snippets(), Snippets("gfx950")
DWORDS, ADD_LANE, SWIZZLE = 4 << 15, 1 << 23, 1 << 15
XYZW = 0o7654
UNORM, SNORM, USCALED, SSCALED, UINT, SINT, FLOAT = 0, 1, 2, 3, 4, 5, 7


def with_buffer(make_wave, records=MEMORY_BYTES, stride=0, flags=DWORDS):
    wave = make_wave()
    wave.s[4:8] = MEMORY & 0xFFFF_FFFF, MEMORY >> 32 | stride << 16, records, flags
    return wave, wave.memory.view(np.uint32)


RAW_LOAD = snippets.add("buffer_load_dwordx4 v[0:3], v0, s[4:7], s8 offen offset:4")
RAW_STORE = snippets.add("buffer_store_dwordx4 v[8:11], v0, s[4:7], s8 offen offset:4")


@pytest.mark.parametrize("records", [0, 4, 100, 103, 104, 108, 109, 112, 4096])
@pytest.mark.parametrize("scalar_offset", [0, 32])
def test_each_dword_has_its_own_range_check(records, scalar_offset):
    offsets = LANES * 16
    offsets[2:4] = 0x8000_0000, 0xFFFF_FFF8
    places = (offsets + 4 + scalar_offset) // 4 + np.arange(4)[:, None]
    inside = places < records // 4

    wave, words = with_buffer(RAW_LOAD, records)
    wave.v[0], wave.s[8] = offsets, scalar_offset
    wave.run()
    np.testing.assert_array_equal(wave.v[:4], np.where(inside, words[places * inside], 0))

    wave, words = with_buffer(RAW_STORE, records)
    wave.v[0], wave.s[8] = offsets, scalar_offset
    expected = words.copy()
    expected[places[inside]] = wave.v[8:12][inside]
    wave.run()
    np.testing.assert_array_equal(words, expected)


SHORTS = snippets.add("buffer_load_ushort v8, v0, s[4:7], 0 offen")
ELEMENTS = snippets.add(
    "tbuffer_load_format_xyzw v[8:11], v0, s[4:7],"
    " 0 format:[BUF_DATA_FORMAT_32_32,BUF_NUM_FORMAT_UINT] offen"
)
WIDE_ATOMIC = snippets.add("buffer_atomic_swap_x2 v[8:9], v0, s[4:7], 0 offen sc0")


@pytest.mark.parametrize(("make_wave", "size"), [(SHORTS, 2), (ELEMENTS, 8), (WIDE_ATOMIC, 8)])
@pytest.mark.parametrize("records", [15, 16, 20])
def test_a_short_an_element_and_an_atomic_must_end_inside(make_wave, size, records):
    wave, _ = with_buffer(make_wave, records)
    wave.v[0] = LANES * size
    expected = wave.memory[: 64 * size].reshape(64, size) * (records // size > LANES)[:, None]
    wave.run()
    np.testing.assert_array_equal(wave.lane_bytes(8, 2)[:, :size], expected)
    assert make_wave is not ELEMENTS or not wave.v[10:12].any()


def test_a_descriptor_without_a_format_is_unbound():
    wave, _ = with_buffer(RAW_LOAD, flags=0)
    wave.v[0] = LANES * 16
    wave.run()
    assert not wave.v[:4].any()

    wave, words = with_buffer(RAW_STORE, flags=0)
    wave.v[0], before = LANES * 16, words.copy()
    wave.run()
    np.testing.assert_array_equal(words, before)


def test_a_descriptor_cannot_reach_past_its_allocation():
    wave, _ = with_buffer(RAW_LOAD, records=2**32 - 1)
    wave.v[0] = LANES * 512
    assert wave.resume() == Stop.MEMORY_FAULT
    assert wave.state["fault_lane"] == MEMORY_BYTES // 512


INDEXED = snippets.add("buffer_load_dwordx2 v[8:9], v[0:1], s[4:7], 0 idxen offen")
FIXED = snippets.add("buffer_load_dwordx2 v[8:9], off, s[4:7], 0 offset:4")


@pytest.mark.parametrize(("swizzle", "flags"), [(0, DWORDS), (SWIZZLE, DWORDS), (0, ADD_LANE)])
def test_an_index_counts_records_unless_lanes_are_both_added_and_swizzled(swizzle, flags):
    wave, words = with_buffer(INDEXED, records=40, stride=24 | swizzle, flags=flags)
    wave.v[0], wave.v[1] = 63 - LANES, 8
    wave.run()
    expected = words[: 64 * 6].reshape(64, 6)[:, 2:4] * (LANES < 40)[:, None]
    np.testing.assert_array_equal(wave.v[8:10].T, expected[::-1])


def test_adding_the_lane_is_unchecked():
    wave, words = with_buffer(FIXED, records=0, stride=16, flags=ADD_LANE)
    wave.run()
    np.testing.assert_array_equal(wave.v[8:10].T, words[:256].reshape(64, 4)[:, 1:3])


def test_adding_the_lane_takes_the_format_as_more_bits_of_stride():
    wave, _ = with_buffer(FIXED, stride=8, flags=ADD_LANE | 4 << 15)
    wave.activate(LANES == 1)
    wave.run()
    assert list(wave.v[8:10, 1]) == list(wave.arena.view("u4")[(NEIGHBOUR_OFFSET + 12) // 4 :][:2])


def test_swizzling_interleaves_groups_of_records():
    wave, words = with_buffer(FIXED, stride=16 | SWIZZLE, flags=ADD_LANE | 1 << 21)
    wave.run()
    records = words[:256].reshape(4, 4, 16).transpose(0, 2, 1).reshape(64, 4)
    np.testing.assert_array_equal(wave.v[8:10].T, records[:, 1:3])


ATOMIC = snippets.add("buffer_atomic_add v8, v0, s[4:7], 0 offen sc0")


def test_an_atomic_out_of_range_vanishes_and_returns_zero():
    wave, words = with_buffer(ATOMIC, records=128)
    wave.v[0] = LANES * 4
    old, data = words[:64].copy(), wave.v[8].copy()
    wave.run()
    np.testing.assert_array_equal(words[:64], np.where(LANES < 32, old + data, old))
    np.testing.assert_array_equal(wave.v[8], old * (LANES < 32))


TO_LDS = [
    (snippets.add("buffer_load_dword v0, s[4:7], 0 offen offset:32 lds"), 4, 4),
    (snippets.add("buffer_load_ushort v0, s[4:7], 0 offen offset:32 lds"), 2, 4),
    (snippets.add("buffer_load_format_x v0, s[4:7], 0 offen offset:32 lds"), 4, 4),
    (snippets.add("global_load_lds_dword v0, s[0:1] offset:32"), 4, 4),
    (gfx950.add("global_load_lds_dwordx3 v0, s[0:1] offset:32"), 12, 16),
    (gfx950.add("buffer_load_dwordx4 v0, s[4:7], 0 offen offset:32 lds"), 16, 16),
]


@pytest.mark.parametrize(("make_wave", "size", "pitch"), TO_LDS)
def test_loads_to_lds_land_side_by_side(make_wave, size, pitch):
    wave, _ = with_buffer(make_wave, flags=DWORDS | UINT << 12 | XYZW)
    wave.trace()
    wave.activate(LANES != 9)
    wave.v[0], wave.s[124] = LANES[::-1] * 48, 512 | (1 << 18 if pitch == 16 else 1 << 16)
    expected, registers = wave.lds.copy(), wave.v.copy()
    for lane in LANES[wave.active]:
        expected[544 + lane * pitch :][:4] = 0
        expected[544 + lane * pitch :][:size] = wave.memory[32 + wave.v[0, lane] :][:size]
    wave.run()
    np.testing.assert_array_equal(wave.lds, expected)
    np.testing.assert_array_equal(wave.v, registers)
    assert [entry[0] for entry in wave.observed] == [Access.LOAD, Access.LDS_WRITE]


TYPED_COPY = snippets.add(
    "buffer_load_format_xyzw v[8:11], v0, s[4:7], 0 offen;"
    "buffer_store_format_xyzw v[8:11], v0, s[4:7], 0 offen offset:2048"
)
# The data and number format, a component's dtype, their count, and the divisor of a float result.
FORMATS = [
    (1, UNORM, "u1", 1, 255),
    (10, SNORM, "i1", 4, 127),
    (3, USCALED, "u1", 2, 1),
    (5, SSCALED, "i2", 2, 1),
    (2, UINT, "u2", 1, None),
    (12, SINT, "i2", 4, None),
    (12, FLOAT, "f2", 4, 1),
    (4, SINT, "i4", 1, None),
    (11, UINT, "u4", 2, None),
    (13, FLOAT, "f4", 3, 1),
    (14, FLOAT, "f4", 4, 1),
]


@pytest.mark.parametrize(("data", "number", "dtype", "count", "divisor"), FORMATS)
def test_formats_convert_both_ways(data, number, dtype, count, divisor):
    wave, _ = with_buffer(TYPED_COPY, flags=data << 15 | number << 12 | XYZW)
    elements = wave.memory.view(dtype)[: 64 * count].reshape(64, count)
    elements[:] = wave.random.uniform(0 if "u" in dtype else -127, 127, elements.shape)
    wave.v[0] = LANES * elements[0].nbytes
    wave.run()
    expected = np.zeros((64, 4), "f4" if divisor else "i4")
    expected[:, :count] = elements.astype("f4") / divisor if divisor else elements
    np.testing.assert_array_equal(wave.lane_bytes(8, 4).view(expected.dtype), expected)
    assert wave.memory[2048:][: elements.nbytes].tobytes() == elements.tobytes()


def test_the_descriptor_selects_components():
    wave, _ = with_buffer(TYPED_COPY, flags=10 << 15 | UINT << 12 | 0o4017)
    wave.v[0] = 0
    wave.run()
    assert list(wave.v[8:12, 0]) == [wave.memory[3], 1, 0, wave.memory[0]]
    assert list(wave.memory[2048:2052]) == [wave.memory[0], 0, 0, wave.memory[3]]


PACKED = snippets.add(
    "tbuffer_store_format_xyzw v[8:11], off, s[4:7],"
    " 0 format:[BUF_DATA_FORMAT_2_10_10_10,BUF_NUM_FORMAT_UNORM];"
    "tbuffer_load_format_d16_xyz v[12:13], off, s[4:7],"
    " 0 format:[BUF_DATA_FORMAT_2_10_10_10,BUF_NUM_FORMAT_USCALED]"
)


def test_a_format_in_the_instruction_saturates_and_narrows():
    wave, words = with_buffer(PACKED)
    wave.v[8:12] = np.array([[7.0], [-1.0], [0.25], [1.0]], "f4").view("u4")
    wave.run()
    assert words[0] == 1023 | 256 << 20 | 3 << 30
    assert list(wave.lane_bytes(12, 2).view("f2")[0]) == [1023, 0, 256, 0]
