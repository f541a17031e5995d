"""Atomics in global memory and LDS, against a plain loop over the lanes."""

import operator

import ml_dtypes
import numpy as np
import pytest

from engine.emulator.state import Stop
from tests.emulator.bare_wave import LANES, MEMORY, Snippets, registers

snippets = Snippets()
# The global and DS mnemonics (None where there is none), the dtype's kind, and the new value.
INTEGER = [
    ("swap", "wrxchg_rtn_b", "u", lambda old, a, b: a),
    ("add", "add_rtn_u", "u", lambda old, a, b: old + a),
    ("sub", "sub_rtn_u", "u", lambda old, a, b: old - a),
    (None, "rsub_rtn_u", "u", lambda old, a, b: a - old),
    ("smin", "min_rtn_i", "i", lambda old, a, b: min(old, a)),
    ("smax", "max_rtn_i", "i", lambda old, a, b: max(old, a)),
    ("umin", "min_rtn_u", "u", lambda old, a, b: min(old, a)),
    ("umax", "max_rtn_u", "u", lambda old, a, b: max(old, a)),
    *((name, f"{name}_rtn_b", "u", lambda old, a, b, f=f: f(old, a)) for name, f in [
        ("and", operator.and_), ("or", operator.or_), ("xor", operator.xor)
    ]),
    ("inc", "inc_rtn_u", "u", lambda old, a, b: 0 if old >= a else old + 1),
    ("dec", "dec_rtn_u", "u", lambda old, a, b: a if old == 0 or old > a else old - 1),
    ("cmpswap", None, "u", lambda old, new, expected: new if old == expected else old),
    (None, "cmpst_rtn_b", "u", lambda old, expected, new: new if old == expected else old),
    (None, "mskor_rtn_b", "u", lambda old, a, b: old & ~a | b),
]  # fmt: skip
FLOAT = [
    ("add_f32", "add_rtn_f32", "f4", lambda old, a, b: old + a),
    ("add_f64", "add_rtn_f64", "f8", lambda old, a, b: old + a),
    ("min_f64", "min_rtn_f64", "f8", lambda old, a, b: np.fmin(old, a)),
    ("max_f64", "max_rtn_f64", "f8", lambda old, a, b: np.fmax(old, a)),
    (None, "min_rtn_f32", "f4", lambda old, a, b: np.fmin(old, a)),
    (None, "cmpst_rtn_f32", "f4", lambda old, expected, new: new if old == expected else old),
    (None, "wrap_rtn_b32", "u4", lambda old, a, b: old - a if old >= a else old + b),
]
OPERATIONS = FLOAT + [
    (name and name + suffix, ds_name and f"{ds_name}{8 * size}", f"{kind}{size}", update)
    for name, ds_name, kind, update in INTEGER
    for suffix, size in (("", 4), ("_x2", 8))
]


def cases():
    for name, ds_name, dtype, update in OPERATIONS:
        width = np.dtype(dtype).itemsize // 4
        result, first, second = (registers(n, width) for n in (16, 8, 8 + width))
        texts = []
        if name:
            data = registers(8, 2 * width) if "cmpswap" in name else first
            texts.append(f"global_atomic_{name} {result}, v0, {data}, s[0:1] sc0")
        if ds_name:
            extra = f", {second}" if ds_name.startswith(("cmpst", "mskor", "wrap")) else ""
            texts.append(f"ds_{ds_name} {result}, v0, {first}{extra}")
        for text in texts:
            yield pytest.param(snippets.add(text), text.startswith("ds"), dtype, update, id=text)


@pytest.mark.parametrize(("make_wave", "in_lds", "dtype", "update"), list(cases()))
@pytest.mark.filterwarnings("ignore:overflow")
@pytest.mark.parametrize("collide", [True, False], ids=["colliding", "consecutive"])
def test_lanes_take_turns(make_wave, in_lds, dtype, update, collide):
    wave = make_wave()
    width = np.dtype(dtype).itemsize // 4
    cells = (wave.lds if in_lds else wave.memory).view(dtype)[:64]
    cells[:] = wave.random.integers(-3, 4, 64).astype(dtype)
    operands = wave.random.integers(-3, 4, (64, 2)).astype(dtype)
    if "f" in dtype:
        operands[50] = np.nan
    chosen = wave.random.integers(8, size=64) if collide else LANES
    wave.set_lane_bytes(8, operands)
    wave.v[0] = chosen * 4 * width
    if collide:
        wave.activate(LANES % 7 != 3)
    expected, returned = cells.copy(), wave.lane_bytes(16, width).view(dtype).ravel()
    for lane in LANES[wave.active]:
        returned[lane] = expected[chosen[lane]]
        expected[chosen[lane]] = update(returned[lane], *operands[lane])
    wave.run()
    np.testing.assert_array_equal(cells, expected)
    np.testing.assert_array_equal(wave.lane_bytes(16, width).view(dtype).ravel(), returned)


PACKED = [
    (snippets.add("global_atomic_pk_add_f16 v0, v8, s[0:1]"), np.float16),
    (snippets.add("global_atomic_pk_add_bf16 v0, v8, s[0:1]"), ml_dtypes.bfloat16),
]


