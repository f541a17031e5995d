"""Every size of load and store, in every space, over the lane patterns that have fast paths."""

import numpy as np
import pytest

from engine.emulator.state import PRIVATE_APERTURE, SHARED_APERTURE, Access, Stop
from tests.emulator.bare_wave import (
    ARENA_BASE,
    LANES,
    LDS_BYTES,
    MEMORY,
    MEMORY_BYTES,
    MEMORY_OFFSET,
    NEIGHBOUR,
    NEIGHBOUR_BYTES,
    NEIGHBOUR_OFFSET,
    SCRATCH_BYTES,
    SCRATCH_OFFSET,
    Snippets,
    registers,
)

snippets = Snippets()
DATA = 8
# The offset is in v0, the whole address in v[2:3], and a buffer descriptor in s[4:7].
ADDRESSING = {
    "global": "v[2:3]{data}, off",
    "global with a scalar base": "v0{data}, s[0:1]",
    "flat": "v[2:3]{data}",
}
# Mnemonic endings for vector memory and for DS, then bytes, signedness and the half used.
LOADS = [
    ("ubyte", "u8", 1, False, None),
    ("sbyte", "i8", 1, True, None),
    ("ushort", "u16", 2, False, None),
    ("sshort", "i16", 2, True, None),
    ("ubyte_d16", "u8_d16", 1, False, 0),
    ("ubyte_d16_hi", "u8_d16_hi", 1, False, 1),
    ("sbyte_d16", "i8_d16", 1, True, 0),
    ("sbyte_d16_hi", "i8_d16_hi", 1, True, 1),
    ("short_d16", "u16_d16", 2, False, 0),
    ("short_d16_hi", "u16_d16_hi", 2, False, 1),
    ("dword", "b32", 4, False, None),
    ("dwordx2", "b64", 8, False, None),
    ("dwordx3", "b96", 12, False, None),
    ("dwordx4", "b128", 16, False, None),
]
STORES = [
    ("byte", "b8", 1, False, None),
    ("short", "b16", 2, False, None),
    ("byte_d16_hi", "b8_d16_hi", 1, False, 1),
    ("short_d16_hi", "b16_d16_hi", 2, False, 1),
    *LOADS[-4:],
]


def load_texts(name, ds_name, data):
    return {
        **{
            space: f"{space.split()[0]}_load_{name} {data}, {form.format(data='')}"
            for space, form in ADDRESSING.items()
        },
        "buffer": f"buffer_load_{name} {data}, v0, s[4:7], 0 offen",
        "scratch": f"scratch_load_{name} {data}, v0, off",
        "lds": f"ds_read_{ds_name} {data}, v0",
    }


def store_texts(name, ds_name, data):
    return {
        **{
            space: f"{space.split()[0]}_store_{name} {form.format(data=f', {data}')}"
            for space, form in ADDRESSING.items()
        },
        "buffer": f"buffer_store_{name} {data}, v0, s[4:7], 0 offen",
        "scratch": f"scratch_store_{name} v0, {data}, off",
        "lds": f"ds_write_{ds_name} v0, {data}",
    }


