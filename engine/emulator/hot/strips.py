"""Vector instructions on a strip of a wave's lanes, whose values stay in host registers."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from engine.emulator.codegen.flow import first_match, repeat, when
from engine.emulator.codegen.function import Unsupported, current
from engine.emulator.codegen.maths import split, to_conditions, to_mask
from engine.emulator.codegen.pointers import Pointer
from engine.emulator.codegen.values import U32, U64, Type, Value
from engine.emulator.hot.scalars import HeldWave, ScalarContext
from engine.emulator.hot.steps import FIRST_VGPR, Step, members, span
from engine.emulator.state import VCC, VGPR_BYTES, WAVE
from engine.isa.instruction import File


class Strip:
    """`lanes` lanes from lane `first`. Inactive ones are computed too, and left out when stored."""

    def __init__(self, first: Value, lanes: int, exec_mask: Value) -> None:
        self.first, self.lanes = first, lanes
        self._registers = Pointer("%p0") + first.to(U64) * 4
        self.active = self.part_of(exec_mask)
        self.invariants: list[str] | None = None  # lines to go before the loop, if scalars can
        self.values: dict[int, Value] = {}
        self.conditions: dict[int, Value] = {}  # by the set of SGPRs that will hold their mask
        self.read = self.written = self.conditions_read = 0

    def part_of(self, mask: Value) -> Value:
        return (mask.to(U64) >> self.first).to(Type("u", self.lanes)).to(U64)

    def in_memory(self, location: int) -> Pointer:
        return self._registers + (WAVE.itemsize + (location - FIRST_VGPR) * VGPR_BYTES)

    def get(self, location: int) -> Value:
        if location not in self.values:
            self.values[location] = self.in_memory(location).load(U32, self.lanes)
            self.read |= 1 << location
        return self.values[location]

    def put(self, location: int, value: Value) -> None:
        self.values[location] = value.bits.splat(self.lanes)
        self.written |= 1 << location

    def results(self, kept: int) -> dict[int, Value]:
        return {location: self.values[location] for location in members(self.written & kept)}

    def store(self, kept: int) -> None:
        if not self.written & kept:
            return
        with first_match() as case:
            with case(self.active == (1 << self.lanes) - 1):
                for location, value in self.results(kept).items():
                    self.in_memory(location).store(value)
            active = to_conditions(self.active, self.lanes)
            for location, value in self.results(kept).items():
                self.in_memory(location).blend(active, value)

    def forget_conditions(self, sgprs: int) -> None:
        self.conditions = {key: old for key, old in self.conditions.items() if not key & sgprs}

    def put_conditions(self, sgprs: int, conditions: Value) -> None:
        self.forget_conditions(sgprs)
        self.conditions[sgprs] = conditions.splat(self.lanes)


@contextmanager
def active_strips(wave_lanes: int, lanes: int, exec_mask: Value) -> Iterator[Strip]:
    with repeat(wave_lanes, step=lanes, type=U64) as first:
        strip = Strip(first, lanes, exec_mask)
        with when(strip.active != 0):
            yield strip


class StripContext(ScalarContext):
    """Raises Unsupported for a definition in which lanes are not each on their own."""

    def __init__(self, step: Step, wave: HeldWave, strip: Strip) -> None:
        super().__init__(step, step.position, wave)
        self._whole, self._strip = ScalarContext(step, step.position, wave), strip
        self.lanes = strip.lanes

    def by_lane(self, number: Callable[[int], int]) -> Value:
        table = Pointer.to_table(U32, [number(lane) for lane in range(self._whole.lanes)])
        return (table + self._strip.first * 4).load(U32, self.lanes)

    @property
    def exec_mask(self) -> Value:
        return self._strip.active

    @property
    def vcc_mask(self) -> Value:
        return to_mask(self._conditions_in(VCC, self._whole.lanes // 32)) & self.exec_mask

    def read_scalar(self, role: str) -> Value:
        return self._whole.read_scalar(role)

    def read_conditions(self, role: str) -> Value:
        if self.shape(role).file != File.SGPR:
            return to_conditions(self._strip.part_of(self.read_scalar(role)), self.lanes)
        return self._conditions_in(self.locations[role], self.shape(role).dwords)

    def _conditions_in(self, first: int, dwords: int) -> Value:
        strip, sgprs = self._strip, span(first, dwords)
        strip.conditions_read |= sgprs
        if sgprs in strip.conditions:
            return strip.conditions[sgprs]
        mask = self.wave.copy().get(first, Type("u", 32 * dwords))
        return to_conditions(strip.part_of(mask), self.lanes)

    def read(self, role: str) -> Value:
        lines = self._strip.invariants
        if self.is_vector(role) or lines is None:
            return super().read(role)
        with current().diverted(lines):
            value = super().read(role)
            return value.made_by("join", split(value)) if value.type == U64 else value

    def read_dwords(self, role: str) -> list[Value]:
        if not self.is_vector(role):
            value = self.read(role)
            return split(value) if value.type == U64 else [value]
        return [self._strip.get(self.locations[role] + n) for n in range(self.shape(role).dwords)]

    def write_dwords(self, role: str, dwords: Sequence[Value], mask: Value | None = None) -> None:
        self._check_mask(mask)
        for location, dword in enumerate(dwords, self.locate(role, len(dwords), File.VGPR)):
            self._strip.put(location, dword)

    def write_conditions(self, conditions: Value, mask: Value) -> None:
        self._check_mask(mask)
        if self.form.name.startswith("v_cmpx_"):
            raise Unsupported("it changes EXEC")
        shape = self.shape(self.conditions_role)
        if shape.file != File.SPECIAL:
            first = self.locate(shape.role, shape.dwords, File.SGPR)
            self._strip.put_conditions(span(first, shape.dwords), conditions)

    def _check_mask(self, mask: Value | None) -> None:
        if mask is not None and mask is not self.exec_mask:
            raise Unsupported("it chooses its lanes")
