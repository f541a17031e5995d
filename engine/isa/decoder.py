"""Machine code to instructions."""

from dataclasses import replace
from functools import cache

from engine.isa.instruction import LITERAL, LITERAL64, Encoding, Instruction, Operand
from engine.isa.layout import Layout
from engine.isa.operands import VCC, IllegalEncoding, literal_operand, make_operand, read_code
from engine.isa.table import Form, Slot, load_table
from engine.isa.variants import RULES

LONGEST_BYTES = 20
_PREFIX_SHIFT = 23  # the bits from here to 31 leave only a few layouts to try


def decode(code: bytes, start: int, end: int, arch: str) -> list[Instruction]:
    """Decode code[start:end]. Bad words become illegal instructions, which carry the reason."""
    instructions = []
    offset, end = start, min(end, len(code))
    while offset < end:
        window = code[offset : min(offset + LONGEST_BYTES, end)]
        instructions.append(_decode_first(window, offset, arch))
        offset += instructions[-1].size
    return instructions


def find_opcode(word: int, arch: str) -> tuple[str, Form] | None:
    """The mnemonic and form of the instruction at the start of `word`."""
    opcodes = load_table(arch).opcodes
    for layout, mask, value in _layouts_with_prefix(arch, word >> _PREFIX_SHIFT & 0x1FF):
        if word & mask == value and (found := opcodes[layout.name].get(layout.opcode.read(word))):
            return found
    return None


@cache
def _layouts_with_prefix(arch: str, prefix: int) -> list[tuple[Layout, int, int]]:
    marked = [(layout, layout.mark_mask, layout.mark_value) for layout in load_table(arch).layouts]
    return [
        (layout, mask, value)
        for layout, mask, value in marked
        if not layout.name.endswith("_y")  # see find_partner
        if (prefix << _PREFIX_SHIFT ^ value) & mask & 0x1FF << _PREFIX_SHIFT == 0
    ]


def _decode_first(window: bytes, offset: int, arch: str) -> Instruction:
    word = int.from_bytes(window, "little")
    found = find_opcode(word, arch)
    if found is None:
        reason = f"{arch} has no such instruction"
        if arch == "gfx1251":  # its table is not complete
            reason += ", or it is not supported"
        return _illegal(window[:4], offset, arch, "illegal", reason)
    name, form = found
    try:
        instruction = _read_instruction(name, form, word, offset, arch)
        if instruction.encoding is Encoding.VOPD:
            instruction = _with_partner(instruction, form, word)
        if instruction.size > len(window):
            raise IllegalEncoding("it runs past the end of the code")
    except IllegalEncoding as error:
        reason = f"{name} is illegal: {error}"
        return _illegal(window[: form.layout.size], offset, arch, name, reason)
    return instruction


def find_partner(word: int, first: Form, arch: str) -> tuple[str, Form] | None:
    """The second operation of a dual instruction."""
    table = load_table(arch)
    name = first.layout.name.replace("_x", "_y")
    layout = next(layout for layout in table.layouts if layout.name == name)
    return table.opcodes[name].get(layout.opcode.read(word))


def _with_partner(first: Instruction, form: Form, word: int) -> Instruction:
    found = find_partner(word, form, first.arch)
    if found is None:
        raise IllegalEncoding("its second operation is unknown")
    second = _read_instruction(*found, word, first.offset, first.arch)
    size = max(first.size, second.size)  # they share their literal
    return replace(first, size=size, word=word % (1 << 8 * size), partner=second)


def _illegal(code: bytes, offset: int, arch: str, name: str, reason: str) -> Instruction:
    word = int.from_bytes(code, "little")
    return Instruction(offset, len(code), name, Encoding.ILLEGAL, {}, {}, arch, word, reason)


def _read_instruction(name: str, form: Form, word: int, offset: int, arch: str) -> Instruction:
    layout = form.layout
    if stray := (word ^ form.example) & form.fixed_mask:
        named = [field for field, bits in layout.modifiers.items() if bits.mask & stray]
        raise IllegalEncoding(f"it takes no such {named[0] if named else 'operand or modifier'}")
    fields = {field: bits.read(word) for field, bits in form.modifiers.items()}
    slots = {slot.role: slot for slot in form.slots}
    if rule := RULES.get(layout.name):
        rule(name, layout, word, slots, fields)
    operands = {}
    for role, slot in slots.items():
        if slot.dwords:
            operands[role] = _read_operand(layout, slot, word, arch == "gfx1251")
        else:
            fields[role] = layout.operands[slot.field].bits.read(word)
    size = layout.size + max((operand.literal_bytes for operand in operands.values()), default=0)
    word %= 1 << 8 * size
    return Instruction(offset, size, name, layout.encoding, operands, fields, arch, word)


def _read_operand(layout: Layout, slot: Slot, word: int, gfx12: bool) -> Operand:
    if slot.field == "vcc":
        code = VCC
    elif slot.field == "literal":
        code = LITERAL64 if slot.dwords == 2 else LITERAL
    elif slot.field == "offset_register":
        code = layout.modifiers["offset"].read(word) & 0x7F
    else:
        code = read_code(word, layout.operands[slot.field], slot)
    if code == LITERAL or (gfx12 and code == LITERAL64):
        return literal_operand(slot, code, word >> 8 * layout.size)
    return make_operand(slot, code, gfx12)
