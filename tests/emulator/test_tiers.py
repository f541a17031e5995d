"""Stretches give what the handlers give, bit for bit, and are compiled only when that pays."""

import dataclasses
import functools
import random
import re

import numpy as np
import pytest

import engine
import experiments
from engine.emulator import translation
from engine.emulator.hot import tier
from engine.emulator.state import VCC, Stop
from engine.errors import ConfigError
from engine.isa import disassemble
from engine.isa.instruction import File
from engine.loader import compile_hip
from tests.alu import harness
from tests.emulator.bare_wave import LANES, LDS_BYTES, BareWave, Snippets
from tests.emulator.test_random_words import random_instructions
from tools.random_programs import compare

TIERS = ("handlers", "hot")
# Any register may be read after a computed jump, so a stretch must store them all before one.
KEEP_ALL = "s_setpc_b64 s[90:91]"
ODD_FLOATS = [0, 1 << 31, 0x7F80_0000, 0xFF80_0000, 0x7FC0_1234, 0xFFA0_0001, 0x7FF4_7D01, 1]
COMMON = """
v_add_f32 v0, v1, v2; v_mul_f32 v0, 1.0, v2; v_fma_f32 v0, -v1, v2, v3; v_fmac_f32 v0, s2, v1
v_sub_f32 v0, v1, v2; v_max_f32 v0, v1, v2; v_fma_f64 v[0:1], v[2:3], -v[4:5], v[0:1]
v_pk_add_f16 v0, v1, v2; v_pk_mul_f32 v[0:1], v[2:3], s[2:3]; v_cvt_f16_f32 v0, v1
v_cvt_f32_f16 v0, v1; v_cvt_f64_f32 v[0:1], v2; v_rcp_f32 v0, v1; v_mov_b32 v0, s2
v_cmp_lt_f32 vcc, v0, v1; v_cmp_gt_u32 s[2:3], v0, v1; v_cmp_class_f32 vcc, v0, v1
v_cndmask_b32 v0, v1, v2, vcc; v_cndmask_b32 v0, v1, v2, s[2:3]; v_add_co_u32 v0, vcc, v1, v2
v_addc_co_u32 v0, vcc, v1, v2, vcc; v_mad_u64_u32 v[0:1], s[2:3], v2, v3, v[4:5]
v_lshl_add_u64 v[0:1], v[2:3], 2, s[2:3]; v_mbcnt_lo_u32_b32 v0, s2, v1
v_mbcnt_hi_u32_b32 v0, -1, v1; v_div_scale_f32 v0, vcc, v1, v2, v1; v_div_fmas_f32 v0, v1, v2, v3
v_div_fixup_f32 v0, v1, v2, v3; v_mov_b32 v0, vcc_lo; v_readfirstlane_b32 s2, v0
v_mov_b32 v0, v1 row_shr:1; v_cmpx_ne_u32 vcc, v0, v1; s_and_saveexec_b64 s[2:3], vcc
s_or_b64 exec, exec, s[2:3]; s_mov_b64 exec, -1; s_mov_b64 exec, -1; s_mov_b64 vcc, s[2:3]
s_and_b64 s[2:3], vcc, s[4:5]; s_mov_b32 vcc_hi, s2; s_add_u32 s2, s3, s4; s_addc_u32 s2, s3, s4
s_cselect_b64 s[2:3], s[4:5], 0; s_waitcnt vmcnt(0); s_nop 3; s_cbranch_scc1 0; s_cbranch_vccz 0
s_cbranch_execnz 0
"""


def in_each_tier(monkeypatch, action):
    results = []
    for name in TIERS:
        monkeypatch.setenv("WAVESWEEP_TIER", name)
        results.append(action())
    return results


def assembled(text, arch):
    snippets = Snippets(arch)
    snippets.add(text)
    return snippets.program.instructions[:-1]


def crowded(instruction, generator):
    """On few registers, so that instructions depend on each other."""
    operands = dict(instruction.operands)
    for role, operand in operands.items():
        if operand.file == File.VGPR or (operand.file == File.SGPR and operand.index < VCC):
            index = generator.randrange(0, 8, min(operand.dwords, 2))
            operands[role] = operand._replace(index=index)
    return dataclasses.replace(instruction, operands=operands)


@functools.cache
def choices(arch):
    """Usual instructions, and arithmetic of any kind that has a handler."""
    alu = [
        crowded(item, random.Random(0))
        for item in random_instructions(arch, 5, 160)
        if item.encoding.name.startswith(("VOP", "SOP1", "SOP2", "SOPC"))
        and not any(word in item.name for word in ("pc_", "_idx", "skip", "fork", "join"))
    ]
    unsupported = program_of(alu, arch).translation.reasons
    rare = [item for n, item in enumerate(alu) if n not in unsupported]
    return assembled(COMMON, arch), rare


