"""What each instruction of a launch cost."""

from collections.abc import Iterable
from typing import NamedTuple

from engine.isa import disassemble
from engine.isa.instruction import Instruction


class ProfileRow(NamedTuple):
    offset: int
    text: str
    executions: int
    stall_cycles: int


def profile_of(
    instructions: Iterable[Instruction], executions: Iterable[float], stall_cycles: Iterable[float]
) -> list[ProfileRow]:
    return [
        ProfileRow(item.offset, disassemble(item), round(count), round(stalls))
        for item, count, stalls in zip(instructions, executions, stall_cycles, strict=False)
        if count > 0
    ]
