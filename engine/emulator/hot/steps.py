"""Instructions whose register numbers and constants are known while their code is written.

Registers are named by location: an SGPR by its number, and a vector register by FIRST_VGPR plus
its place in the wave. A set of them is an int with a bit for each.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from engine.emulator.codegen.function import Routine
from engine.emulator.codegen.pointers import Pointer
from engine.emulator.codegen.values import I64, U64, Type, Value
from engine.emulator.handlers.context import Context
from engine.emulator.handlers.form import RECORD, Form
from engine.emulator.handlers.registry import DEFINITIONS
from engine.emulator.state import SGPR_OFFSET, VGPR_BYTES, WAVE
from engine.isa.instruction import File

FIRST_VGPR = 512
# These differ from process to process, so they stay in the record.
HOST_INPUTS = ("next_address", "jump_table")


class Step(NamedTuple):
    """An instruction that has a handler."""

    position: int  # the index of its record
    form: Form
    slots: Sequence[int]
    handler: Routine

    def slot(self, name: str) -> int | None:
        names = self.form.slot_names
        return self.slots[names.index(name)] if name in names else None

    @property
    def locations(self) -> dict[str, int]:
        """Of the first register of each operand that is in registers."""
        return {
            shape.role: (slot - SGPR_OFFSET) // 4
            if shape.file == File.SGPR
            else FIRST_VGPR + (slot - WAVE.itemsize) // VGPR_BYTES
            for shape, slot in zip(self.form.shapes, self.slots, strict=False)
            if shape.file in (File.SGPR, File.VGPR)
        }


def span(first: int, count: int) -> int:
    return (1 << count) - 1 << first


def members(registers: int) -> Iterator[int]:
    while registers:
        yield (registers & -registers).bit_length() - 1
        registers &= registers - 1


class StepContext(Context):
    """For a function whose record is that of the instruction at `start`."""

    def __init__(self, step: Step, start: int) -> None:
        super().__init__(step.form)
        self.step, self.start = step, start

    @property
    def record(self) -> Pointer:
        return super().record + (self.step.position - self.start) * RECORD.itemsize

    def plain_record(self, record_count: int) -> Pointer:
        """Copies that keep their handlers follow a program's records."""
        return self.record + record_count * RECORD.itemsize

    def input(self, name: str, type: Type = U64) -> Value:
        if name in HOST_INPUTS:
            return super().input(name, type)
        return type(self.step.slot(name) or 0)

    @property
    def index(self) -> Value:
        return I64(self.step.position)

    def write_definition(self) -> None:
        DEFINITIONS[self.form.name].write(self)
