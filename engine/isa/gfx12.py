"""The bit layouts of gfx1251, without DPP and the buffer and tensor instructions."""

from dataclasses import replace

from engine.isa import gfx9
from engine.isa.instruction import Encoding
from engine.isa.layout import Bits, Layout, OperandField, code_field, flags, prefix, vgpr_field

_VOP3 = replace(gfx9.VOP3, marks=prefix("110101"), opcode_limit=None, long_with_literal=True)
_VOP3P = replace(
    gfx9.VOP3P, marks=prefix("11001100"), opcode=Bits((23, 16)), long_with_literal=True
)

_WMMA = replace(
    _VOP3P,
    name="wmma",
    encoding=Encoding.MATRIX,
    modifiers={
        **flags(matrix_a_reuse=13, matrix_b_reuse=14),
        **{name: _VOP3P.modifiers[name] for name in ("neg", "neg_hi", "clamp")},
        "op_sel": Bits((12, 11)),
        "op_sel_hi": Bits((60, 59)),
    },
)

# LLVM 22 does not know this instruction, so its row is not generated. It may set the reuse hints,
# negate any source and take the magnitude of C. Every other modifier must be as in the example.
WMMA_F64_ROW = {
    "layout": "wmma",
    "operands": "dst:dst:16:f64:v src0:src0:4:f64:v src1:src1:4:f64:v src2:src2:16:f64:vc",
    "suffix": "",
    "example": "1c220900cc000008",
    "modifiers": "e000000000006400",
    "fixed": "1800000000009b00",
    "arches": ["gfx1251"],
    "opcodes": {"v_wmma_f64_16x16x4_f64": 0x5B},
}

# A dual instruction is two operations, X and Y. Each has a layout of its own over the same bits.
_DUAL = prefix("110010")
_DUAL3 = prefix("11001111")
_DUAL_LAYOUTS = (
    Layout(
        "vopd3_x",
        Encoding.VOPD,
        12,
        _DUAL3,
        Bits((23, 18)),
        {
            "dst": vgpr_field(71, 64),
            "src0": code_field(8, 0),
            "src1": vgpr_field(55, 48),
            "src2": vgpr_field(63, 56),
        },
        {"neg": Bits((43, 41))},
    ),
    Layout(
        "vopd_x",
        Encoding.VOPD,
        8,
        _DUAL,
        Bits((25, 22)),
        {"dst": vgpr_field(63, 56), "src0": code_field(8, 0), "src1": vgpr_field(16, 9)},
        long_with_literal=True,
    ),
    Layout(
        "vopd3_y",
        Encoding.VOPD,
        12,
        _DUAL3,
        Bits((17, 12)),
        {
            "dst": vgpr_field(95, 88),
            "src0": code_field(40, 32),
            "src1": vgpr_field(79, 72),
            "src2": vgpr_field(87, 80),
        },
        {"neg": Bits((46, 44)), "bitop3": Bits((87, 80))},
    ),
    Layout(
        "vopd_y",
        Encoding.VOPD,
        8,
        _DUAL,
        Bits((21, 17)),
        {
            "dst": OperandField(Bits(56, (55, 49), inverted=1), vector=True),  # odd if X's is even
            "src0": code_field(40, 32),
            "src1": vgpr_field(48, 41),
        },
        long_with_literal=True,
    ),
)

_SMEM = Layout(
    "smem12",
    Encoding.SMEM,
    8,
    prefix("111101"),
    Bits((18, 13)),
    gfx9.SMEM.operands,
    {
        "offset": Bits((55, 32), signed=True),
        "scale_offset": Bits(56),
        "th": Bits((24, 23)),
        "scope": Bits((22, 21)),
        "nv": Bits(20),
    },
)

_DS = replace(
    gfx9.DS,
    name="ds12",
    opcode=Bits((25, 18)),
    operands={role: replace(field, agpr_bit=None) for role, field in gfx9.DS.operands.items()},
    modifiers={"offset": Bits((15, 0))},
)


def _flat(encoding: Encoding, segment: int) -> Layout:
    return Layout(
        f"{encoding.value}12",
        encoding,
        12,
        prefix("111011") | {Bits((25, 24)): segment},
        Bits((21, 14)),
        {
            "dst": vgpr_field(39, 32),
            "addr": vgpr_field(71, 64),
            "data": vgpr_field(62, 55),
            "base": code_field(6, 0),
        },
        {
            "offset": Bits((95, 72), signed=True),
            **flags(sve=49, scale_offset=48),
            "th": Bits((54, 52)),
            "scope": Bits((51, 50)),
            "nv": Bits(7),
        },
    )


LAYOUTS = (
    *gfx9.SCALAR_LAYOUTS,
    *gfx9.SHORT_VECTOR_LAYOUTS,
    _WMMA,
    _VOP3P,
    _VOP3,
    replace(_VOP3, name=gfx9.BITOP3.name, modifiers=gfx9.BITOP3.modifiers),
    *_DUAL_LAYOUTS,
    _SMEM,
    _DS,
    gfx9.two_address(_DS),
    _flat(Encoding.FLAT, 0),
    _flat(Encoding.SCRATCH, 1),
    _flat(Encoding.GLOBAL, 2),
)