@pytest.mark.parametrize(("make_wave", "dtype"), PACKED)
def test_packed_adds_round_each_half_and_return_nothing(make_wave, dtype):
    wave = make_wave()
    old, data = wave.random.normal(size=(2, 128)).astype(dtype)
    wave.memory.view(dtype)[:128] = old
    wave.set_lane_bytes(8, data)
    wave.v[0] = LANES * 4
    before = wave.v.copy()
    wave.run()
    np.testing.assert_array_equal(wave.memory.view(dtype)[:128], old + data)
    np.testing.assert_array_equal(wave.v, before)


DENORMAL_ADDS = snippets.add("flat_atomic_add_f32 v[2:3], v8; ds_add_f32 v0, v8")


def test_only_the_global_float_add_flushes_denormals():
    wave = DENORMAL_ADDS()
    wave.memory[:4] = wave.lds[:4] = wave.v[0] = 0
    wave.v[8] = 1
    wave.set_pair(2, MEMORY)
    wave.run()
    assert (wave.memory.view("u4")[0], wave.lds.view("u4")[0]) == (0, 64)


def test_a_denormal_in_one_of_consecutive_lanes_is_flushed():
    wave = DENORMAL_ADDS()
    addends = np.where(LANES == 40, 1e-40, 1.5).astype("f4")
    wave.memory[:256] = wave.v[0] = 0
    wave.v[8] = addends.view("u4")
    wave.set_pair(2, MEMORY + 4 * LANES)
    wave.run()
    np.testing.assert_array_equal(wave.memory.view("f4")[:64], np.where(LANES == 40, 0, 1.5))


modes = Snippets()
modes.add("s_setreg_b32 hwreg(HW_REG_MODE), s8")
SIGNALLING, QUIET, ONE = 0x7F80_0001, 0x7FC0_0001, 0x3F80_0000
# The old value, the operands, then the new value when denormals are kept in neither direction, as
# inputs, as outputs and in both.
LDS_FLOATS = [
    pytest.param(modes.add(f"ds_{name} v0, {data}"), name.endswith("32"), *bits, id=name)
    for name, data, *bits in [
        ("add_f32", "v8", 1, [0x80_0000], [0x80_0000, 0x80_0001] * 2),
        ("add_f32", "v8", 0x80_0001, [0x8080_0000], [0, 0, 1, 1]),
        ("pk_add_f16", "v8", 0x401, [0x8400], [0, 0, 1, 1]),
        ("pk_add_f16", "v8", 1 << 16, [0x400 << 16], [0x400 << 16, 0x401 << 16] * 2),
        ("pk_add_bf16", "v8", 1, [0x80], [0x80, 0x81] * 2),
        ("add_f64", "v[8:9]", 1, [1, 0], [2] * 4),
        ("max_f32", "v8", 1, [2], [1, 2] * 2),
        ("min_f32", "v8", 0, [1 << 31], [1 << 31] * 4),
        ("max_f32", "v8", ONE, [SIGNALLING], [QUIET] * 4),
        ("min_f32", "v8", SIGNALLING, [ONE], [QUIET] * 4),
        ("min_f32", "v8", QUIET, [ONE], [ONE] * 4),
        ("cmpst_f32", "v8, v9", 1, [2, ONE], [ONE, 1] * 2),
        ("cmpst_f32", "v8, v9", ONE, [ONE, 1], [0, 1] * 2),
    ]
]  # fmt: skip


@pytest.mark.parametrize(("make_wave", "is_single", "old", "operands", "results"), LDS_FLOATS)
def test_float_atomics_in_lds_heed_denormal_modes_and_nans(
    make_wave, is_single, old, operands, results
):
    for kept, expected in enumerate(results):
        wave = make_wave()
        wave.set(mode=kept << 4 | 3 << 6 if is_single else kept << 6 | 3 << 4)
        wave.activate(LANES == 0)
        wave.v[0], wave.lds.view("u8")[0] = 0, old
        wave.v[8 : 8 + len(operands), 0] = operands
        wave.run()
        assert wave.lds.view("u8")[0] == expected


ADD = snippets.add("global_atomic_add v0, v8, s[0:1]")


@pytest.mark.parametrize("addend", [0, 1])
def test_only_a_change_counts_as_a_write(addend):
    wave = ADD()
    wave.v[0], wave.v[8] = 0, addend
    wave.run()
    assert wave.state["wrote_memory"] == addend


ORDERED = [
    ADD,
    snippets.add("global_load_dword v8, v0, s[0:1] sc1"),
    snippets.add("global_store_dword v0, v8, s[0:1] sc0 sc1"),
    snippets.add("s_load_dword s8, s[0:1], 0 glc"),
    snippets.add("s_memtime s[8:9]"),
]


@pytest.mark.parametrize("make_wave", ORDERED)
def test_ordered_instructions_wait_for_a_credit(make_wave):
    wave = make_wave()
    wave.v[0] = 0
    wave.set(sync_credit=0)
    assert (wave.resume(), wave.executed) == (Stop.SYNC, 0)
    wave.set(sync_credit=1)
    wave.run()
    assert wave.state["sync_credit"] == 0
