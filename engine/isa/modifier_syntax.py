"""How modifiers and the immediates of scalar instructions are written in assembly."""

from collections.abc import Iterator

from engine.isa.instruction import Encoding, Instruction
from engine.isa.layout import Bits
from engine.isa.table import Form

_OUTPUT_SCALES = ("", "mul:2", "mul:4", "div:2")
_SDWA_PARTS = ("BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD")
_SDWA_UNUSED = ("UNUSED_PAD", "UNUSED_SEXT", "UNUSED_PRESERVE")
_DPP_ROW_MOVES = {0x10: "row_shl", 0x11: "row_shr", 0x12: "row_ror", 0x15: "row_newbcast"}
_DPP_NAMES = {
    0x130: "wave_shl:1",
    0x134: "wave_rol:1",
    0x138: "wave_shr:1",
    0x13C: "wave_ror:1",
    0x140: "row_mirror",
    0x141: "row_half_mirror",
    0x142: "row_bcast:15",
    0x143: "row_bcast:31",
}
_SCOPES = ("CU", "SE", "DEV", "SYS")
_ACCESS_HINTS = ("RT", "NT", "HT", "", "NT_RT", "RT_NT", "NT_HT", "NT_WB")
_ATOMIC_HINTS = ("RT", "RETURN", "NT", "NT_RETURN", *["CASCADE_RT"] * 2, *["CASCADE_NT"] * 2)
WAIT_COUNTERS = {"vmcnt": Bits((3, 0), (15, 14)), "expcnt": Bits((6, 4)), "lgkmcnt": Bits((11, 8))}


def immediate_text(instruction: Instruction) -> str:
    name, value = instruction.name, instruction.fields["simm16"]
    if name == "s_waitcnt" and instruction.arch != "gfx1251":
        return _wait_text(value)
    if name.startswith(("s_getreg", "s_setreg")):
        return f"hwreg({value & 63}, {value >> 6 & 31}, {(value >> 11) + 1})"
    if name == "s_endpgm" and not value:
        return ""
    if "branch" in name or name.startswith("s_call"):
        return str((value ^ 0x8000) - 0x8000)
    return str(value) if value < 64 else hex(value)


def _wait_text(value: int) -> str:
    waits = [
        f"{counter}({bits.read(value)})"
        for counter, bits in WAIT_COUNTERS.items()
        if value & bits.mask != bits.mask
    ]
    unused_bits = value & ~sum(bits.mask for bits in WAIT_COUNTERS.values())
    return " ".join(waits) if waits and not unused_bits else hex(value)


def modifier_texts(instruction: Instruction, form: Form) -> Iterator[str]:
    """The modifiers that follow the operands. Those left at their default are empty."""
    for name, value in instruction.fields.items():
        if name in ("op_sel", "op_sel_hi", "neg", "neg_hi"):
            yield _per_source_text(instruction, form, name, value)
        elif not (name == "offset" and instruction.encoding is Encoding.SMEM):
            yield _modifier_text(instruction, form, name, value)


def _modifier_text(instruction: Instruction, form: Form, name: str, value: int) -> str:
    match name:
        case "abs" | "sext" | "simm16" | "nfmt":
            return ""  # written with an operand or with another modifier
        case "omod":
            return _OUTPUT_SCALES[value]
        case "dpp_ctrl":
            return _dpp_text(value)
        case "row_mask" | "bank_mask" | "bitop3":
            return f"{name}:{value:#x}"
        case "dst_sel" | "src0_sel" | "src1_sel":
            return f"{name}:{_SDWA_PARTS[value]}"
        case "dst_unused":
            return f"{name}:{_SDWA_UNUSED[value]}"
        case "dfmt":
            return f"format:{value | instruction.fields['nfmt'] << 4}"
        case "blgp" if value and "mfma_f64" in instruction.name:
            return _list_text("neg", value, 3)
        case _ if not value:
            return ""
        case "scope":
            return f"scope:SCOPE_{_SCOPES[value]}"
        case "th":
            return _temporal_hint_text(instruction, value)
    is_flag = form.modifiers[name].width == 1 and name not in ("bound_ctrl", "fi")
    return name if is_flag else f"{name}:{value}"


def _temporal_hint_text(instruction: Instruction, hint: int) -> str:
    if "atomic" in instruction.name:
        return f"th:TH_ATOMIC_{_ATOMIC_HINTS[hint]}"
    kind = "STORE" if "store" in instruction.name else "LOAD"
    if hint != 3:
        return f"th:TH_{kind}_{_ACCESS_HINTS[hint]}"
    if _SCOPES[instruction.fields["scope"]] == "SYS":
        return f"th:TH_{kind}_BYPASS"
    return "th:TH_STORE_WB" if kind == "STORE" else "th:TH_LOAD_LU"


def _dpp_text(control: int) -> str:
    if control < 0x100:
        return f"quad_perm:[{','.join(str(control >> 2 * n & 3) for n in range(4))}]"
    return _DPP_NAMES.get(control) or f"{_DPP_ROW_MOVES[control >> 4]}:{control & 15}"


def _per_source_text(instruction: Instruction, form: Form, name: str, value: int) -> str:
    is_mix = "_mix" in instruction.name
    is_packed = instruction.encoding in (Encoding.VOP3P, Encoding.MATRIX)
    if name.startswith("neg") and (is_mix or not is_packed):
        return ""  # written round the operand
    length = form.op_sel_length or sum(slot.role.startswith("src") for slot in form.slots)
    if not is_packed:  # the last entry is for the destination
        value = value & (1 << length - 1) - 1 | value >> 3 << length - 1
    every = (1 << length) - 1
    selects_high = name == "op_sel_hi" and not is_mix and "mfma_scale" not in instruction.name
    if value & every == (every if selects_high else 0):
        return ""
    return _list_text("neg_lo" if name == "neg" else name, value, length)


def _list_text(name: str, value: int, length: int) -> str:
    return f"{name}:[{','.join(str(value >> n & 1) for n in range(length))}]"
