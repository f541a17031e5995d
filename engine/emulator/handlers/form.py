"""An instruction split in two: its form, which selects a handler, and its record's data."""

from typing import NamedTuple

import numpy as np

from engine.emulator.state import Use
from engine.isa.instruction import Encoding, File

SLOTS = 6
VECTOR_ALU = (Encoding.VOP1, Encoding.VOP2, Encoding.VOPC, Encoding.VOP3, Encoding.VOP3P)

RECORD = np.dtype(
    [
        ("handler", np.int64),
        ("index", np.uint32),
        ("to_conflict", np.uint8, len(Use)),  # see lockstep.py
        # One for each operand (a register's offset in the wave, or a constant), then each input.
        ("slots", np.uint64, SLOTS),
    ]
)


class Shape(NamedTuple):
    """An operand without its register number or value. AGPRs count as VGPRs."""

    role: str
    file: File
    dwords: int
    special: int = 0


class Setting(NamedTuple):
    """What a whole program decides for its handlers."""

    arch: str
    lanes: int
    unusual_mode: int = 0  # the float controls of MODE that may differ from the default
    indexes_vgprs: bool = False  # the program has an s_set_gpr_idx_on
    skips_vectors: bool = False  # the program has an s_setvskip
    exact_mfma: bool = False  # matrix sums are rounded as the MI300X does it
    # Matrix instructions do nothing, and loads and stores wider than a dword move nothing.
    skips_values: bool = False


class Form(NamedTuple):
    """All that a handler may depend on."""

    name: str
    encoding: Encoding
    setting: Setting
    shapes: tuple[Shape, ...]
    fields: tuple[tuple[str, int], ...]
    inputs: tuple[str, ...]  # the fields and other numbers that are read from the record

    @property
    def slot_names(self) -> list[str]:
        return [*(shape.role for shape in self.shapes), *self.inputs]
