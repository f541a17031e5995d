"""Waits and wait states. The figures are the manuals', and LLVM's output must pass."""

from functools import cache
from pathlib import Path

import pytest

import engine
from engine.check.static import check_code
from engine.loader import assemble, load_code_object

KERNEL = """.text
.globl {name}
.p2align 8
.type {name},@function
{name}:
{body}
s_endpgm
.rodata
.p2align 6
.amdhsa_kernel {name}
.amdhsa_next_free_vgpr 128
.amdhsa_next_free_sgpr 32
.amdhsa_accum_offset 64
.amdhsa_user_sgpr_kernarg_segment_ptr 1
.end_amdhsa_kernel
"""
XDL4 = "v_mfma_f32_16x16x16_f16 v[0:3], v[40:41], v[42:43], v[4:7]"
XDL8 = "v_mfma_f32_32x32x8_f16 a[0:15], v[40:41], v[42:43], a[0:15]"
XDL2 = "v_mfma_f32_4x4x4_16b_f16 v[0:3], v[40:41], v[42:43], v[0:3]"
SGEMM = "v_mfma_f32_16x16x4_f32 v[0:3], v40, v41, 0"
DGEMM = "v_mfma_f64_16x16x4_f64 v[0:7], v[40:41], v[42:43], 0"
STORE = "global_store_dwordx4 v[8:9], v[0:3], off"
# The first instruction, the second, and the wait states between them on gfx942 and on gfx950.
HAZARDS = [
    ("s_setreg_b32 hwreg(1), s0", "s_getreg_b32 s1, hwreg(1)", 2, 2),
    ("s_setreg_b32 hwreg(1), s0", "s_getreg_b32 s1, hwreg(2)", 0, 0),
    ("s_mov_b32 m0, s0", "global_load_lds_dword v[0:1], off", 1, 1),
    ("s_mov_b32 m0, s0", "s_movrels_b32 s1, s2", 1, 1),
    ("v_readfirstlane_b32 s4, v0", "v_readlane_b32 s5, v1, s4", 4, 4),
    ("v_readfirstlane_b32 s4, v0", "global_load_dword v1, v2, s[4:5]", 5, 5),
    ("v_readfirstlane_b32 s4, v0", "v_add_u32 v1, s4, v2", 2, 2),
    ("v_readfirstlane_b32 s4, v0", "s_add_u32 s5, s4, 1", 0, 0),
    ("v_add_co_u32 v0, vcc, v1, v2", "v_addc_co_u32 v3, vcc, v4, v5, vcc", 0, 0),
    ("v_cmp_eq_u32 vcc, v1, v2", "v_div_fmas_f32 v0, v3, v4, v5", 4, 4),
    ("v_cmp_eq_u32 vcc, v1, v2", "v_mov_b32 v0, vccz", 5, 5),
    ("v_cmpx_eq_u32 vcc, v1, v2", "v_mov_b32_dpp v3, v4 row_shr:1", 5, 5),
    ("v_cmpx_eq_u32 vcc, v1, v2", XDL4, 4, 4),
    ("v_cmpx_eq_u32 vcc, v1, v2", "v_readfirstlane_b32 s0, v3", 4, 4),
    ("v_mov_b32 v0, 1", "v_mov_b32_dpp v3, v0 row_shr:1", 2, 2),
    ("v_mov_b32 v40, 1", XDL4, 2, 2),
    ("v_mov_b32 v0, 1", "v_readlane_b32 s0, v0, 1", 1, 1),
    ("v_mov_b32 v0, 1", "v_add_u32 v1, v0, v0", 0, 0),
    ("v_add_u16_sdwa v0, v1, v2 dst_sel:WORD_1", "v_add_u32 v1, v0, v0", 1, 1),
    ("v_exp_f32 v0, v1", "v_add_f32 v1, v0, v0", 1, 1),
    ("v_exp_f32 v0, v1", "v_log_f32 v1, v0", 0, 0),
    ("v_dot4_i32_i8 v0, v1, v2, v0", "v_dot4_i32_i8 v0, v3, v4, v0", 0, 0),
    ("v_dot4_i32_i8 v0, v1, v2, v0", "v_mov_b32 v5, v0", 3, 3),
    (STORE, "v_mov_b32 v3, 0", 2, 2),
    (STORE, "v_mov_b32 v8, 0", 0, 0),
    ("global_store_dwordx2 v[8:9], v[0:1], off", "v_mov_b32 v0, 0", 0, 0),
    ("buffer_store_dwordx4 v[0:3], off, s[0:3], s4", "v_mov_b32 v0, 0", 0, 1),
    (XDL4, "v_mov_b32 v9, v3", 7, 8),
    (XDL4, "v_mov_b32 v3, 0", 7, 8),
    (XDL4, STORE, 7, 8),
    (XDL4, "v_mov_b32 v4, 0", 3, 3),
    (XDL4, "v_mfma_f32_16x16x16_f16 v[8:11], v[0:1], v[42:43], 0", 7, 8),
    (XDL4, "v_mfma_f32_16x16x16_f16 v[8:11], v[40:41], v[42:43], v[2:5]", 5, 6),
    (XDL8, XDL8, 0, 0),
    (XDL8, "v_accvgpr_read_b32 v0, a15", 11, 12),
    (XDL8, "v_mov_b32 v0, v15", 0, 0),
    (XDL2, XDL2, 2, 2),
    (SGEMM, "v_mov_b32 v9, v3", 10, 10),
    (DGEMM, "v_mov_b32 v9, v7", 11, 19),
    (DGEMM, STORE, 18, 18),
]
LOAD, OTHER = "global_load_dword v0, v[8:9], off", "global_load_dword v1, v[8:9], off"
READ, USE = "ds_read_b32 v0, v8", "v_mov_b32 v5, v0"
# Whether each has a missing wait.
WAITS = {
    f"{LOAD}; {OTHER}; s_waitcnt vmcnt(1); {USE}": False,
    f"{OTHER}; {LOAD}; s_waitcnt vmcnt(1); {USE}": True,
    f"{LOAD}; global_store_dword v[8:9], v1, off; s_waitcnt vmcnt(1); {USE}": False,
    f"{LOAD}; s_waitcnt lgkmcnt(0); {USE}": True,
    f"{LOAD}; v_mov_b32 v0, 1": True,
    f"{LOAD}; {LOAD}; s_waitcnt vmcnt(0); {USE}": False,
    f"{LOAD}; {READ}": True,
    f"{READ}; ds_write_b32 v8, v1; s_waitcnt lgkmcnt(1); {USE}": False,
    f"{READ}; s_load_dword s4, s[0:1], 0; s_waitcnt lgkmcnt(1); {USE}": True,
    f"s_load_dword s4, s[0:1], 0; {READ}; s_waitcnt lgkmcnt(1); s_mov_b32 s5, s4": True,
    f"flat_load_dword v0, v[8:9]; s_waitcnt vmcnt(0); {USE}": True,
    f"flat_load_dword v0, v[8:9]; s_waitcnt vmcnt(0) lgkmcnt(0); {USE}": False,
    f"{LOAD}; s_cbranch_scc0 1; s_waitcnt vmcnt(0); {USE}": True,
    f"{USE}; {LOAD}; s_cbranch_scc0 -4": True,
}


