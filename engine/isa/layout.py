"""The vocabulary in which bit layouts are declared."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from engine.isa.instruction import Encoding

FIRST_VGPR = 256  # the operand code of v0


class Bits:
    """A bit field. Each part is a bit or a (high, low) range, the least significant part first."""

    def __init__(
        self, *parts: int | tuple[int, int], signed: bool = False, inverted: int = 0
    ) -> None:
        self._inverted = inverted  # the bits of the value that are stored as their opposite
        self._parts = []
        self.width = 0
        for part in parts:
            high, low = (part, part) if isinstance(part, int) else part
            self._parts.append((low, (1 << high - low + 1) - 1, self.width))
            self.width += high - low + 1
        self._sign = 1 << self.width - 1 if signed else 0
        self.mask = self.place(~inverted)

    def read(self, word: int) -> int:
        value = self._inverted
        for low, mask, position in self._parts:
            value ^= (word >> low & mask) << position
        return (value ^ self._sign) - self._sign

    def place(self, value: int) -> int:
        value ^= self._inverted
        return sum((value >> position & mask) << low for low, mask, position in self._parts)

    def write(self, word: int, value: int) -> int:
        return word & ~self.mask | self.place(value)


@dataclass(frozen=True, eq=False)
class OperandField:
    """A field that names an operand."""

    bits: Bits
    vector: bool = False  # it holds a bare VGPR number instead of an operand code
    scale: int = 1
    scalar_bit: int | None = None  # when set, a vector field holds an operand code after all
    agpr_bit: int | None = None  # when set, a vector register is an AGPR


@dataclass(frozen=True, eq=False)
class Layout:
    """How a family of instructions is recognised and where it keeps its fields."""

    name: str
    encoding: Encoding
    size: int  # in bytes, without a literal
    marks: Mapping[Bits, int]  # the values that identify the layout
    opcode: Bits
    operands: Mapping[str, OperandField]  # by their usual role
    modifiers: Mapping[str, Bits] = field(default_factory=dict)  # in the order of the assembly
    opcode_limit: int | None = None  # higher opcodes are the marks of other layouts
    long_with_literal: bool = False  # a literal may follow, although it is over one dword long

    @property
    def takes_literal(self) -> bool:
        return self.size == 4 or self.long_with_literal

    @property
    def mark_mask(self) -> int:
        return sum(bits.mask for bits in self.marks)

    @property
    def mark_value(self) -> int:
        return sum(bits.place(value) for bits, value in self.marks.items())


def code_field(high: int, low: int, scale: int = 1, agpr_bit: int | None = None) -> OperandField:
    return OperandField(Bits((high, low)), scale=scale, agpr_bit=agpr_bit)


def vgpr_field(
    high: int, low: int, scalar_bit: int | None = None, agpr_bit: int | None = None
) -> OperandField:
    return OperandField(Bits((high, low)), True, scalar_bit=scalar_bit, agpr_bit=agpr_bit)


def prefix(digits: str) -> dict[Bits, int]:
    """The mark of a layout whose first dword starts with these binary digits."""
    return {Bits((31, 32 - len(digits))): int(digits, 2)}


def flags(**positions: int) -> dict[str, Bits]:
    return {name: Bits(position) for name, position in positions.items()}
