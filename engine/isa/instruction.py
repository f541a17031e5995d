"""A decoded instruction. Its operands describe themselves, whatever the encoding."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum, StrEnum
from typing import NamedTuple

LITERAL = 255
LITERAL64 = 254  # gfx1251


class Encoding(StrEnum):
    """The bit layout of an instruction."""

    SOP1 = "sop1"
    SOP2 = "sop2"
    SOPK = "sopk"
    SOPC = "sopc"
    SOPP = "sopp"
    SMEM = "smem"
    VOP1 = "vop1"
    VOP2 = "vop2"
    VOPC = "vopc"
    VOP3 = "vop3"
    VOP3P = "vop3p"
    VOPD = "vopd"  # gfx1251: two instructions issued as one
    MATRIX = "matrix"  # MFMA (scaled and sparse too) and WMMA
    DS = "ds"
    FLAT = "flat"
    GLOBAL = "global"
    SCRATCH = "scratch"
    MUBUF = "mubuf"
    MTBUF = "mtbuf"
    ILLEGAL = "illegal"


class File(StrEnum):
    """Where an operand lives."""

    SGPR = "s"  # index 0 to 127, which takes in VCC (106), M0 (124) and EXEC (126)
    VGPR = "v"
    AGPR = "a"
    CONSTANT = "constant"  # an inline constant or a literal: see Operand.bits
    SPECIAL = "special"  # a read-only value: the index is a Special


class Special(IntEnum):
    """Read-only sources, by operand code."""

    NULL = 124  # gfx1251: reads as 0, and a write to it vanishes
    FLAT_SCRATCH_BASE_LO = 230  # gfx1251
    FLAT_SCRATCH_BASE_HI = 231  # gfx1251
    SHARED_BASE = 235
    SHARED_LIMIT = 236
    PRIVATE_BASE = 237
    PRIVATE_LIMIT = 238
    POPS_EXITING_WAVE_ID = 239
    VCCZ = 251
    EXECZ = 252
    SCC = 253


class Operand(NamedTuple):
    """One source or destination."""

    file: File
    # The first register. For a constant, its operand code: LITERAL, or that of an inline one.
    index: int  # type: ignore[assignment]
    dwords: int = 1
    # How constants are widened: b32 (f32 too), b16 (widened as b32 is), f16, bf16, f64, i64 or
    # b64. The halves of packed operands count: v_pk_add_f16 has f16 and v_pk_add_f32 has b32.
    type: str = "b32"
    bits: int = 0  # the value of a constant, unsigned and already in the format of `type`

    @property
    def literal_bytes(self) -> int:
        """How much it adds to the size of the instruction."""
        if self.index < LITERAL64 or self.file is not File.CONSTANT:
            return 0
        return 4 if self.index == LITERAL else 8


@dataclass(frozen=True, slots=True)
class Instruction:
    """An instruction, or an illegal word together with the reason why it is illegal.

    `operands` is keyed by role and omits what is `off`:

    ALU      dst, sdst (a carry or flag written beside dst), src0, src1, src2. The VCC of the
             short encodings is listed like any operand, a compare writes dst, and the constant
             of fmaak and fmamk takes its place in src0 * src1 + src2. An accumulator that is also
             the destination (fmac, dotc) is dst alone. SOPK has dst or src0, and the simm16 field.
    MATRIX   dst, src0, src1, src2, scale0, scale1
    SMEM     dst or data, base, soffset
    DS       dst, addr, data, data1
    FLAT...  dst, addr, data, base (the SADDR field)
    MUBUF... dst or data (a returning atomic has both), addr, base (the descriptor), soffset

    `fields` holds the other bit fields. Those that the instruction lacks are absent:

    SOPK, SOPP  simm16 (unsigned)
    VOP3        abs, neg (bit n is for source n), clamp, omod, op_sel (bit 3 is for dst), bitop3
    VOP3P       neg, neg_hi, op_sel, op_sel_hi (all three bits), clamp
    DPP         dpp_ctrl, row_mask, bank_mask, bound_ctrl, abs, neg
    SDWA        src0_sel, src1_sel, dst_sel, dst_unused, sext (as neg), abs, neg, clamp, omod
    MATRIX      cbsz, abid, blgp; op_sel and op_sel_hi when scaled; neg and neg_hi for WMMA
    SMEM        offset (signed), glc
    DS          offset, or offset0 and offset1; gds
    FLAT...     offset (signed where it is), sc0, sc1, nt
    MUBUF...    offset, offen, idxen, lds, sc0, sc1, nt; dfmt and nfmt for MTBUF

    On gfx1251, memory instructions have th, scope, nv and scale_offset instead of the sc bits.
    """

    offset: int
    size: int
    name: str  # LLVM's mnemonic without _e32, _e64, _dpp or _sdwa
    encoding: Encoding
    operands: Mapping[str, Operand] = field(default_factory=dict)
    fields: Mapping[str, int] = field(default_factory=dict)
    arch: str = "gfx942"
    word: int = 0  # all its bytes, as one little-endian number
    reason: str = ""  # why it is illegal
    partner: "Instruction | None" = None  # the second operation of a dual instruction
    original: "Instruction | None" = None  # what it stands for, if the emulator has rewritten it

    @property
    def branch_target(self) -> int:
        """The offset at which a branch or s_call_b64 lands."""
        distance = (self.fields["simm16"] ^ 0x8000) - 0x8000
        return self.offset + self.size + 4 * distance