def cases(forms, texts):
    return [
        pytest.param(snippets.add(f"{text} offset:8"), space, size, signed, half, id=text)
        for name, ds_name, size, signed, half in forms
        for space, text in texts(name, ds_name, registers(DATA, max(size // 4, 1))).items()
    ]


def scenarios(make_wave, space, size):
    """Waves, each with the bytes of its space and the index of every lane's bytes in them."""
    scattered = np.random.default_rng(1).permutation(200)[:64]
    patterns = [
        LANES * size,
        LANES * 4,
        LANES * 0 + 40,
        LANES % 16 * size + LANES // 16 * 1024,
        LANES // 16 * 64,
        (63 - LANES) * size,
        scattered * 17 + 1,
    ]
    if space == "scratch":
        patterns = [LANES * 0 + 4, scattered % 8 * 4, scattered % 37]
    for offsets in patterns:
        for active in (LANES >= 0, LANES > 20, scattered % 3 == 0, LANES < 0):
            wave = make_wave()
            wave.activate(active)
            wave.v[0] = np.where(active, offsets, 0xDEAD0000)
            wave.set_pair(2, np.where(active, MEMORY + offsets, 0))
            wave.s[4:8] = *wave.s[:2], MEMORY_BYTES, 0x20000
            places = offsets[:, None] + 8 + np.arange(size)
            if space == "scratch":
                places = places // 4 * 256 + LANES[:, None] * 4 + places % 4
            yield wave, {"lds": wave.lds, "scratch": wave.scratch}.get(space, wave.memory), places


@pytest.mark.parametrize(("make_wave", "space", "size", "signed", "half"), cases(LOADS, load_texts))
def test_loads(make_wave, space, size, signed, half):
    for wave, memory, places in scenarios(make_wave, space, size):
        loaded = memory[places].view(f"{'ui'[signed]}{min(size, 4)}").astype(np.uint32)
        if half is not None:
            loaded = (loaded & 0xFFFF) << 16 * half
        expected = wave.v.copy()
        expected[DATA : DATA + loaded.shape[1], wave.active] = loaded[wave.active].T
        wave.run()
        np.testing.assert_array_equal(wave.v, expected)


@pytest.mark.parametrize(("make_wave", "space", "size", "_", "half"), cases(STORES, store_texts))
def test_stores(make_wave, space, size, _, half):
    for wave, memory, places in scenarios(make_wave, space, size):
        data = wave.lane_bytes(DATA, 4)[:, 2 * (half or 0) :][:, :size]
        expected = memory.copy()
        for lane in LANES[wave.active]:
            expected[places[lane]] = data[lane]
        wave.run()
        np.testing.assert_array_equal(memory, expected)
        assert wave.state["wrote_memory"] or not wave.active.any()


SCALAR_BASE = snippets.add("global_load_dword v8, v0, s[0:1] offset:-16")


def test_a_scalar_base_takes_one_unsigned_register_and_a_signed_offset():
    wave = SCALAR_BASE()
    wave.set_scalar_pair(0, MEMORY - 0x9000_0000 + 16)
    wave.v[0] = 0x9000_0000 + LANES[::-1] * 4
    wave.run()
    np.testing.assert_array_equal(wave.v[8], wave.memory.view(np.uint32)[:64][::-1])


OVER_ITS_ADDRESS = snippets.add("flat_load_dwordx2 v[2:3], v[2:3]")


def test_flat_chooses_a_space_for_each_lane():
    wave = OVER_ITS_ADDRESS()
    wave.trace()
    space = LANES % 4
    bases = np.array([MEMORY, NEIGHBOUR, SHARED_APERTURE, PRIVATE_APERTURE])
    wave.set_pair(2, bases[space] + 8)
    wave.run()
    for lane in LANES:
        private = wave.scratch.view(np.uint32)[lane::64].copy()
        memory = (wave.memory, wave.arena[NEIGHBOUR_OFFSET:], wave.lds, private)[space[lane]]
        np.testing.assert_array_equal(wave.v[2:4, lane], memory.view(np.uint32)[2:4])
    assert wave.observed == [
        (Access.LDS_READ, 8, [8] * 16),
        (Access.LOAD, 4, list(SCRATCH_OFFSET + 512 + LANES[3::4] * 4)),
        (Access.LOAD, 4, list(SCRATCH_OFFSET + 768 + LANES[3::4] * 4)),
        (Access.LOAD, 8, [MEMORY_OFFSET + 8, NEIGHBOUR_OFFSET + 8] * 16),
    ]


BACKWARDS = snippets.add("global_load_dword v8, v[2:3], off offset:-64")


def test_lanes_may_lie_on_both_sides_of_4_gib():
    wave = BACKWARDS()
    boundary = 1 << 32
    wave.extents[(boundary >> 16) - 1 :][:2] = boundary - 4096, boundary + 4096
    wave.set(arena=wave.memory.ctypes.data + 192 - boundary)
    wave.set_pair(2, ARENA_BASE + boundary - 128 + LANES * 4)
    wave.run()
    np.testing.assert_array_equal(wave.v[8], wave.memory.view(np.uint32)[:64])


GLOBAL_ACCESSES = [
    snippets.add("global_load_dwordx2 v[8:9], v[2:3], off"),
    snippets.add("global_store_dwordx2 v[2:3], v[8:9], off"),
    snippets.add("flat_atomic_add_x2 v[2:3], v[8:9]"),
]
OUTSIDE = [0, MEMORY - 1, MEMORY + MEMORY_BYTES - 7, NEIGHBOUR + NEIGHBOUR_BYTES, 2**64 - 4]
OUTSIDE += [MEMORY + (1 << 32), MEMORY + (1 << 38), ARENA_BASE - 8, ARENA_BASE]


@pytest.mark.parametrize("make_wave", GLOBAL_ACCESSES)
@pytest.mark.parametrize("address", OUTSIDE, ids=hex)
@pytest.mark.parametrize("lane", [0, 37])
def test_an_access_outside_every_allocation_faults_before_any_lane_acts(make_wave, address, lane):
    wave = make_wave()
    addresses = np.full(64, MEMORY + MEMORY_BYTES - 8, np.uint64)
    addresses[lane] = address
    wave.set_pair(2, addresses)
    before = wave.arena.copy()
    assert wave.resume() == Stop.MEMORY_FAULT
    assert (wave.state["fault_address"], wave.state["fault_lane"]) == (address, lane)
    assert wave.state["pc"] == wave.start
    np.testing.assert_array_equal(wave.arena, before)


SCRATCH_BY_SGPR = snippets.add("scratch_load_dwordx2 v[8:9], off, s2 offset:-4")


@pytest.mark.parametrize(
    ("offset", "stop"),
    [
        (SCRATCH_BYTES - 4, Stop.END),
        (SCRATCH_BYTES - 3, Stop.SCRATCH_FAULT),
        (0, Stop.SCRATCH_FAULT),
    ],
)
def test_scratch_is_checked_against_its_size(offset, stop):
    wave = SCRATCH_BY_SGPR()
    wave.s[2] = offset
    assert wave.resume() == stop


LDS_COPY = snippets.add("ds_read_b64 v[8:9], v0; ds_write_b64 v0, v[10:11]")


def test_beyond_lds_reads_give_zero_and_writes_vanish():
    wave = LDS_COPY()
    wave.set(lds_bytes=256)
    wave.v[0] = LANES * 8
    wave.v[0, -1] = 2**32 - 4
    before = wave.lds.copy()
    wave.run()
    np.testing.assert_array_equal(wave.lane_bytes(8, 2).ravel(), [*before[:256], *[0] * 256])
    np.testing.assert_array_equal(wave.lds[:256], wave.lane_bytes(10, 2)[:32].ravel())
    np.testing.assert_array_equal(wave.lds[256:], before[256:LDS_BYTES])


def test_the_observer_is_not_called_without_active_lanes():
    for make_wave in (*GLOBAL_ACCESSES, LDS_COPY, SCRATCH_BY_SGPR):
        wave = make_wave()
        wave.trace()
        wave.activate(LANES < 0)
        wave.run()
        assert wave.observed == []


@pytest.mark.parametrize("make_wave", GLOBAL_ACCESSES)
@pytest.mark.parametrize("row", range(4))
@pytest.mark.parametrize("stride", [0, 8])
def test_regular_rows_are_checked_to_the_byte(make_wave, row, stride):
    last = MEMORY_BYTES - 15 * stride - 8
    for first, allowed in {-1: False, 0: True, last: True, last + 1: False}.items():
        wave = make_wave()
        wave.set_pair(2, MEMORY + np.where(row == LANES // 16, first, 512) + LANES % 16 * stride)
        assert wave.resume() == (Stop.END if allowed else Stop.MEMORY_FAULT)


@pytest.mark.parametrize(("size", "kept"), [(512, 512), (511, 504), (4, 0)])
def test_regular_rows_stay_within_lds(size, kept):
    wave = LDS_COPY()
    wave.set(lds_bytes=size)
    wave.v[0] = LANES * 8
    expected = wave.lds.copy()
    expected[:kept] = wave.lane_bytes(10, 2).ravel()[:kept]
    wave.run()
    np.testing.assert_array_equal(wave.lds, expected)
    assert not wave.lane_bytes(8, 2).ravel()[kept:].any()


def test_offsets_that_wrap_round_are_not_contiguous():
    wave = SCALAR_BASE()
    wave.set_scalar_pair(0, MEMORY - 2**32 + 256)
    wave.v[0] = (LANES * 4 - 240 + 16) % 2**32
    assert (wave.resume(), wave.state["fault_lane"]) == (Stop.MEMORY_FAULT, 56)
