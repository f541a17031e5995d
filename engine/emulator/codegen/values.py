"""Typed scalars and vectors whose operators emit LLVM IR.

Both sides of an operator have one type; a Python number takes the other side's, and a scalar is
repeated to match a vector. The type decides between signed, unsigned and float instructions.
"""

from __future__ import annotations

import struct
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from engine.emulator.codegen.function import current

_FLOAT_NAMES = {16: "half", 32: "float", 64: "double"}
_FLOAT_CODES = {16: "<e", 32: "<f", 64: "<d"}


@dataclass(frozen=True)
class Type:
    """An element type. Calling it makes a constant: `F32(0.5)`."""

    kind: str  # u, i or f
    bits: int

    def __call__(self, number: float) -> Value:
        return Value(self, self.literal(number))

    def __repr__(self) -> str:
        return f"{self.kind}{self.bits}"

    @property
    def is_float(self) -> bool:
        return self.kind == "f"

    @property
    def is_signed(self) -> bool:
        return self.kind == "i"

    @property
    def unsigned(self) -> Type:
        return Type("u", self.bits)

    @property
    def signed(self) -> Type:
        return Type("i", self.bits)

    @property
    def mantissa_bits(self) -> int:
        return {16: 10, 32: 23, 64: 52}[self.bits]

    def llvm(self, lanes: int = 0) -> str:
        element = _FLOAT_NAMES[self.bits] if self.is_float else f"i{self.bits}"
        return f"<{lanes} x {element}>" if lanes else element

    def literal(self, number: float) -> str:
        if not self.is_float:
            assert number == int(number), f"{number} is no {self}"
            half_range = 1 << self.bits - 1
            return str((int(number) + half_range) % (2 * half_range) - half_range)
        code = _FLOAT_CODES[self.bits]
        (rounded,) = struct.unpack(code, struct.pack(code, number))
        return "0x" + struct.pack(">d", rounded).hex()

    def vector(self, numbers: Iterable[float]) -> Value:
        elements = [f"{self.llvm()} {self.literal(number)}" for number in numbers]
        return Value(self, f"<{', '.join(elements)}>", len(elements))


BOOL = Type("u", 1)
U8, U16, U32, U64 = (Type("u", bits) for bits in (8, 16, 32, 64))
I8, I16, I32, I64 = (Type("i", bits) for bits in (8, 16, 32, 64))
F16, F32, F64 = (Type("f", bits) for bits in (16, 32, 64))


