"""What decoded instructions say about themselves, and how bad words are reported."""

import struct

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.isa import Encoding, File, Operand, Special, decode, disassemble
from tests.isa.assembler import assemble_lines


def decode_text(line, arch="gfx942"):
    (code,) = assemble_lines([line], arch)
    (instruction,) = decode(code, 0, len(code), arch)
    return instruction


def decode_dwords(*dwords, arch="gfx942"):
    return decode(struct.pack(f"<{len(dwords)}I", *dwords), 0, 4 * len(dwords), arch)


def registers(instruction):
    return {role: (op.file.value, op.index, op.dwords) for role, op in instruction.operands.items()}


@pytest.mark.parametrize(
    ("line", "bits"),
    [
        ("v_add_f32 v0, 1.0, v0", 0x3F800000),
        ("v_add_f32 v0, 1, v0", 1),
        ("v_add_f16 v0, 0.15915494, v0", 0x3118),
        ("v_add_f32 v0, 0.15915494, v0", 0x3E22F983),
        ("v_add_f64 v[0:1], 0.15915494309189532, v[0:1]", 0x3FC45F306DC9C882),
        ("v_add_f64 v[0:1], -1, v[0:1]", 2**64 - 1),
        ("v_pk_add_f16 v0, 1.0, v0", 0x3C00),
        ("v_add_u16 v0, 1.0, v0", 0x3F800000),
        ("v_pk_add_i16 v0, 1.0, v0", 0x3F800000),
        ("v_fma_mix_f32 v0, 1.0, v0, v0", 0x3F800000),
        ("v_fma_mix_f32 v0, 1.0, v0, v0 op_sel_hi:[1,0,0]", 0x3C00),
        ("v_rcp_f64 v[0:1], 3.0", 0x4008 << 48),
        ("s_mov_b64 s[0:1], 0x80000000", 0x80000000),
        ("v_cmp_lt_i64 vcc, 0x80000000, v[0:1]", 0xFFFFFFFF80000000),
    ],
)
def test_constants_take_the_format_of_their_operand(line, bits):
    assert decode_text(line).operands["src0"].bits == bits


def test_implicit_operands_are_listed():
    assert registers(decode_text("v_addc_co_u32 v1, vcc, v2, v3, vcc")) == {
        "dst": ("v", 1, 1),
        "sdst": ("s", 106, 2),
        "src0": ("v", 2, 1),
        "src1": ("v", 3, 1),
        "src2": ("s", 106, 2),
    }


def test_a_scalar_base_makes_the_address_one_register():
    with_base = registers(decode_text("global_load_dword v0, v2, s[0:1]"))
    assert with_base == {"dst": ("v", 0, 1), "addr": ("v", 2, 1), "base": ("s", 0, 2)}
    without = decode_text("global_load_dword a0, v[2:3], off offset:-8")
    assert registers(without) == {"dst": ("a", 0, 1), "addr": ("v", 2, 2)}
    assert without.fields["offset"] == -8


def test_a_branch_knows_its_target():
    _, branch = decode_dwords(0xBF800000, 0xBF82FFFE)
    assert (branch.name, branch.branch_target) == ("s_branch", 0)


def test_scaled_mfma_is_one_instruction():
    (mfma,) = decode_dwords(0xD3AC0800, 0x10023318, 0xD3AD0C00, 0x44521904, arch="gfx950")
    assert disassemble(mfma) == (
        "v_mfma_scale_f32_16x16x128_f8f6f4 v[0:3], v[4:7], v[12:17], v[20:23], v24, v25 "
        "op_sel:[1,0,0] op_sel_hi:[0,1,0] cbsz:4 blgp:2"
    )


def test_gfx1251_registers_are_renumbered_as_on_gfx9():
    move = decode_text("s_mov_b32 m0, null", "gfx1251")
    assert move.operands == {
        "dst": Operand(File.SGPR, 124),
        "src0": Operand(File.SPECIAL, Special.NULL),
    }


@pytest.mark.parametrize(
    ("dwords", "reason"),
    [
        ([0xFFFFFFFF], "gfx942 has no such instruction"),
        ([0xD1010000], "runs past the end of the code"),
        ([0xD1010000, 0x000202FF], "src0 cannot be a literal"),
        ([0xD1340000, 0x20020301], "takes no such neg"),
        ([0xD2800001, 0x00020502], "dst must start at a multiple of 2 registers"),
        ([0xDC5C8000, 0xFE7F0000], "dst runs past the last register"),
        ([0x7E0002FA, 0xFF010001], "0x100 is not a DPP control"),
        ([0x7E0002F9, 0x00070601], "reserved SDWA selector"),
    ],
)
def test_an_illegal_instruction_carries_its_reason(dwords, reason):
    (instruction,) = decode_dwords(*dwords)
    assert instruction.encoding is Encoding.ILLEGAL
    assert reason in instruction.reason
    assert disassemble(instruction) == ".long " + ", ".join(f"0x{word:08x}" for word in dwords)


def test_an_instruction_of_another_target_is_illegal():
    (code,) = assemble_lines(["v_prng_b32 v0, v1"], "gfx950")
    assert decode(code, 0, 4, "gfx942")[0].encoding is Encoding.ILLEGAL


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.randoms(use_true_random=True), st.sampled_from(["gfx942", "gfx950", "gfx1251"]))
def test_any_bytes_are_covered_exactly_once(rng, arch):
    code = rng.randbytes(rng.randrange(2000))
    instructions = decode(code, 0, len(code), arch)
    assert b"".join(i.word.to_bytes(i.size, "little") for i in instructions) == code
    assert all(disassemble(instruction) for instruction in instructions)
