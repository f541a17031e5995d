"""Instructions to text, which LLVM assembles into the same bytes again."""

from engine.isa.constants import INLINE_FLOATS, INLINE_INTEGERS, inline_bits
from engine.isa.decoder import find_opcode, find_partner
from engine.isa.instruction import LITERAL64, Encoding, File, Instruction, Operand, Special
from engine.isa.modifier_syntax import immediate_text, modifier_texts
from engine.isa.operands import M0, VCC
from engine.isa.table import Form

_REGISTER_PAIRS = {102: "flat_scratch", 104: "xnack_mask", 106: "vcc", 126: "exec"}
_TRAP_REGISTERS = range(108, 124)


def disassemble(instruction: Instruction) -> str:
    instruction = instruction.original or instruction
    if instruction.encoding is Encoding.ILLEGAL:
        return _data_text(instruction)
    found = find_opcode(instruction.word, instruction.arch)
    assert found is not None
    text = _operation_text(instruction, found[1])
    if instruction.partner:
        second = find_partner(instruction.word, found[1], instruction.arch)
        assert second is not None
        text += " :: " + _operation_text(instruction.partner, second[1])
    return text


def _operation_text(instruction: Instruction, form: Form) -> str:
    operands = ", ".join(filter(None, _operand_texts(instruction, form)))
    parts = [instruction.name + form.suffix, operands, *modifier_texts(instruction, form)]
    return " ".join(filter(None, parts))


def _data_text(instruction: Instruction) -> str:
    directive, step = (".byte", 1) if instruction.size % 4 else (".long", 4)
    starts = range(0, instruction.size, step)
    values = (instruction.word >> 8 * start & (1 << 8 * step) - 1 for start in starts)
    return f"{directive} " + ", ".join(f"0x{value:0{2 * step}x}" for value in values)


def _operand_texts(instruction: Instruction, form: Form) -> list[str]:
    texts = []
    for slot in form.slots:
        operand = instruction.operands.get(slot.role)
        if not slot.dwords:
            texts.append(immediate_text(instruction))
        elif slot.role == "soffset" and instruction.encoding is Encoding.SMEM:
            texts.append(_scalar_offset_text(instruction, form))
        elif operand is None:
            unwritten = slot.role == "dst" or instruction.encoding is Encoding.FLAT
            texts.append("" if unwritten else "off")
        elif slot.field == "literal" and slot.dwords == 1:
            texts.append(hex(operand.bits))
        else:
            texts.append(_with_input_modifiers(instruction, form, slot.role))
    return texts


def _scalar_offset_text(instruction: Instruction, form: Form) -> str:
    offset = hex(instruction.fields["offset"])
    if "soffset" not in instruction.operands:
        return offset
    register = _operand_text(instruction.operands["soffset"], instruction.arch)
    has_offset = "imm" not in form.modifiers or form.modifiers["imm"].read(instruction.word)
    return f"{register} offset:{offset}" if has_offset else register


def _with_input_modifiers(instruction: Instruction, form: Form, role: str) -> str:
    operand = instruction.operands[role]
    text = _operand_text(operand, instruction.arch)
    is_mix = "_mix" in instruction.name
    listed = instruction.encoding in (Encoding.VOP3P, Encoding.MATRIX) and not is_mix
    if listed or not role.startswith("src"):
        return text
    source = int(role[-1])

    def has(modifier: str) -> int:
        return instruction.fields.get(modifier, 0) >> source & 1

    if has("sext") or (has("neg") and source == form.integer_source):
        return f"sext({text})"
    if has("neg_hi" if is_mix else "abs"):
        text = f"abs({text})" if text.startswith("lit") else f"|{text}|"
    elif has("neg") and operand.file is File.CONSTANT:
        return f"neg({text})"
    return f"-{text}" if has("neg") else text


def _operand_text(operand: Operand, arch: str) -> str:
    if operand.file is File.CONSTANT:
        return _constant_text(operand)
    if operand.file is File.SPECIAL:
        special = Special(operand.index)
        return "null" if special is Special.NULL else f"src_{special.name.lower()}"
    prefix, first = operand.file.value, operand.index
    if operand.file is File.SGPR:
        if first == M0:
            return "m0"
        pair = _REGISTER_PAIRS.get(first & ~1)
        if pair and (first >= VCC or arch != "gfx1251"):
            return pair if operand.dwords == 2 else pair + ("_lo", "_hi")[first & 1]
        if first in _TRAP_REGISTERS:
            prefix, first = "ttmp", first - _TRAP_REGISTERS.start
    if operand.dwords == 1:
        return f"{prefix}{first}"
    return f"{prefix}[{first}:{first + operand.dwords - 1}]"


def _constant_text(operand: Operand) -> str:
    if operand.index in INLINE_INTEGERS:
        return str(INLINE_INTEGERS[operand.index])
    if operand.index in INLINE_FLOATS:
        value = INLINE_FLOATS[operand.index]
        # LLVM would round 1/(2 pi) up for bf16, where the constant is truncated.
        return hex(operand.bits) if operand.type == "bf16" and abs(value) < 0.5 else str(value)
    if operand.index == LITERAL64:
        return f"lit64({operand.bits:#x})"
    dword = operand.bits >> 32 if operand.type == "f64" else operand.bits & 0xFFFFFFFF
    # The assembler would make an inline constant of a value that has one.
    inline = {inline_bits(code, operand.type) for code in INLINE_INTEGERS | INLINE_FLOATS}
    could_be_inline = operand.bits in inline or dword in inline or 0xFFF0 <= dword <= 0xFFFF
    # A 16-bit operand takes a sign-extended literal only as a negative number.
    is_negative_short = operand.type == "b16" and dword >= 0xFFFF_8000
    text = str(dword - (1 << 32)) if is_negative_short else hex(dword)
    return f"lit({text})" if could_be_inline else text