class Value:
    """A scalar (`lanes` is 0) or a vector. A float comparison with NaN is false, except `!=`."""

    __slots__ = ("lanes", "name", "type")

    def __init__(self, type: Type, name: str, lanes: int = 0) -> None:
        self.type = type
        self.name = name
        self.lanes = lanes

    def __str__(self) -> str:
        return f"{self.llvm_type} {self.name}"

    def __bool__(self) -> bool:
        raise TypeError("a value is not known until run time: use where() or when()")

    @property
    def llvm_type(self) -> str:
        return self.type.llvm(self.lanes)

    def splat(self, lanes: int) -> Value:
        """This scalar in every lane."""
        if self.lanes == lanes:
            return self
        assert not self.lanes, f"{self.lanes} lanes are not {lanes}"
        if self.name.startswith("%"):
            vector = self.type.llvm(lanes)
            first = emit(self.type, lanes, f"insertelement {vector} poison, {self}, i32 0")
            zeros = f"<{lanes} x i32> zeroinitializer"
            result = emit(self.type, lanes, f"shufflevector {first}, {vector} poison, {zeros}")
        else:
            result = Value(self.type, f"splat ({self})", lanes)
        return result.made_by("splat", self)

    def made_by(self, operation: str, operands: object) -> Value:
        current().origins[operation, str(self)] = operands
        return self

    def origin(self, operation: str) -> Any:
        """What `made_by` noted of this value, or None."""
        return current().origins.get((operation, str(self)))

    def view(self, type: Type) -> Value:
        """The same bits as another type. The lane count changes if the width does."""
        lanes = self.lanes
        if type.bits != self.type.bits:
            count = max(self.lanes, 1) * self.type.bits // type.bits
            lanes = 0 if count == 1 else count
        if type.llvm(lanes) == self.llvm_type:
            return Value(type, self.name, lanes)
        if (source := self.origin("view")) is not None:
            return source.view(type)
        return emit(type, lanes, f"bitcast {self} to {type.llvm(lanes)}").made_by("view", self)

    def to(self, type: Type) -> Value:
        """Convert as C does. A float must be in range of an integer type: see `saturate_to`."""
        source = self.type
        if source.is_float != type.is_float:
            to_float = "sitofp" if source.is_signed else "uitofp"
            to_integer = "fptosi" if type.is_signed else "fptoui"
            opcode = to_float if type.is_float else to_integer
        elif source.bits == type.bits:
            return self.view(type)
        elif source.bits > type.bits:
            opcode = "fptrunc" if type.is_float else "trunc"
        else:
            opcode = {"f": "fpext", "i": "sext", "u": "zext"}[source.kind]
        return emit(type, self.lanes, f"{opcode} {self} to {type.llvm(self.lanes)}")

    @property
    def bits(self) -> Value:
        return self.view(self.type.unsigned)

    @property
    def signed(self) -> Value:
        return self.view(self.type.signed)

    def field(self, start: int, width: int) -> Value:
        """`width` bits from bit `start`, extended as the type is signed or not."""
        if self.type.is_signed:
            return self << (self.type.bits - start - width) >> (self.type.bits - width)
        return self >> start & (1 << width) - 1

    def bit(self, position: Operand) -> Value:
        return (self >> position & 1) != 0

    def shuffle(self, sources: Iterable[int], second: Value | None = None) -> Value:
        """Lane n of the result is lane `sources[n]` of this vector followed by `second`."""
        indexes = [f"i32 {source}" for source in sources]
        mask = f"<{len(indexes)} x i32> <{', '.join(indexes)}>"
        other = f"{self.llvm_type} poison" if second is None else second
        return emit(self.type, len(indexes), f"shufflevector {self}, {other}, {mask}")

    def __getitem__(self, lane: Operand) -> Value:
        index = lane if isinstance(lane, Value) else U32(lane)
        return emit(self.type, 0, f"extractelement {self}, {index}")

    def _opcode(self, unsigned: str, signed: str, floating: str) -> str:
        return {"u": unsigned, "i": signed, "f": floating}[self.type.kind]

    def __add__(self, other: Operand) -> Value:
        return _binary(self._opcode("add", "add", "fadd"), self, other)

    def __sub__(self, other: Operand) -> Value:
        return _binary(self._opcode("sub", "sub", "fsub"), self, other)

    def __mul__(self, other: Operand) -> Value:
        return _binary(self._opcode("mul", "mul", "fmul"), self, other)

    def __truediv__(self, other: Operand) -> Value:
        return _binary("fdiv", self, other)

    def __floordiv__(self, divisor: int) -> Value:
        """Unsigned, and by a constant only, so that the host cannot trap."""
        assert divisor > 0
        return _binary("udiv", self, divisor)

    def __mod__(self, divisor: int) -> Value:
        assert divisor > 0
        return _binary("urem", self, divisor)

    def __and__(self, other: Operand) -> Value:
        return _binary("and", self, other)

    def __or__(self, other: Operand) -> Value:
        return _binary("or", self, other)

    def __xor__(self, other: Operand) -> Value:
        return _binary("xor", self, other)

    __radd__, __rmul__, __rand__, __ror__, __rxor__ = __add__, __mul__, __and__, __or__, __xor__

    def __rsub__(self, other: float) -> Value:
        return self.type(other) - self

    def __rtruediv__(self, other: float) -> Value:
        return self.type(other) / self

    def _shift_count(self, count: Operand) -> Operand:
        """Counts of any integer type wrap at the width, as they do on the GPU."""
        wrapped = count & self.type.bits - 1  # type: ignore[operator]
        return wrapped.to(self.type) if isinstance(wrapped, Value) else wrapped

    def __lshift__(self, count: Operand) -> Value:
        return _binary("shl", self, self._shift_count(count))

    def __rshift__(self, count: Operand) -> Value:
        return _binary("ashr" if self.type.is_signed else "lshr", self, self._shift_count(count))

    def __rlshift__(self, other: int) -> Value:
        return self.type(other) << self

    def __invert__(self) -> Value:
        return self ^ -1

    def __neg__(self) -> Value:
        return emit(self.type, self.lanes, f"fneg {self}") if self.type.is_float else 0 - self

    def __abs__(self) -> Value:
        if self.type.is_float:
            return intrinsic("fabs", self)
        return intrinsic("abs", self, flags=[BOOL(0)])

    def _compare(self, relation: str, other: Operand) -> Value:
        left, right = unify(self, other)
        if relation in ("eq", "ne"):
            floating = "fcmp oeq" if relation == "eq" else "fcmp une"
            opcode = self._opcode(f"icmp {relation}", f"icmp {relation}", floating)
        else:
            opcode = self._opcode("icmp u", "icmp s", "fcmp o") + relation
        return emit(BOOL, left.lanes, f"{opcode} {left}, {right.name}")

    def __eq__(self, other: Operand) -> Value:  # type: ignore[override]
        return self._compare("eq", other)

    def __ne__(self, other: Operand) -> Value:  # type: ignore[override]
        return self._compare("ne", other)

    def __lt__(self, other: Operand) -> Value:
        return self._compare("lt", other)

    def __le__(self, other: Operand) -> Value:
        return self._compare("le", other)

    def __gt__(self, other: Operand) -> Value:
        return self._compare("gt", other)

    def __ge__(self, other: Operand) -> Value:
        return self._compare("ge", other)


Operand = Value | int | float


def emit(type: Type, lanes: int, expression: str) -> Value:
    return Value(type, current().assign(expression), lanes)


def unify(*operands: Operand) -> list[Value]:
    """The operands as values of one type and lane count."""
    values = [operand for operand in operands if isinstance(operand, Value)]
    type = values[0].type
    assert all(value.type == type for value in values), [value.type for value in values]
    lanes = max(value.lanes for value in values)
    return [(item if isinstance(item, Value) else type(item)).splat(lanes) for item in operands]


def _binary(opcode: str, first: Value, second: Operand) -> Value:
    left, right = unify(first, second)
    return emit(left.type, left.lanes, f"{opcode} {left}, {right.name}")


def intrinsic(
    name: str, *operands: Operand, flags: Sequence[Value] = (), returns: Type | None = None
) -> Value:
    """Call `llvm.NAME` on operands of one type. LLVM declares it from the call."""
    values = unify(*operands)
    type, lanes = returns or values[0].type, values[0].lanes
    arguments = ", ".join(map(str, [*values, *flags]))
    return emit(type, lanes, f"call {type.llvm(lanes)} @llvm.{name}({arguments})")
