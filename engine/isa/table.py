"""The opcode tables, which `python -m tools.generate_tables` derives from LLVM."""

import json
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

from engine.isa import gfx9, gfx12
from engine.isa.layout import Bits, Layout

TABLE_FOLDER = Path(__file__).with_name("tables")


class Family(NamedTuple):
    """Targets that share their layouts and a table."""

    name: str
    arches: tuple[str, ...]
    layouts: tuple[Layout, ...]
    rows_unknown_to_llvm: tuple[dict[str, Any], ...] = ()


FAMILIES = (
    Family("gfx9", ("gfx942", "gfx950"), gfx9.LAYOUTS),
    Family("gfx12", ("gfx1251",), gfx12.LAYOUTS, (gfx12.WMMA_F64_ROW,)),
)


class Slot(NamedTuple):
    """An operand of an opcode."""

    role: str
    field: str  # a key of Layout.operands, or the implicit `vcc` or `literal`
    dwords: int  # 0 for a plain number, which is decoded as a field
    type: str
    # Some of v (VGPR), a (AGPR), s (SGPR), c (inline constant), l (literal), u (unaligned tuple)
    accepts: str


class Form:
    """What some opcodes have in common: everything but their numbers and names."""

    def __init__(self, layout: Layout, row: dict[str, Any]) -> None:
        self.layout = layout
        self.suffix: str = row["suffix"]
        self.example = int(row["example"], 16)  # a valid word, but for its opcode
        self.fixed_mask = int(row["fixed"], 16)  # the bits that must be as in the example
        self.modifier_mask = int(row["modifiers"], 16)
        self.op_sel_length: int = row.get("op_sel_length", 0)
        self.integer_source: int | None = row.get("integer_source")  # its neg is written sext
        self._operands: str = row["operands"]

    @cached_property
    def slots(self) -> tuple[Slot, ...]:
        """In the order of the assembly."""
        columns = (text.split(":") for text in self._operands.split())
        return tuple(Slot(role, field, int(n), *rest) for role, field, n, *rest in columns)

    @cached_property
    def modifiers(self) -> dict[str, Bits]:
        """Those that may vary, and the flags that must be set."""
        required = self.example & self.fixed_mask
        return {
            name: bits
            for name, bits in self.layout.modifiers.items()
            if bits.mask & self.modifier_mask or (bits.width == 1 and bits.mask & required)
        }


@dataclass(frozen=True)
class Table:
    layouts: tuple[Layout, ...]
    opcodes: dict[str, dict[int, tuple[str, Form]]]  # mnemonic and form, by layout and opcode

    @property
    def mnemonics(self) -> set[str]:
        return {name for opcodes in self.opcodes.values() for name, _ in opcodes.values()}


@cache
def load_table(arch: str) -> Table:
    family = next((family for family in FAMILIES if arch in family.arches), None)
    if family is None:
        raise ValueError(f"there is no opcode table for {arch}")
    layouts = {layout.name: layout for layout in family.layouts}
    table = Table(family.layouts, {name: {} for name in layouts})
    generated = json.loads((TABLE_FOLDER / f"{family.name}.json").read_text())["forms"]
    for row in (*generated, *family.rows_unknown_to_llvm):
        if arch in row["arches"]:
            form = Form(layouts[row["layout"]], row)
            for name, opcode in row["opcodes"].items():
                table.opcodes[row["layout"]][opcode] = (name, form)
    return table
