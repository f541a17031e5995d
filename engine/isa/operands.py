"""Turns operand codes into operands, and refuses those that an instruction cannot take."""

from functools import lru_cache

from engine.isa.constants import (
    INLINE_FLOATS,
    INLINE_INTEGERS,
    WIDE_TYPES,
    inline_bits,
    literal_bits,
)
from engine.isa.instruction import LITERAL, File, Operand, Special
from engine.isa.layout import FIRST_VGPR, OperandField
from engine.isa.table import Slot

VCC = 106
SCALAR_CODES = 128
FIRST_AGPR = 512  # not a hardware code: it carries the AGPR bit along with the number
REGISTERS_PER_FILE = 256
M0 = 124
GFX12_M0 = 125  # reserved on gfx9; on gfx1251 it is M0, and 124 is null
# A tuple stays within the SGPRs, flat_scratch, xnack_mask, VCC, the trap registers, M0 or EXEC.
_SCALAR_BANK_ENDS = (102, 104, 106, 108, 124, 125, 128)
_GFX12_BANK_ENDS = _SCALAR_BANK_ENDS[2:]  # the first three are all SGPRs
_SPECIAL_CODES = frozenset(code for code in Special if code >= Special.SHARED_BASE)
_GFX12_SPECIAL_CODES = {Special.NULL, Special.FLAT_SCRATCH_BASE_LO, Special.FLAT_SCRATCH_BASE_HI}


class IllegalEncoding(Exception):
    """The bits of an instruction break a rule, which the message states."""


def read_code(word: int, field: OperandField, slot: Slot) -> int:
    """The operand code in a field, with AGPRs numbered from FIRST_AGPR."""
    code = field.bits.read(word) * field.scale
    if field.vector and slot.accepts[0] != "s":
        is_scalar = field.scalar_bit is not None and word >> field.scalar_bit & 1
        code += 0 if is_scalar else FIRST_VGPR
    if code >= FIRST_VGPR:
        marked = field.agpr_bit is not None and word >> field.agpr_bit & 1
        if marked or slot.accepts[0] == "a":
            code += FIRST_AGPR - FIRST_VGPR
    return code


def literal_operand(slot: Slot, code: int, following: int) -> Operand:
    """The literal that is at the start of the bits `following` the instruction."""
    if "l" not in slot.accepts:
        raise IllegalEncoding(f"{slot.role} cannot be a literal")
    if code == LITERAL:
        bits = literal_bits(following % (1 << 32), slot.type)
    elif slot.type in WIDE_TYPES:
        bits = following % (1 << 64)
    else:
        raise IllegalEncoding(f"{slot.role} cannot be a 64-bit literal")
    return Operand(File.CONSTANT, code, slot.dwords, slot.type, bits)


@lru_cache(maxsize=1 << 14)
def make_operand(slot: Slot, code: int, gfx12: bool) -> Operand:
    operand, kind = _interpret(slot, code, gfx12)
    if kind not in slot.accepts:
        words = {"v": "a VGPR", "a": "an AGPR", "s": "a scalar register", "c": "a constant"}
        raise IllegalEncoding(f"{slot.role} cannot be {words[kind]}")
    return operand


def _interpret(slot: Slot, code: int, gfx12: bool) -> tuple[Operand, str]:
    """The operand, and the letter of Slot.accepts that admits it."""
    if code >= FIRST_VGPR:
        file = File.AGPR if code >= FIRST_AGPR else File.VGPR
        return _register(slot, file, code % REGISTERS_PER_FILE, REGISTERS_PER_FILE), file.value
    if gfx12 and code in _GFX12_SPECIAL_CODES:
        return Operand(File.SPECIAL, code, slot.dwords, slot.type), "s"
    if gfx12 and code == GFX12_M0:
        code = M0
    if code < SCALAR_CODES and code != GFX12_M0:
        limit = next(
            end for end in (_GFX12_BANK_ENDS if gfx12 else _SCALAR_BANK_ENDS) if code < end
        )
        return _register(slot, File.SGPR, code, limit), "s"
    if code in INLINE_INTEGERS or code in INLINE_FLOATS:
        bits = inline_bits(code, slot.type)
        return Operand(File.CONSTANT, code, slot.dwords, slot.type, bits), "c"
    if code in _SPECIAL_CODES and not slot.role.endswith("dst"):
        return Operand(File.SPECIAL, code, slot.dwords, slot.type), "s"
    raise IllegalEncoding(f"{slot.role} cannot have the operand code {code}")


def _register(slot: Slot, file: File, index: int, limit: int) -> Operand:
    alignment = 4 if file is File.SGPR and slot.dwords > 2 else min(slot.dwords, 2)
    if index % alignment and "u" not in slot.accepts:
        raise IllegalEncoding(f"{slot.role} must start at a multiple of {alignment} registers")
    if index + slot.dwords > limit:
        raise IllegalEncoding(f"{slot.role} runs past the last register")
    return Operand(file, index, slot.dwords, slot.type)
