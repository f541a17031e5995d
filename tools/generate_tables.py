"""Rebuild engine/isa/tables/ by probing LLVM: `python -m tools.generate_tables`.

Every opcode of every layout is shown to LLVM's disassembler with a different register in each
field. The text tells which fields are operands, and their order and widths. Further probes tell
what each operand may be, and which of the other bits are modifiers or must not change.
"""

import itertools
import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from engine.isa.constants import ONE_CODE, inline_bits
from engine.isa.instruction import LITERAL, Encoding
from engine.isa.layout import FIRST_VGPR, Layout, OperandField
from engine.isa.table import FAMILIES, TABLE_FOLDER, Slot
from tools.llvm_oracle import Oracle

LITERAL_MARKER = 0x4321
# Layouts that share their marks are told apart by mnemonic. The first match takes it.
RESERVED_MNEMONICS = {
    "mfma_scale": r"v_mfma_scale",
    "mfma": r"v_mfma_(?!ld_)",
    "smfmac": r"v_smfmac",
    "vop3_bitop3": r"v_bitop3",
    "vop3_permlane": r"v_permlane\d+_swap_b32_e64",
    "wmma": r"v_wmma|v_swmmac",
    "ds2": r"ds_(read2|write2|wrxchg2|\w+_2addr)",
}
# Field values to try, in order. The first ones make every operand appear.
TRIALS: dict[str, list[dict[str, int]]] = {
    "vop3": [{}, {"dst": 126}],  # gfx1251's v_cmpx must name EXEC, and does not print it
    "vop3p": [{"op_sel_hi": 7}],
    "vop1_sdwa": [{}, {"dst_sel": 6}],
    "vopc_sdwa": [{"named_dst": 1}],
    "smem": [{"imm": 1, "soffset_en": 1}, {}],
    "ds": [{}, {"gds": 1}],
    "flat": [{"sc0": 1}, {}],
    "global": [{"sc0": 1}, {}],
    "scratch": [{"sve": 1}],
    "mubuf": [{"offen": 1}, {}, {"lds": 1}],
    "flat12": [{"th": 1}, {}],
    "global12": [{"th": 1}, {}],
    "scratch12": [{"sve": 1}],
    "mtbuf": [{"offen": 1}],
}
# Bits outside a layout's fields: the abid of a scaled MFMA, and a move as the other dual half.
OTHER_BITS = {
    "mfma_scale": 1 << 75,
    "vopd_x": 8 << 17,
    "vopd_y": 8 << 22,
    "vopd3_x": 8 << 12,
    "vopd3_y": 8 << 18,
}
# These gfx1251 instructions have operands or modifiers for which there is no layout here.
LEFT_OUT_OF_GFX12 = re.compile(
    r"v_(wmma|swmmac|permlane|cvt_scale_|cvt\w*_(fp|bf)8)|s_\w*(prefetch|probe)|tensor_"
)
ROW_BROADCAST = 0x151  # the one kind of DPP control that 64-bit instructions take
ALU = {
    Encoding.VOP1,
    Encoding.VOP2,
    Encoding.VOPC,
    Encoding.VOP3,
    Encoding.VOP3P,
    Encoding.SOP2,
    Encoding.VOPD,
}
REGISTER = re.compile(r"([vas])\[?(\d+)(?::(\d+)\])?(?:\.l)?")
LANE_MASK_READERS = re.compile("v_(cndmask|addc|subb|(add|sub|subrev)_co_ci)")
FLOAT_TYPES = ("f16", "bf16", "b32", "f64")


def ask(oracle: Oracle, layout: Layout, word: int) -> tuple[int, str] | None:
    """The size and text of a word; of a dual instruction, only the text of the layout's half."""
    found = oracle.disassemble(word)
    if found and layout.encoding is Encoding.VOPD:
        first, is_dual, second = found[1].partition(" :: ")
        return (found[0], first if layout.name.endswith("_x") else second) if is_dual else None
    return found


