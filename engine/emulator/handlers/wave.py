"""A WAVE as generated code sees it."""

from engine.emulator.codegen.function import current
from engine.emulator.codegen.pointers import Pointer
from engine.emulator.codegen.values import I64, U64, Type, Value
from engine.emulator.state import WAVE, Access


class Wave(Pointer):
    """`wave["scc"]` reads a field, and assigning to it writes one."""

    def field(self, name: str) -> Pointer:
        return self + WAVE.fields[name][1]  # type: ignore[index]

    def __getitem__(self, name: str) -> Value:
        return self.field(name).load(field_type(name))

    def __setitem__(self, name: str, value: Value | int) -> None:
        type = field_type(name)
        self.field(name).store(value.to(type) if isinstance(value, Value) else type(value))

    def sgpr(self, index: int) -> Pointer:
        return self.field("sgpr") + 4 * index

    @property
    def addresses(self) -> Pointer:
        return Pointer.at(self["addresses"])

    @property
    def is_traced(self) -> Value:
        return self["trace"] != 0

    def observe(
        self, index: Value, access: Access, mask: Value, lane_bytes: int, registers: Pointer
    ) -> None:
        self["moved_registers"] = registers.address
        observer = Pointer.at(self["observer"])
        arguments = [self, index.to(U64), I64(access), mask, I64(lane_bytes)]
        current().add(f"call void {observer.name}({', '.join(map(str, arguments))})")


def field_type(name: str) -> Type:
    return Type(WAVE[name].kind, 8 * WAVE[name].itemsize)