def program_of(instructions, arch):
    """Branches skip a few instructions."""
    placed = [
        dataclasses.replace(item, offset=4 * n, size=4) for n, item in enumerate(instructions)
    ]
    for n, item in enumerate(placed):
        if item.name.startswith("s_cbranch") and not item.fields["simm16"]:
            placed[n] = dataclasses.replace(
                item, fields={"simm16": min(n % 7, len(placed) - n - 2)}
            )
    snippets = Snippets(arch)
    snippets.add("")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(translation, "decode_reachable", lambda *_: placed)
        patch.setattr(translation, "_MOST_REMEMBERED_BYTES", 0)
        return snippets.program


def final_state(program, seed):
    wave = BareWave(program, 0, seed)
    wave.s[: VCC + 2] = wave.random.integers(1 << 32, size=VCC + 2)
    wave.s[90] = 1
    wave.v[:] = wave.random.uniform(0.5, 2, wave.v.shape).astype(np.float32).view(np.uint32)
    is_odd = wave.random.random(wave.v.shape) < (0, 0.01, 0.3)[seed % 3]
    wave.v[is_odd] = wave.random.choice(ODD_FLOATS, is_odd.sum())
    wave.activate(wave.random.random(64) < (2, 0.7)[seed % 2])
    wave.set(loads_done=30)
    wave.trace()
    wave.set(count_limit=(40, 1000)[seed < 3])
    yields = []
    while (stop := wave.resume()) == Stop.YIELD:
        yields.append(int(wave.executed))
    assert stop == Stop.BAD_JUMP
    fields = [int(wave.state[name]) for name in ("pc", "count_bias", "time_bias", "scc")]
    return wave.v.tolist(), wave.s.tolist(), fields, yields, wave.trace_words.tolist()


def check_random_code(monkeypatch, arch, seed):
    generator, (common, rare) = random.Random(seed), choices(arch)
    picked = [generator.choice(rare if generator.random() < 0.25 else common) for _ in range(50)]
    code = [crowded(item, generator) for item in picked] + assembled(KEEP_ALL, arch)
    check_same_states(monkeypatch, code, arch)


def check_same_states(monkeypatch, code, arch):
    plain, hot = in_each_tier(monkeypatch, lambda: program_of(code, arch))
    assert hot.tier.starts and not plain.tier.starts
    for values in range(6):
        assert final_state(hot, values) == final_state(plain, values)


@pytest.mark.parametrize("seed", range(20))
def test_random_code_leaves_the_same_registers_and_trace(monkeypatch, seed):
    check_random_code(monkeypatch, "gfx950", seed)


def check_random_loop(monkeypatch, seed):
    generator, (common, _) = random.Random(seed), choices("gfx950")
    plain = [item for item in common if not re.search("branch|exec|cmpx|first", disassemble(item))]
    body = [crowded(generator.choice(plain), generator) for _ in range(generator.randrange(1, 9))]
    # The masks are dead after each trip, and the count is an operand like any other.
    ending = "s_mov_b64 vcc, s[8:9]; v_xor_b32 v7, s20, v7; s_add_u32 s20, s20, 1"
    ending += "".join(f"; s_mov_b64 s[{n}:{n + 1}], s[20:21]" for n in range(0, 8, 2))
    loop = [*body, *assembled(f"{ending}; s_cmp_lt_u32 s20, 7", "gfx950")]
    start, back, end = assembled(f"s_mov_b32 s20, 0; s_cbranch_scc1 0; {KEEP_ALL}", "gfx950")
    back = dataclasses.replace(back, fields={"simm16": 0xFFFF - len(loop)})
    check_same_states(monkeypatch, [start, *loop, back, end], "gfx950")


@pytest.mark.parametrize("seed", [*range(10), 1180])
def test_random_loops_leave_the_same_registers_and_trace(monkeypatch, seed):
    check_random_loop(monkeypatch, seed)


@pytest.mark.parametrize("stride", [0, 4, 8, 12, 260])
def test_reads_of_lds_from_one_register(monkeypatch, stride):
    code = """
        ds_read2_b32 v[2:3], v0 offset0:1 offset1:9; ds_read_b32 v4, v0 offset:400
        ds_read_b32 v0, v0 offset:8; ds_read_b32 v5, v0
        ds_read_b64 v[6:7], v1; ds_read2st64_b64 v[8:11], v1 offset1:3
    """

    def run():
        wave = Snippets().add(code)()
        wave.v[:2] = LANES * stride
        wave.lds.view(np.uint32)[:] %= LDS_BYTES
        wave.run()
        return wave.v.tolist(), wave.program.tier.starts

    (plain, _), (hot, starts) = in_each_tier(monkeypatch, run)
    assert hot == plain and starts == [0, 4]