@dataclass
class Probe:
    """An opcode under study, and a valid word of it in which every operand shows."""

    oracle: Oracle
    layout: Layout
    word: int
    size: int
    text: str
    markers: dict[int, str]  # the field that each register number was put in
    slots: list[Slot] = field(default_factory=list)

    @property
    def mnemonic(self) -> str:
        return self.text.split()[0]

    def text_of(self, word: int, size: int | None = None) -> str | None:
        """The text of a changed word, if it is still the same instruction."""
        found = ask(self.oracle, self.layout, word)
        if found and found[0] == (size or self.size) and found[1].split()[0] == self.mnemonic:
            return found[1]
        return None

    def with_code(self, operand: OperandField, code: int) -> int:
        word = operand.bits.write(self.word, code)
        return word if operand.scalar_bit is None else word | 1 << operand.scalar_bit


def operand_texts(text: str) -> list[str]:
    arguments = re.sub(r"\(.*?\)|:\[.*?\]", "", text).partition(" ")[2]
    return [part.split()[0] for part in arguments.split(", ") if part.strip()]


def marker_choices(position: int, operand: OperandField) -> list[tuple[int, int] | None]:
    """Pairs of a register number and the field value that names it, or None for an unused field."""
    number = 16 * (position + 1)
    as_vgpr = [(number, FIRST_VGPR + number)] if operand.bits.width == 9 else []
    return [*as_vgpr, (number, number // operand.scale), None]


def first_probe(oracle: Oracle, layout: Layout, opcode: int) -> Probe | None:
    """Find the valid word of this opcode that shows the most operands."""
    start = layout.mark_value | layout.opcode.place(opcode) | LITERAL_MARKER << 8 * layout.size
    if "dpp_ctrl" in layout.modifiers:
        start |= layout.modifiers["dpp_ctrl"].place(ROW_BROADCAST)
    start |= OTHER_BITS.get(layout.name, 0)
    fields = {**layout.modifiers, **{name: item.bits for name, item in layout.operands.items()}}
    choices = itertools.starmap(marker_choices, enumerate(layout.operands.values()))
    fillings = sorted(itertools.product(*choices), key=lambda filling: filling.count(None))
    for filling, trial in itertools.product(fillings, TRIALS.get(layout.name, [{}])):
        chosen = {name: pair for name, pair in zip(layout.operands, filling, strict=True) if pair}
        values = trial | {name: value for name, (_, value) in chosen.items()}
        word = start | sum(fields[name].place(value) for name, value in values.items())
        found = ask(oracle, layout, word)
        if found is None or found[0] not in (layout.size, layout.size + 4, layout.size + 8):
            continue
        probe = Probe(oracle, layout, word, *found, {n: name for name, (n, _) in chosen.items()})
        if LANE_MASK_READERS.match(found[1]) and chosen.get("src2", (0, 0))[1] >= FIRST_VGPR:
            continue  # LLVM's disassembler lets this pass
        if all(is_shown(probe, number, name) for number, name in probe.markers.items()):
            return probe
    return None


def is_shown(probe: Probe, number: int, name: str) -> bool:
    if is_immediate(probe, name):
        return probe.text_of(probe.layout.operands[name].bits.write(probe.word, 1)) != probe.text
    registers = map(REGISTER.fullmatch, operand_texts(probe.text))
    return any(register and int(register[2]) == number for register in registers)


def is_immediate(probe: Probe, name: str) -> bool:
    odd_ones = {"s_set_gpr_idx_on": "src1", "s_atc_probe": "data", "s_atc_probe_buffer": "data"}
    if probe.mnemonic.startswith("s_sendmsg_rtn"):
        return name == "src0"
    return name == "simm16" or odd_ones.get(probe.mnemonic) == name


def accepted_kinds(probe: Probe, name: str, file: str) -> str:
    """The letters of Slot.accepts for one operand."""
    operand = probe.layout.operands[name]
    kinds = file
    if operand.agpr_bit is not None and probe.text_of(probe.word | 1 << operand.agpr_bit):
        kinds += "a"
    if (operand.vector and operand.scalar_bit is None) or operand.bits.width < 8:
        return kinds
    if file != "s" and probe.text_of(probe.with_code(operand, 8)):
        kinds += "s"
    if probe.text_of(probe.with_code(operand, ONE_CODE)):
        kinds += "c"
    # LLVM crashes when asked about a literal in a layout that has none, or as a barrier's number.
    may_be_literal = probe.layout.takes_literal and "barrier" not in probe.mnemonic
    literal = probe.with_code(operand, LITERAL)
    if may_be_literal and probe.text_of(literal, probe.layout.size + 4):
        kinds += "l"
    return kinds


def find_slots(probe: Probe) -> Iterator[Slot]:
    """The operands in the order of the assembly, each with the name of its field as its role."""
    immediates = [name for name in probe.markers.values() if is_immediate(probe, name)]
    for text in operand_texts(probe.text):
        register = REGISTER.fullmatch(text)
        if register:
            file, first, last = register[1], int(register[2]), int(register[3] or register[2])
            name = probe.markers[first]
            yield Slot(name, name, last - first + 1, "b32", accepted_kinds(probe, name, file))
        elif text in ("vcc", "vcc_lo"):
            yield Slot("sdst", "vcc", 2 if text == "vcc" else 1, "b32", "s")
        elif text in (hex(LITERAL_MARKER), "lit64"):
            kind = next((kind for kind in ("f16", "f64") if kind in probe.mnemonic), "b32")
            yield Slot("src0", "literal", 2 if kind == "f64" else 1, kind, "l")
        elif immediates:
            name = immediates.pop()
            yield Slot("simm16", name, 0, "b32", "")


def assign_roles(probe: Probe, slots: list[Slot]) -> list[Slot]:
    encoding, mnemonic = probe.layout.encoding, probe.mnemonic
    roles = [slot.role for slot in slots]
    if encoding in ALU and slots and "ld_scale" not in mnemonic:
        if encoding is Encoding.VOPC and roles[0] == "sdst":
            roles[0] = "dst"
        written = 2 if roles[1:2] == ["sdst"] else int(roles[0] == "dst")
        roles[written:] = [f"src{n}" for n in range(len(roles) - written)]
    elif encoding is Encoding.SOPK and re.match("s_(cmpk|setreg|cbranch)", mnemonic):
        roles = ["src0" if role == "dst" else role for role in roles]
    elif re.match(r"(s|s_\w+|t?buffer)_load|s_mem", mnemonic):
        roles = ["dst" if role == "data" else role for role in roles]
    return [slot._replace(role=role) for slot, role in zip(slots, roles, strict=True)]


def assign_types(oracle: Oracle, probes: list[Probe]) -> None:
    """Ask what the inline constant 1.0 means to each operand."""
    asked = [(p, n) for p in probes for n, slot in enumerate(p.slots) if "c" in slot.accepts]
    words = [p.with_code(p.layout.operands[p.slots[n].field], ONE_CODE) for p, n in asked]
    codes = [w.to_bytes(20, "little")[: p.size] for w, (p, _) in zip(words, asked, strict=True)]
    for (probe, n), values in zip(asked, oracle.immediates(codes), strict=True):
        kind = next((kind for kind in FLOAT_TYPES if inline_bits(ONE_CODE, kind) in values), "b32")
        if kind == "f64" and "f64" not in probe.mnemonic:
            kind = "i64" if "i64" in probe.mnemonic else "b64"
        # The disassembler shows a half here, but the assembler and the hardware mean an f32.
        if kind == "f16" and re.search("_[iub]16$", plain_name(probe.mnemonic)):
            kind = "b16"
        probe.slots[n] = probe.slots[n]._replace(type=kind)


def classify_bits(probe: Probe) -> tuple[int, int]:
    """Masks of the modifier bits that the opcode has, and of the bits that must not change."""
    layout = probe.layout
    taken = layout.mark_mask | layout.opcode.mask
    taken |= sum(layout.operands[name].bits.mask for name in probe.markers.values())
    modifiers = layout.modifiers["dpp_ctrl"].mask if "dpp_ctrl" in layout.modifiers else 0
    fixed = 0
    for bit in (1 << position for position in range(8 * layout.size)):
        if bit & (taken | modifiers):
            continue
        text = probe.text_of(probe.word ^ bit)
        if text is None:
            fixed |= bit
        elif text != probe.text:
            modifiers |= bit
    return modifiers, 0 if layout.encoding is Encoding.VOPD else fixed


def describe(probe: Probe) -> dict[str, object]:
    """All that the table holds about an opcode, other than its number and name."""
    layout = probe.layout
    modifiers, fixed = classify_bits(probe)
    suffix = probe.mnemonic.removeprefix(plain_name(probe.mnemonic))
    if layout.encoding is Encoding.VOP3 and not probe.slots:
        suffix = "_e64"  # LLVM prints both encodings of v_nop alike
    form: dict[str, object] = {
        "layout": layout.name,
        "operands": " ".join(":".join(map(str, slot)) for slot in probe.slots),
        "suffix": suffix,
        "example": f"{probe.word & ~layout.opcode.mask & (1 << 8 * layout.size) - 1:x}",
        "modifiers": f"{modifiers:x}",
        "fixed": f"{fixed:x}",
    }
    # Two habits of the assembler: the length of op_sel, and integer sources whose neg is `sext`.
    if listed := re.search(r"op_sel:\[(.*?)\]", text_with(probe, "op_sel", modifiers)):
        form["op_sel_length"] = listed[1].count(",") + 1
    before, sext, _ = text_with(probe, "neg", modifiers).partition("sext(")
    if sext:
        form["integer_source"] = before.count(",") - 1
    return form


def text_with(probe: Probe, modifier: str, allowed: int) -> str:
    """The text when every allowed bit of a modifier is set."""
    bits = probe.layout.modifiers.get(modifier)
    return (bits and probe.text_of(probe.word | bits.mask & allowed)) or ""


def plain_name(mnemonic: str) -> str:
    return re.sub(r"_(e32|e64|dpp|sdwa)$", "", mnemonic)


def belongs_to(mnemonic: str, layout: Layout) -> bool:
    if layout.name.endswith(("_dpp", "_sdwa")) and mnemonic == plain_name(mnemonic):
        return False  # v_nop, whose operands LLVM does not print
    owners = (name for name, pattern in RESERVED_MNEMONICS.items() if re.match(pattern, mnemonic))
    return next(owners, None) == (layout.name if layout.name in RESERVED_MNEMONICS else None)


def probe_arch(arch: str, layouts: tuple[Layout, ...]) -> list[Probe]:
    oracle = Oracle(arch)
    probes = []
    for layout in layouts:
        for opcode in range(layout.opcode_limit or 1 << layout.opcode.width):
            probe = first_probe(oracle, layout, opcode)
            if probe and arch == "gfx1251" and LEFT_OUT_OF_GFX12.match(probe.mnemonic):
                continue
            if probe and belongs_to(probe.mnemonic, layout):
                probe.slots = assign_roles(probe, list(find_slots(probe)))
                probes.append(probe)
    assign_types(oracle, probes)
    return probes


def build_table(arches: tuple[str, ...], layouts: tuple[Layout, ...]) -> str:
    """One line of JSON for each group of opcodes that have the same form and targets."""
    targets = defaultdict(list)
    for arch in arches:
        for probe in probe_arch(arch, layouts):
            opcode = probe.layout.opcode.read(probe.word)
            targets[json.dumps(describe(probe)), plain_name(probe.mnemonic), opcode].append(arch)
    groups: dict[tuple[str, tuple[str, ...]], dict[str, int]] = defaultdict(dict)
    for (form, name, opcode), having in targets.items():
        groups[form, tuple(having)][name] = opcode
    rows = [
        json.dumps({**json.loads(form), "arches": having, "opcodes": opcodes})
        for (form, having), opcodes in groups.items()
    ]
    source = json.dumps("LLVM 22, by `python -m tools.generate_tables`")
    return f'{{"generated_from": {source}, "forms": [\n' + ",\n".join(rows) + "\n]}\n"


def main() -> None:
    for family in FAMILIES:
        path = TABLE_FOLDER / f"{family.name}.json"
        path.write_text(build_table(family.arches, family.layouts))
        print(f"wrote {path}")


if __name__ == "__main__":
    main()
