"""Instructions to text, which LLVM assembles into the same bytes again."""

from engine.isa.constants import INLINE_FLOATS, INLINE_INTEGERS, inline_bits
from engine.isa.decoder import find_opcode
from engine.isa.instruction import Encoding, File, Instruction, Operand, Special
from engine.isa.modifier_syntax import immediate_text, modifier_texts
from engine.isa.table import Form

_REGISTER_PAIRS = {102: "flat_scratch", 104: "xnack_mask", 106: "vcc", 126: "exec"}
_TRAP_REGISTERS = range(108, 124)
_M0 = 124


def disassemble(instruction: Instruction) -> str:
    if instruction.encoding is Encoding.ILLEGAL:
        return _data_text(instruction)
    found = find_opcode(instruction.word, instruction.arch)
    assert found is not None
    name, form = found
    operands = ", ".join(filter(None, _operand_texts(instruction, form)))
    parts = [name + form.suffix, operands, *modifier_texts(instruction, form)]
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
            texts.append("" if slot.role == "dst" else "off")
        elif slot.field == "literal":
            texts.append(hex(operand.bits))
        else:
            texts.append(_with_input_modifiers(instruction, form, slot.role))
    return texts


def _scalar_offset_text(instruction: Instruction, form: Form) -> str:
    offset = hex(instruction.fields["offset"])
    if "soffset" not in instruction.operands:
        return offset
    register = operand_text(instruction.operands["soffset"])
    has_offset = form.modifiers["imm"].read(instruction.word)
    return f"{register} offset:{offset}" if has_offset else register


def _with_input_modifiers(instruction: Instruction, form: Form, role: str) -> str:
    operand = instruction.operands[role]
    text = operand_text(operand)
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
        text = f"|{text}|"
    elif has("neg") and operand.file is File.CONSTANT:
        return f"neg({text})"
    return f"-{text}" if has("neg") else text


def operand_text(operand: Operand) -> str:
    if operand.file is File.CONSTANT:
        return _constant_text(operand)
    if operand.file is File.SPECIAL:
        return f"src_{Special(operand.index).name.lower()}"
    prefix, first = operand.file.value, operand.index
    if operand.file is File.SGPR:
        if first == _M0:
            return "m0"
        if operand.dwords <= 2 and (pair := _REGISTER_PAIRS.get(first & ~1)):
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
    dword = operand.bits >> 32 if operand.type == "f64" else operand.bits & 0xFFFFFFFF
    # The assembler would make an inline constant of a value that has one.
    inline = {inline_bits(code, operand.type) for code in INLINE_INTEGERS | INLINE_FLOATS}
    could_be_inline = operand.bits in inline or dword in inline or 0xFFF0 <= dword <= 0xFFFF
    return f"lit({dword:#x})" if could_be_inline else hex(dword)
