"""The bit layouts of gfx942 and gfx950. A word is read in the first layout that knows it."""

from dataclasses import replace

from engine.isa.instruction import Encoding
from engine.isa.layout import Bits, Layout, code_field, flags, prefix, vgpr_field

DPP_CODE = 250
SDWA_CODE = 249

_SDST = code_field(22, 16)
_SSRC = {"src0": code_field(7, 0), "src1": code_field(15, 8)}
_SIMM16 = code_field(15, 0)

SCALAR_LAYOUTS = (
    Layout(
        "sop1",
        Encoding.SOP1,
        4,
        prefix("101111101"),
        Bits((15, 8)),
        {"dst": _SDST, "src0": _SSRC["src0"]},
    ),
    Layout("sopc", Encoding.SOPC, 4, prefix("101111110"), Bits((22, 16)), _SSRC),
    Layout("sopp", Encoding.SOPP, 4, prefix("101111111"), Bits((22, 16)), {"simm16": _SIMM16}),
    Layout(
        "sopk",
        Encoding.SOPK,
        4,
        prefix("1011"),
        Bits((27, 23)),
        {"dst": _SDST, "simm16": _SIMM16},
        opcode_limit=0x1D,
    ),
    Layout(
        "sop2",
        Encoding.SOP2,
        4,
        prefix("10"),
        Bits((29, 23)),
        {"dst": _SDST, **_SSRC},
        opcode_limit=0x60,
    ),
)

_VDST = {"dst": vgpr_field(24, 17)}
_SRC0 = {"src0": code_field(8, 0)}
_VSRC1 = {"src1": vgpr_field(16, 9)}

SHORT_VECTOR_LAYOUTS = (
    Layout("vop1", Encoding.VOP1, 4, prefix("0111111"), Bits((16, 9)), _VDST | _SRC0),
    Layout("vopc", Encoding.VOPC, 4, prefix("0111110"), Bits((24, 17)), _SRC0 | _VSRC1),
    Layout(
        "vop2",
        Encoding.VOP2,
        4,
        prefix("0"),
        Bits((30, 25)),
        _VDST | _SRC0 | _VSRC1,
        opcode_limit=0x3E,
    ),
)


def _dpp(short: Layout) -> Layout:
    return replace(
        short,
        name=f"{short.name}_dpp",
        size=8,
        marks={**short.marks, Bits((8, 0)): DPP_CODE},
        operands={**short.operands, "src0": vgpr_field(39, 32)},
        modifiers={
            "neg": Bits(52, 54),
            "abs": Bits(53, 55),
            "dpp_ctrl": Bits((48, 40)),
            "row_mask": Bits((63, 60)),
            "bank_mask": Bits((59, 56)),
            "bound_ctrl": Bits(51),
        },
    )


def _sdwa(short: Layout) -> Layout:
    operands = {**short.operands, "src0": vgpr_field(39, 32, scalar_bit=55)}
    if "src1" in operands:
        operands["src1"] = vgpr_field(16, 9, scalar_bit=63)
    modifiers = {"sext": Bits(51, 59), "neg": Bits(52, 60), "abs": Bits(53, 61)}
    if short.encoding is Encoding.VOPC:
        operands["dst"] = code_field(46, 40)
        modifiers["named_dst"] = Bits(47)  # without it, the compare writes VCC
    else:
        modifiers |= {
            "clamp": Bits(45),
            "omod": Bits((47, 46)),
            "dst_sel": Bits((42, 40)),
            "dst_unused": Bits((44, 43)),
        }
    return replace(
        short,
        name=f"{short.name}_sdwa",
        size=8,
        marks={**short.marks, Bits((8, 0)): SDWA_CODE},
        operands=operands,
        modifiers=modifiers | {"src0_sel": Bits((50, 48)), "src1_sel": Bits((58, 56))},
    )


LONG_SOURCES = {"src0": code_field(40, 32), "src1": code_field(49, 41), "src2": code_field(58, 50)}

VOP3 = Layout(
    "vop3",
    Encoding.VOP3,
    8,
    prefix("110100"),
    Bits((25, 16)),
    {"dst": vgpr_field(7, 0), "sdst": code_field(14, 8), **LONG_SOURCES},
    {
        "abs": Bits((10, 8)),
        "neg": Bits((63, 61)),
        "op_sel": Bits((14, 11)),
        "clamp": Bits(15),
        "omod": Bits((60, 59)),
    },
    opcode_limit=0x380,
)

# The truth table of v_bitop3 takes the place of neg, abs and omod.
BITOP3 = replace(
    VOP3,
    name="vop3_bitop3",
    modifiers={"bitop3": Bits((63, 61), (10, 8), (60, 59)), "op_sel": Bits((14, 11))},
)

PERMLANE = replace(VOP3, name="vop3_permlane", modifiers=flags(bound_ctrl=12, fi=11))

VOP3P = Layout(
    "vop3p",
    Encoding.VOP3P,
    8,
    prefix("110100111"),
    Bits((22, 16)),
    {"dst": vgpr_field(7, 0), **LONG_SOURCES},
    {
        "op_sel": Bits((13, 11)),
        "op_sel_hi": Bits((60, 59), 14),
        "neg": Bits((63, 61)),
        "neg_hi": Bits((10, 8)),
        "clamp": Bits(15),
    },
)


