"""Scalar instructions on a wave whose SGPRs and fields stay in host registers for a while."""

from __future__ import annotations

from engine.emulator.codegen.function import Unsupported
from engine.emulator.codegen.maths import join, split
from engine.emulator.codegen.pointers import Pointer
from engine.emulator.codegen.values import U32, U64, Type, Value
from engine.emulator.handlers.mode import Mode
from engine.emulator.handlers.wave import Wave, field_type
from engine.emulator.hot.steps import Step, StepContext, members, span
from engine.isa.instruction import File


class HeldWave(Wave):
    """Nothing reaches the wave in memory before `commit`."""

    def __init__(self) -> None:
        super().__init__("%p0")
        self.in_memory = Wave(self.name)
        self.sgprs: dict[int, Value] = {}
        self.fields: dict[str, Value] = {}
        self.read = self.written = 0
        self._written_fields: dict[str, None] = {}

    def copy(self) -> HeldWave:
        other = HeldWave()
        other.sgprs, other.fields = dict(self.sgprs), dict(self.fields)
        return other

    def __getitem__(self, name: str) -> Value:
        return self.fields[name] if name in self.fields else self.in_memory[name]

    def __setitem__(self, name: str, value: Value | int) -> None:
        type = field_type(name)
        self.fields[name] = value.to(type) if isinstance(value, Value) else type(value)
        self._written_fields[name] = None

    def __add__(self, offset: Value | int) -> Pointer:
        raise Unsupported("it needs the wave in memory")

    def sgpr(self, index: int) -> Pointer:
        return _HeldSgprs(self, index)

    def get(self, first: int, type: Type) -> Value:
        numbers = range(first, first + type.bits // 32)
        self.read |= span(first, len(numbers)) & ~self.written
        if not any(number in self.sgprs for number in numbers):
            return self.in_memory.sgpr(first).load(type)
        dwords = [
            self.sgprs[n] if n in self.sgprs else self.in_memory.sgpr(n).load(U32) for n in numbers
        ]
        return (dwords[0] if len(dwords) == 1 else join(*dwords)).view(type)

    def put(self, first: int, value: Value) -> None:
        dwords = split(value) if value.type.bits == 64 else [value.bits]
        self.sgprs.update(enumerate(dwords, first))
        self.written |= span(first, len(dwords))

    def commit(self, live: int) -> None:
        """A pair is stored as one, since a load of both halves would wait for two stores."""
        stored = self.written & live
        for number in members(stored):
            if stored >> (number & ~1) & 3 != 3:
                self.in_memory.sgpr(number).store(self.sgprs[number])
            elif number % 2 == 0:
                self.in_memory.sgpr(number).store(self.get(number, U64))
        for name in self._written_fields:
            self.in_memory[name] = self.fields[name]
        self.written, self._written_fields = 0, {}


class _HeldSgprs(Pointer):
    def __init__(self, wave: HeldWave, first: int) -> None:
        self._wave, self._first = wave, first

    def __str__(self) -> str:
        raise Unsupported("it needs the address of an SGPR")

    def load(self, type: Type, lanes: int = 0, *, volatile: bool = False) -> Value:
        if lanes or type.bits not in (32, 64):
            raise Unsupported("it reads many SGPRs")
        return self._wave.get(self._first, type)

    def store(self, value: Value, *, volatile: bool = False) -> None:
        if value.lanes or value.type.bits not in (32, 64):
            raise Unsupported("it writes many SGPRs")
        self._wave.put(self._first, value)


class ScalarContext(StepContext):
    """Raises Unsupported for a definition that needs more than SGPRs and fields."""

    wave: HeldWave

    def __init__(self, step: Step, start: int, wave: HeldWave) -> None:
        super().__init__(step, start)
        self.wave, self.mode = wave, Mode(wave, step.form.setting.unusual_mode)
        self.locations = step.locations

    def locate(self, role: str, dwords: int, file: File) -> int:
        self.check_registers(role, dwords, file)
        return self.locations[role]

    def registers(self, role: str, dwords: int, file: File = File.VGPR) -> Pointer:
        if file != File.SGPR:
            raise Unsupported("it needs the address of a VGPR")
        return self.wave.sgpr(self.locate(role, dwords, file))
