"""Machine code to instructions."""

from functools import cache

from engine.isa.instruction import LITERAL, Encoding, Instruction, Operand
from engine.isa.layout import Layout
from engine.isa.operands import VCC, IllegalEncoding, literal_operand, make_operand, read_code
from engine.isa.table import Form, Slot, load_table
from engine.isa.variants import RULES

LONGEST_BYTES = 16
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
        if (prefix << _PREFIX_SHIFT ^ value) & mask & 0x1FF << _PREFIX_SHIFT == 0
    ]


def _decode_first(window: bytes, offset: int, arch: str) -> Instruction:
    word = int.from_bytes(window, "little")
    found = find_opcode(word, arch)
    if found is None:
        return _illegal(window[:4], offset, arch, "illegal", f"{arch} has no such instruction")
    name, form = found
    layout = form.layout
    try:
        operands, fields = _read_fields(name, form, word)
        has_literal = any(operand.is_literal for operand in operands.values())
        size = layout.size + 4 * has_literal
        if size > len(window):
            raise IllegalEncoding("it runs past the end of the code")
    except IllegalEncoding as error:
        return _illegal(window[: layout.size], offset, arch, name, f"{name} is illegal: {error}")
    word &= (1 << 8 * size) - 1
    return Instruction(offset, size, name, layout.encoding, operands, fields, arch, word)


def _illegal(code: bytes, offset: int, arch: str, name: str, reason: str) -> Instruction:
    word = int.from_bytes(code, "little")
    return Instruction(offset, len(code), name, Encoding.ILLEGAL, {}, {}, arch, word, reason)


def _read_fields(name: str, form: Form, word: int) -> tuple[dict[str, Operand], dict[str, int]]:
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
            operands[role] = _read_operand(layout, slot, word)
        else:
            fields[role] = layout.operands[slot.field].bits.read(word)
    return operands, fields


def _read_operand(layout: Layout, slot: Slot, word: int) -> Operand:
    if slot.field == "vcc":
        code = VCC
    elif slot.field == "literal":
        code = LITERAL
    elif slot.field == "offset_register":
        code = layout.modifiers["offset"].read(word) & 0x7F
    else:
        code = read_code(word, layout.operands[slot.field], slot)
    if code == LITERAL:
        return literal_operand(slot, word >> 8 * layout.size & 0xFFFFFFFF)
    return make_operand(slot, code)