def _mfma(name: str, start: int) -> Layout:
    """The two dwords of an MFMA, from bit `start` on."""

    def at(high: int, low: int) -> Bits:
        return Bits((start + high, start + low))

    return Layout(
        name,
        Encoding.MATRIX,
        8 + start // 8,
        {at(31, 23): 0b110100111},
        at(22, 16),
        {
            "dst": vgpr_field(start + 7, start, agpr_bit=start + 15),
            "src0": code_field(start + 40, start + 32, agpr_bit=start + 59),
            "src1": code_field(start + 49, start + 41, agpr_bit=start + 60),
            "src2": code_field(start + 58, start + 50, agpr_bit=start + 15),
        },
        {"cbsz": at(10, 8), "abid": at(14, 11), "blgp": at(63, 61)},
    )


def _scaled_mfma() -> Layout:
    tail = _mfma("mfma_scale", start=64)
    return replace(
        tail,
        marks={**tail.marks, Bits((31, 16)): 0xD3AC},
        operands={**tail.operands, "scale0": code_field(40, 32), "scale1": code_field(49, 41)},
        modifiers={
            "op_sel": Bits((12, 11)),
            "op_sel_hi": Bits((60, 59)),
            "cbsz": tail.modifiers["cbsz"],
            "blgp": tail.modifiers["blgp"],
        },
    )


def _sparse_mfma() -> Layout:
    dense = _mfma("smfmac", start=0)
    return replace(dense, operands={**dense.operands, "src2": LONG_SOURCES["src2"]})


SMEM = Layout(
    "smem",
    Encoding.SMEM,
    8,
    prefix("110000"),
    Bits((25, 18)),
    {"data": code_field(12, 6), "base": code_field(5, 0, scale=2), "soffset": code_field(63, 57)},
    {"offset": Bits((52, 32), signed=True), **flags(imm=17, soffset_en=14, glc=16)},
)

DS = Layout(
    "ds",
    Encoding.DS,
    8,
    prefix("110110"),
    Bits((24, 17)),
    {
        "dst": vgpr_field(63, 56, agpr_bit=25),
        "addr": vgpr_field(39, 32),
        "data": vgpr_field(47, 40, agpr_bit=25),
        "data1": vgpr_field(55, 48, agpr_bit=25),
    },
    {"offset": Bits((15, 0)), "gds": Bits(16)},
)


def two_address(layout: Layout) -> Layout:
    """The DS layout in which the offset is two bytes, one for each address."""
    others = {name: bits for name, bits in layout.modifiers.items() if name != "offset"}
    offsets = {"offset0": Bits((7, 0)), "offset1": Bits((15, 8))}
    return replace(layout, name="ds2", modifiers=offsets | others)


def _flat(encoding: Encoding, segment: int, offset: Bits) -> Layout:
    return Layout(
        encoding.value,
        encoding,
        8,
        prefix("110111") | {Bits((15, 14)): segment},
        Bits((24, 18)),
        {
            "dst": vgpr_field(63, 56, agpr_bit=55),
            "addr": vgpr_field(39, 32),
            "data": vgpr_field(47, 40, agpr_bit=55),
            "base": code_field(54, 48),
        },
        {"offset": offset, **flags(sve=13, sc0=16, nt=17, sc1=25)},
    )


_BUFFER_OPERANDS = {
    "data": vgpr_field(47, 40, agpr_bit=55),
    "addr": vgpr_field(39, 32),
    "base": code_field(52, 48, scale=4),
    "soffset": code_field(63, 56),
}
_BUFFER_ADDRESSING = {**flags(idxen=13, offen=12), "offset": Bits((11, 0))}

LAYOUTS = (
    *SCALAR_LAYOUTS,
    *map(_dpp, SHORT_VECTOR_LAYOUTS),
    *map(_sdwa, SHORT_VECTOR_LAYOUTS),
    *SHORT_VECTOR_LAYOUTS,
    _scaled_mfma(),
    _mfma("mfma", start=0),
    _sparse_mfma(),
    VOP3P,
    VOP3,
    BITOP3,
    PERMLANE,
    SMEM,
    DS,
    two_address(DS),
    _flat(Encoding.FLAT, 0, Bits((11, 0))),
    _flat(Encoding.SCRATCH, 1, Bits((12, 0), signed=True)),
    _flat(Encoding.GLOBAL, 2, Bits((12, 0), signed=True)),
    Layout(
        "mubuf",
        Encoding.MUBUF,
        8,
        prefix("111000"),
        Bits((24, 18)),
        _BUFFER_OPERANDS,
        _BUFFER_ADDRESSING | flags(sc0=14, nt=17, sc1=15, lds=16),
    ),
    Layout(
        "mtbuf",
        Encoding.MTBUF,
        8,
        prefix("111010"),
        Bits((18, 15)),
        _BUFFER_OPERANDS,
        {"dfmt": Bits((22, 19)), "nfmt": Bits((25, 23))}
        | _BUFFER_ADDRESSING
        | flags(sc0=14, nt=54, sc1=53),
    ),
)
