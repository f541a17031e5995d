"""Our disassembly, assembled by LLVM, is the instruction that we started from."""

import random
import re

import pytest

from engine.isa import Encoding, decode, disassemble
from engine.isa.table import load_table
from tests.isa.assembler import assemble_lines

VARIATIONS = 6
OPERAND_CODES = {
    "v": [256 + n for n in (0, 1, 2, 7, 64, 100, 128, 192, 224, 254, 255)],
    "s": [0, 1, 4, 8, 33, 64, 101, 102, 106, 107, 108, 112, 124, 126, 127, 235, 237, 251, 253],
    "c": [128, 129, 192, 193, 208, 240, 242, 247, 248],
    "l": [255],
}
LITERALS = [
    0,
    1,
    0x3C00,
    0x4321,
    0xFFFF,
    0x3F800000,
    0x3FF00000,
    0x87654321,
    0xFFFFFC0B,
    0xFFFFFFFF,
]
# Rules about combinations of operands, which a random choice breaks now and then. gfx1251 has
# too many to list.
COMBINATION_RULES = re.compile(
    "constant bus|partially overlap|invalid op_sel|only 4-bit|vgpr must be even"
)
PLAIN_REGISTERS_ONLY = r"s_\w*(load|mem|setpc|rfe|cbranch|movrels)|v_read\w*lane"
# LLVM's assembler drops sc1 from the first, and refuses the others although LLVM prints them.
ASSEMBLER_FAULTS = re.compile(
    r"atomic_\w+_f64 a.* sc1|v_ldexp_f16_sdwa.*sext\([-\d]|[iu]16_sdwa.*0\.159|g_fork.*0x"
    r"|(fp|bf)8_sdwa.*sext"
)
GFX1251_ASSEMBLER_FAULTS = r"barrier.*(src_|null)|pk_fmac.*0\.159|dual.*neg\(|mix.*(0\.159|0x3c00)"


def codes_for(name, slot, kind):
    if kind == "s" and (slot.role in ("base", "data") or re.match(PLAIN_REGISTERS_ONLY, name)):
        return [code for code in OPERAND_CODES[kind] if code < 124]
    return OPERAND_CODES[kind]


def vary(rng, word, name, form):
    layout = form.layout
    word ^= rng.getrandbits(128) & rng.getrandbits(128) & form.modifier_mask
    for slot in form.slots:
        field = layout.operands.get(slot.field)
        if field and not slot.dwords:
            word = field.bits.write(word, rng.getrandbits(rng.choice([4, 16])))
        elif field:
            kind = rng.choice(slot.accepts.replace("a", "v").replace("v", "vvv"))
            word = field.bits.write(word, rng.choice(codes_for(name, slot, kind)) // field.scale)
    literal, types = rng.choice(LITERALS), {slot.type for slot in form.slots}
    if types & {"f16", "bf16"} or ("b16" in types and literal < 0xFFFF8000):
        literal &= 0xFFFF
    return word | literal << 8 * layout.size


def decode_word(word, arch):
    return decode(word.to_bytes(20, "little"), 0, 20, arch)[0]


def is_misread_by_llvm(instruction):
    text = disassemble(instruction)
    if instruction.arch == "gfx1251":  # here LLVM would widen such literals to 64 bits
        wide = any(op.literal_bytes and op.dwords > 1 for op in instruction.operands.values())
        return re.search(r"lit\(|0x[89a-f]\w{7}" if wide else GFX1251_ASSEMBLER_FAULTS, text)
    return ASSEMBLER_FAULTS.search(text)


def variations(rng, opcode, name, form, arch):
    example = form.example | form.layout.opcode.place(opcode)
    found = [decode_word(example | 0x4321 << 8 * form.layout.size, arch)]
    for _ in range(20 * VARIATIONS):
        instruction = decode_word(vary(rng, example, name, form), arch)
        legal = instruction.encoding is not Encoding.ILLEGAL
        if legal and not is_misread_by_llvm(instruction):
            found.append(instruction)
        if len(found) > VARIATIONS:
            break
    return found


def meaning(instruction):
    if instruction.encoding is not Encoding.VOPD:
        return instruction.name, instruction.size, instruction.operands, instruction.fields
    # The text of a dual instruction does not say which of its two encodings it has.
    halves = (instruction, instruction.partner)
    return [(half.name, half.operands, half.fields.get("neg", 0)) for half in halves]


@pytest.mark.parametrize("arch", ["gfx942", "gfx950", "gfx1251"])
def test_every_opcode_survives_llvm(arch):
    rng = random.Random(arch)
    opcodes = [item for table in load_table(arch).opcodes.values() for item in table.items()]
    groups = [
        variations(rng, opcode, name, form, arch)
        for opcode, (name, form) in opcodes
        if name != "v_wmma_f64_16x16x4_f64"  # LLVM does not know it
    ]
    results = iter(assemble_lines([disassemble(i) for group in groups for i in group], arch))
    faults = []
    for group in groups:
        outcomes = [(instruction, next(results)) for instruction in group]
        if all(isinstance(result, str) for _, result in outcomes):
            faults.append(f"never assembled: {disassemble(group[0])}")
        for instruction, result in outcomes:
            if isinstance(result, str):
                if arch != "gfx1251" and not COMBINATION_RULES.search(result):
                    faults.append(f"{result}: {disassemble(instruction)}")
            elif meaning(decode(result, 0, len(result), arch)[0]) != meaning(instruction):
                faults.append(
                    f"changed: {disassemble(instruction)} {result.hex()} {instruction.word:x}"
                )
    assert not faults, "\n".join(faults)
