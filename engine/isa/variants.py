"""Instructions whose operands depend on their own bit fields.

The tables list each instruction with every operand present. A rule here takes that list, drops
or resizes operands, and settles the fields that only said how to read others.
"""

from collections.abc import Callable

from engine.isa.instruction import Encoding, Special
from engine.isa.layout import Layout
from engine.isa.operands import IllegalEncoding
from engine.isa.table import Slot

Fields = dict[str, int]
Slots = dict[str, Slot]  # by role
Rule = Callable[[str, Layout, int, Slots, Fields], None]

NO_BASE = 0x7F
F8F6F4_DWORDS = (8, 8, 6, 6, 4)  # by format: fp8, bf8, fp6, bf6, fp4
ROW_BROADCASTS = range(0x150, 0x160)
DPP_CONTROLS = frozenset(
    [*range(0x130), 0x130, 0x134, 0x138, 0x13C, *range(0x140, 0x144), *ROW_BROADCASTS]
) - {0x100, 0x110, 0x120}


def _change(slots: Slots, role: str, **changes: int | str) -> None:
    if role in slots:
        slots[role] = slots[role]._replace(**changes)  # type: ignore[arg-type]


def _dpp(name: str, layout: Layout, word: int, slots: Slots, fields: Fields) -> None:
    wide = any(slot.dwords > 1 and "v" in slot.accepts for slot in slots.values())
    if fields["dpp_ctrl"] not in (ROW_BROADCASTS if wide else DPP_CONTROLS):
        raise IllegalEncoding(f"{fields['dpp_ctrl']:#x} is not a DPP control that it takes")


def _sdwa(name: str, layout: Layout, word: int, slots: Slots, fields: Fields) -> None:
    if not fields.pop("named_dst", True):
        _change(slots, "dst", field="vcc")
    selects = (fields.get(select) for select in ("dst_sel", "src0_sel", "src1_sel"))
    if 7 in selects or fields.get("dst_unused") == 3:
        raise IllegalEncoding("it has a reserved SDWA selector")


def _packed(name: str, layout: Layout, word: int, slots: Slots, fields: Fields) -> None:
    if "_mix" in name:  # op_sel_hi says which sources are halves
        for n in range(3):
            if not fields["op_sel_hi"] >> n & 1:
                _change(slots, f"src{n}", type="b32")


def _mfma(name: str, layout: Layout, word: int, slots: Slots, fields: Fields) -> None:
    if name.endswith("f8f6f4"):
        for role, selector in (("src0", "cbsz"), ("src1", "blgp")):
            if fields[selector] >= len(F8F6F4_DWORDS):
                raise IllegalEncoding(f"{selector}:{fields[selector]} is not a format")
            _change(slots, role, dwords=F8F6F4_DWORDS[fields[selector]])
    for role in ("scale0", "scale1"):  # the manual allows constants, which LLVM 22 does not
        _change(slots, role, accepts="vc")


def _returning_atomic(name: str, slots: Slots, returns: int) -> None:
    """Scalar and buffer atomics return the old value in their data registers."""
    if "atomic" in name and returns:
        data = slots["data"]
        slots["dst"] = data._replace(role="dst", dwords=data.dwords >> ("cmpswap" in name))


def _smem(name: str, layout: Layout, word: int, slots: Slots, fields: Fields) -> None:
    if "soffset" not in slots:
        return
    has_offset, has_register = fields.pop("imm"), fields.pop("soffset_en")
    if not has_register and has_offset:
        del slots["soffset"]
    elif not has_register:
        _change(slots, "soffset", field="offset_register")
    if not has_offset:
        fields["offset"] = 0
    if "buffer" in name and fields["offset"] < 0:
        raise IllegalEncoding("its offset cannot be negative")
    _returning_atomic(name, slots, fields.get("glc", 0))


def _ds(name: str, layout: Layout, word: int, slots: Slots, fields: Fields) -> None:
    if name == "ds_read_b96_tr_b6":
        _change(slots, "dst", accepts="vau")


def _flat(name: str, layout: Layout, word: int, slots: Slots, fields: Fields) -> None:
    gfx12 = "th" in layout.modifiers
    if "atomic" in name and not fields["th" if gfx12 else "sc0"] & 1:
        slots.pop("dst", None)
    no_base = Special.NULL if gfx12 else NO_BASE
    if "base" in slots and layout.operands["base"].bits.read(word) == no_base:
        del slots["base"]
        if layout.encoding is not Encoding.SCRATCH:
            _change(slots, "addr", dwords=2)
    if not fields.pop("sve", True):
        del slots["addr"]


def _buffer(name: str, layout: Layout, word: int, slots: Slots, fields: Fields) -> None:
    if "addr" in slots:
        _change(slots, "addr", dwords=fields["offen"] + fields["idxen"])
        if not slots["addr"].dwords:
            del slots["addr"]
    if fields.get("lds"):
        slots.pop("dst", None)
    _returning_atomic(name, slots, fields.get("sc0", 0))


def _smem12(name: str, layout: Layout, word: int, slots: Slots, fields: Fields) -> None:
    if layout.operands["soffset"].bits.read(word) == Special.NULL:
        slots.pop("soffset", None)


RULES: dict[str, Rule] = {
    **dict.fromkeys(("vop1_dpp", "vop2_dpp", "vopc_dpp"), _dpp),
    **dict.fromkeys(("vop1_sdwa", "vop2_sdwa", "vopc_sdwa"), _sdwa),
    **dict.fromkeys(("mfma", "mfma_scale"), _mfma),
    **dict.fromkeys(("flat", "global", "scratch", "flat12", "global12", "scratch12"), _flat),
    **dict.fromkeys(("mubuf", "mtbuf"), _buffer),
    "vop3p": _packed,
    "smem": _smem,
    "smem12": _smem12,
    "ds": _ds,
}
