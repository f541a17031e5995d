"""Branches, calls, stops, hardware registers, and what a kernel must not be able to do."""

import numpy as np
import pytest

import engine
from engine.emulator.state import TRACE_KIND_BITS, TRACE_LANE_BITS, VCC, Stop
from engine.errors import CodeObjectError
from engine.loader import assemble
from tests.emulator.bare_wave import KERNEL, LANES, LDS_BYTES, Snippets

snippets = Snippets()
LOOP = snippets.add("1: s_add_u32 s8, s8, 1; s_cmp_lt_u32 s8, 50; s_cbranch_scc1 1b")


def test_a_loop_yields_at_its_limit_and_counts_every_instruction():
    wave = LOOP()
    wave.set(count_limit=10)
    assert (wave.resume(), wave.executed, wave.s[8]) == (Stop.YIELD, 12, 4)
    wave.set(count_limit=1000)
    wave.run()
    assert wave.executed == 151


def test_taken_branches_fill_the_trace_until_it_is_full():
    wave = LOOP()
    wave.activate(LANES < 9)
    wave.trace()
    assert (wave.resume(), wave.state["pc"]) == (Stop.YIELD, wave.start)
    entry = [wave.start + 2 << TRACE_KIND_BITS, wave.start << TRACE_LANE_BITS | 9]
    assert list(wave.trace_words[:36]) == entry * 17 + [0, 0]


CONDITIONS = {
    name: snippets.add(f"s_cbranch_{name} 1f; s_mov_b32 s8, 1; 1:")
    for name in ("scc0", "scc1", "vccz", "vccnz", "execz", "execnz")
}


@pytest.mark.parametrize("name", CONDITIONS)
@pytest.mark.parametrize("flag", [0, 1])
def test_conditions(name, flag):
    wave = CONDITIONS[name]()
    wave.set(scc=flag)
    wave.s[VCC + 1] = flag
    wave.activate((LANES == 63) & flag)
    wave.run()
    taken = wave.s[8] == 0
    assert taken == (name.endswith(("1", "nz")) == flag)


CALLS = snippets.add(
    "s_branch 2f; 1: s_add_u32 s8, s8, 1; s_setpc_b64 s[30:31]; 2: s_call_b64 s[30:31], 1b;"
    "s_getpc_b64 s[30:31]; s_add_u32 s30, s30, -16; s_swappc_b64 s[30:31], s[30:31]"
)
COMPUTED = snippets.add(
    "s_getpc_b64 s[2:3]; s_add_u32 s2, s2, s8; s_setpc_b64 s[2:3]; s_mov_b32 s9, 99"
)


def test_calls_return():
    wave = CALLS()
    wave.run()
    assert (wave.s[8], wave.executed) == (2, 10)


@pytest.mark.parametrize("distance", [1, 12, 1 << 20, 2**32 - (1 << 20)])
def test_a_jump_to_no_instruction_is_caught(distance):
    wave = COMPUTED()
    wave.s[8] = distance
    assert (wave.resume(), wave.state["pc"]) == (Stop.BAD_JUMP, wave.start + 2)


def test_a_loop_of_computed_jumps_yields():
    assert COMPUTED().resume() == Stop.YIELD


STOPS = [
    (snippets.add(text), stop, executed)
    for text, stop, executed in [
        ("s_barrier", Stop.BARRIER, 1),
        ("s_sleep 1", Stop.YIELD, 1),
        ("s_trap 2", Stop.TRAP, 0),
        ("s_trap 3", Stop.END, 2),
        ("s_branch 30000", Stop.BAD_JUMP, 0),
        ("s_branch 1f; .long 0xffffffff; 1:", Stop.END, 2),
    ]
]


@pytest.mark.parametrize(("make_wave", "stop", "executed"), STOPS)
def test_stops(make_wave, stop, executed):
    wave = make_wave()
    assert (wave.resume(), wave.executed) == (stop, executed)


ILLEGAL = [
    (snippets.add(text), words)
    for text, words in [
        ("v_mov_b32 v128, 0", "v128"),
        ("global_load_dwordx4 v[126:129], v0, s[0:1]", "v129"),
        ("v_accvgpr_write_b32 a32, 0", "a32"),
        ("s_sethalt 1", "s_sethalt"),
        ("s_getreg_b32 s8, hwreg(16)", "register 16"),
    ]
]