def built(bodies, arch):
    texts = (KERNEL.format(name=f"k{n}", body=x.replace(";", "\n")) for n, x in enumerate(bodies))
    return load_code_object(assemble("".join(texts), arch), arch)


def findings_in(bodies, arch):
    code = built(bodies, arch)
    return [check_code(code, code.kernel(f"k{n}")) for n in range(len(bodies))]


@cache
def hazard_findings(arch, lacking):
    column = 2 + (arch == "gfx950")
    gaps = ["s_mov_b32 s30, 0;" * (row[column] - lacking) for row in HAZARDS]
    bodies = [f"{row[0]}; {gap} {row[1]}" for row, gap in zip(HAZARDS, gaps, strict=True)]
    return findings_in(bodies, arch)


@pytest.mark.parametrize("arch", ["gfx942", "gfx950"])
@pytest.mark.parametrize("number", range(len(HAZARDS)))
def test_a_pair_needs_exactly_its_wait_states(arch, number):
    assert hazard_findings(arch, 0)[number] == []
    needs_any = HAZARDS[number][2 + (arch == "gfx950")] > 0
    cures = [finding.cure for finding in hazard_findings(arch, 1)[number]]
    assert cures == ["Put s_nop 0 between them."] * needs_any


def test_mfmas_in_between_take_their_time():
    other = "v_mfma_f32_16x16x16_f16 v[8:11], v[40:41], v[42:43], v[8:11];"
    found = findings_in([f"{XDL4}; {other * n} v_mov_b32 v20, v0" for n in (1, 2)], "gfx942")
    assert [[each.cure for each in n] for n in found] == [["Put s_nop 2 between them."], []]


def test_waits_count_what_finishes_in_order():
    kinds = [{each.kind for each in found} for found in findings_in(WAITS, "gfx942")]
    assert dict(zip(WAITS, kinds, strict=True)) == {
        body: {"missing-wait"} if is_missing else set() for body, is_missing in WAITS.items()
    }


@pytest.mark.parametrize("is_taken", [False, True])
def test_a_launch_reports_only_the_path_that_it_takes(is_taken):
    body = f"""s_load_dword s4, s[0:1], 0; s_cmp_eq_u32 1, {int(is_taken)}; v_exp_f32 v1, v0
        s_cbranch_scc1 1; s_waitcnt lgkmcnt(0); v_readlane_b32 s5, v1, s4"""
    gpu = engine.Device("mi300x", "functional", check=True, accept="*:missing-wait")
    gpu.load(built([body], "gfx942"))["k0"].launch(1, 64, bytes(8))
    assert [each.kind for each in gpu.findings] == ["missing-wait"] * is_taken


@pytest.mark.parametrize("arch", ["gfx942", "gfx950"])
def test_what_the_compiler_makes_has_no_finding(arch):
    for file in Path(__file__).parents[1].glob("kernels/user/*.hip"):
        code = load_code_object(file, arch)
        assert [each for kernel in code.kernels.values() for each in check_code(code, kernel)] == []
