"""Host memory, addressed in bytes."""

from __future__ import annotations

from collections.abc import Sequence

from engine.emulator.codegen.function import current
from engine.emulator.codegen.maths import where
from engine.emulator.codegen.values import I64, U64, Type, Value, emit
from engine.support.disk_cache import digest


class Pointer:
    """A host address. Nothing is assumed about its alignment."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __str__(self) -> str:
        return f"ptr {self.name}"

    @staticmethod
    def at(address: Value) -> Pointer:
        return Pointer(current().assign(f"inttoptr {address} to ptr"))

    @staticmethod
    def on_stack(size: int) -> Pointer:
        return Pointer(current().reserve(f"[{size} x i8], align 64"))

    @staticmethod
    def to_table(type: Type, numbers: Sequence[float]) -> Pointer:
        """A constant array."""
        elements = ", ".join(str(type(number)) for number in numbers)
        array = f"[{len(numbers)} x {type.llvm()}] [{elements}]"
        name = f"@table.{digest(array)}"
        current().globals.add(f"{name} = private constant {array}, align 64")
        return Pointer(name)

    @property
    def address(self) -> Value:
        return emit(U64, 0, f"ptrtoint {self} to i64")

    def __add__(self, offset: Value | int) -> Pointer:
        wide = offset.to(I64) if isinstance(offset, Value) else I64(offset)
        return Pointer(current().assign(f"getelementptr i8, {self}, {wide}"))

    def load(self, type: Type, lanes: int = 0, *, volatile: bool = False) -> Value:
        """`volatile` keeps LLVM from merging this load with its neighbours."""
        opcode = "load volatile" if volatile else "load"
        return emit(type, lanes, f"{opcode} {type.llvm(lanes)}, {self}, align 1")

    def store(self, value: Value, *, volatile: bool = False) -> None:
        current().add(f"{'store volatile' if volatile else 'store'} {value}, {self}, align 1")

    def blend(self, active: Value, value: Value) -> None:
        """Rewrites the other lanes. LLVM would make that a masked store, which some CPUs are very
        slow at, if the load were not volatile."""
        self.store(where(active, value, self.load(value.type, active.lanes, volatile=True)))

    def prefetch(self) -> None:
        current().add(f"call void @llvm.prefetch({self}, i32 0, i32 2, i32 1)")

    def load_where(self, active: Value, type: Type) -> Value:
        vector = type.llvm(active.lanes)
        arguments = f"ptr align 1 {self.name}, {active}, {vector} zeroinitializer"
        return emit(type, active.lanes, f"call {vector} @llvm.masked.load({arguments})")

    def store_where(self, active: Value, value: Value) -> None:
        current().add(f"call void @llvm.masked.store({value}, ptr align 1 {self.name}, {active})")

    def gather(self, type: Type, offsets: Value) -> Value:
        """One element from each of a vector of signed byte offsets."""
        lanes = offsets.lanes
        pointers = current().assign(f"getelementptr i8, {self}, {offsets}")
        everywhere = f"<{lanes} x i1> splat (i1 true), {type.llvm(lanes)} poison"
        arguments = f"<{lanes} x ptr> align 1 {pointers}, {everywhere}"
        return emit(type, lanes, f"call {type.llvm(lanes)} @llvm.masked.gather({arguments})")