@pytest.mark.parametrize(("make_wave", "words"), ILLEGAL)
def test_illegal_instructions_explain_themselves(make_wave, words):
    wave = make_wave()
    assert wave.resume() == Stop.ILLEGAL
    assert words in wave.explain()


ACCUMULATOR = snippets.add("v_accvgpr_write_b32 a31, v1")


def test_agprs_start_at_the_accumulator_offset():
    wave = ACCUMULATOR()
    wave.run()
    np.testing.assert_array_equal(wave.v[127], wave.v[1])


READINGS = snippets.add(
    "s_memtime s[8:9]; s_nop 0; s_memtime s[10:11]; s_getreg_b32 s12, hwreg(HW_REG_HW_ID, 8, 4)"
)


def test_clocks_advance_and_fields_are_extracted():
    wave = READINGS()
    wave.set(clock=1000, hardware_id=0x1234)
    wave.run()
    assert 1000 == wave.s[8] < wave.s[10]
    assert wave.s[12] == 2


ALLOCATIONS = snippets.add(
    "s_getreg_b32 s8, hwreg(HW_REG_GPR_ALLOC, 6, 12); s_getreg_b32 s9, hwreg(HW_REG_LDS_ALLOC);"
    "s_getreg_b32 s10, hwreg(HW_REG_IB_STS)"
)


def test_a_wave_can_read_what_it_was_allotted():
    wave = ALLOCATIONS()
    wave.s[10] = 1
    wave.run()
    assert list(wave.s[8:11]) == [128 // 8 - 1 | 96 // 4 - 1 << 6, LDS_BYTES // 256 << 12, 0]


def test_code_that_expects_no_ecc_is_refused():
    source = f'.amdgcn_target "amdgcn-amd-amdhsa--gfx942:sramecc-"\n{KERNEL}'
    binary = assemble(source.format(body="s_endpgm", vgprs=128), "gfx942")
    module = engine.Device("mi300x", fidelity="functional").load(binary)
    with pytest.raises(CodeObjectError, match="built for gfx942:sramecc-"):
        module["snippets"].launch(1, 64, [])


indexing = Snippets()
INDEXED = indexing.add(
    "s_set_gpr_idx_on s8, gpr_idx(SRC0); v_mov_b32 v1, v10; s_set_gpr_idx_mode gpr_idx(DST);"
    "v_mov_b32 v10, v2; s_set_gpr_idx_off; v_mov_b32 v3, v4"
)


@pytest.mark.parametrize("index", [0, 5, 117, 118, 255])
def test_indexing_stays_within_the_registers(index):
    wave = INDEXED()
    wave.s[8] = index
    expected = wave.v.copy()
    expected[1] = expected[10 + index if index < 118 else 0]
    expected[10 + index : 11 + index] = expected[2]
    expected[3] = expected[4]
    wave.run()
    np.testing.assert_array_equal(wave.v, expected)


modes = Snippets()
SCALED = modes.add("s_setreg_b32 hwreg(HW_REG_MODE, 0, 6), s8; v_mul_f32 v1, v2, v3")


@pytest.mark.parametrize("denormals", range(4))
def test_the_denormal_mode_can_change_at_run_time(denormals):
    wave = SCALED()
    wave.s[8] = denormals << 4
    wave.v[2:4].view("f4")[:, :2] = [[2.0**-130, -(2.0**-120)], [2.0**30, 2.0**-10]]
    wave.run()
    expected = np.float32([2.0**-100 * (denormals & 1), -(2.0**-130) * (denormals >> 1)])
    np.testing.assert_array_equal(wave.v[1, :2], expected.view("u4"))


@pytest.mark.parametrize(
    ("rounding", "steps"), [(0, (2, 2)), (1, (3, 2)), (2, (2, 3)), (3, (2, 2))]
)
def test_the_rounding_mode_can_change_at_run_time(rounding, steps):
    wave, unit = SCALED(), 2.0**-23
    wave.s[8] = 0x30 | rounding
    wave.v[2:4].view("f4")[:, :2] = [[1 + unit, -1 - unit], [1 + unit, 1 + unit]]
    wave.run()
    assert wave.v[1, :2].view("f4").tolist() == [1 + steps[0] * unit, -1 - steps[1] * unit]
    assert 1 + float(wave.s[8]) * 2.0**-70 == 1 - float(wave.s[8]) * 2.0**-70  # the host's is back