def test_a_write_under_a_narrower_mask_hides_no_earlier_one(monkeypatch):
    monkeypatch.setenv("WAVESWEEP_TIER", "hot")
    code = "v_mov_b32 v1, 5; s_mov_b64 exec, 1; v_mov_b32 v1, 7; s_mov_b64 exec, -1"
    wave = Snippets().add(f"{code}; v_readlane_b32 s4, v1, 0; v_readlane_b32 s5, v1, 9")()
    wave.run()
    assert wave.s[4:6].tolist() == [7, 5]


@pytest.mark.parametrize(
    ("code", "unset"),
    [
        ("v_mov_b32 v1, v0; v_add_u32 v2, v1, v0", (0, 0)),
        ("v_add_u32 v3, v3, v0; v_mov_b32 v1, v5", (3, 6)),
        ("s_and_saveexec_b64 s[2:3], vcc; v_mov_b32 v1, v0; v_mov_b32 v2, v1", (0, 0)),
        ("s_and_saveexec_b64 s[2:3], vcc; v_mov_b32 v1, v0; v_readlane_b32 s4, v1, 3", (1, 2)),
        ("s_mov_b64 exec, 1; v_mov_b32 v1, v0; s_mov_b64 exec, 3; v_mov_b32 v2, v1", (1, 2)),
        ("s_cbranch_scc1 1; v_mov_b32 v1, v0; v_mov_b32 v2, v1", (1, 2)),
    ],
)
def test_registers_that_may_be_read_unwritten_are_found(monkeypatch, code, unset):
    monkeypatch.setenv("WAVESWEEP_TIER", "hot")
    assert Snippets().add(code)().program.tier.unset_vgprs == unset


def test_an_unwritten_register_reads_zero_in_every_workgroup(monkeypatch):
    monkeypatch.setenv("WAVESWEEP_TIER", "hot")
    lines = ["v_add_u32 v9, 5, v9", "global_store_dword v0, v9, s[4:5]"]
    assert (harness.launch(lines, np.zeros((1, 640), np.uint32)) == 5).all()


def test_random_programs_agree_with_the_host(monkeypatch):
    monkeypatch.setenv("WAVESWEEP_TIER", "hot")
    gpu = engine.Device("mi300a", "functional")
    assert list(compare.disagreements(gpu, range(10, 13), "-O2")) == []


@pytest.mark.parametrize(
    ("name", "fidelity"),
    [("fp32_throughput", "full"), ("shoc_scan", "full"), ("polybench_gemm", "sampled")],
)
def test_times_and_counters_are_the_same(monkeypatch, name, fidelity):
    benchmark, gpu = experiments.find_benchmark(name), engine.load_gpu("mi300x")
    run = functools.partial(experiments.run_point, benchmark, {}, gpu, fidelity)
    plain, hot = in_each_tier(monkeypatch, run)
    assert plain == hot


LOOP = """
extern "C" __global__ void spin(float *x, int trips) {
    float value = x[threadIdx.x];
    for (int trip = 0; trip < trips; trip++) value = value * value + 0.125f;
    x[threadIdx.x] = value;
}
"""


def test_a_kernel_is_compiled_once_hot_and_then_comes_from_the_cache(monkeypatch):
    monkeypatch.delenv("WAVESWEEP_TIER", raising=False)
    notes = {}
    monkeypatch.setattr(tier, "_read_note", notes.get)
    monkeypatch.setattr(tier, "_write_note", notes.__setitem__)
    gpu = engine.Device("mi300x", "functional")
    code = compile_hip(LOOP, "gfx942")
    data, kernel = gpu.to_device(np.zeros(64, np.float32)), gpu.load(code)["spin"]

    def stretches(kernel):
        return kernel._prepared((64, 1, 1), 0).program.tier.starts

    kernel.launch(1, 64, [data, np.int32(1000)])
    assert not stretches(kernel) and not notes
    settled = data.numpy()
    kernel.launch(1, 64, [data, np.int32(10_000_000)])
    assert stretches(kernel)
    assert np.array_equal(data.numpy(), settled)
    assert stretches(gpu.load(code)["spin"]) == stretches(kernel)


def test_an_unknown_tier_is_refused(monkeypatch):
    monkeypatch.setenv("WAVESWEEP_TIER", "warm")
    with pytest.raises(ConfigError, match="WAVESWEEP_TIER must be auto, handlers or hot"):
        Snippets().add("s_nop 0")()
