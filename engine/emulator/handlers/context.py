"""What a handler is written against: operands by role, EXEC, and the ways to leave."""

from collections.abc import Callable, Sequence

from engine.emulator.codegen.flow import first_match, leave, when
from engine.emulator.codegen.function import Unsupported, current
from engine.emulator.codegen.maths import join, split, to_conditions, to_mask, where
from engine.emulator.codegen.pointers import Pointer
from engine.emulator.codegen.values import I32, I64, U32, U64, Type, Value, emit
from engine.emulator.handlers.form import RECORD, VECTOR_ALU, Form, Shape
from engine.emulator.handlers.mode import GPR_INDEXING_BIT, Mode
from engine.emulator.handlers.wave import Wave
from engine.emulator.state import (
    EXEC,
    FLAT_SCRATCH_BASE,
    M0,
    PRIVATE_APERTURE,
    SHARED_APERTURE,
    VCC,
    VGPR_BYTES,
    WAVE,
    Stop,
)
from engine.isa.instruction import File, Special

_SPECIAL_CONSTANTS: dict[int, int] = {
    Special.NULL: 0,
    Special.POPS_EXITING_WAVE_ID: 0,
    Special.FLAT_SCRATCH_BASE_LO: FLAT_SCRATCH_BASE,
    Special.FLAT_SCRATCH_BASE_HI: FLAT_SCRATCH_BASE >> 32,
    Special.SHARED_BASE: SHARED_APERTURE,
    Special.SHARED_LIMIT: SHARED_APERTURE | 0xFFFF_FFFF,
    Special.PRIVATE_BASE: PRIVATE_APERTURE,
    Special.PRIVATE_LIMIT: PRIVATE_APERTURE | 0xFFFF_FFFF,
}
_INDEXING_BITS = {"src0": 12, "src1": 13, "src2": 14, "dst": 15}  # of M0


class Context:
    """The handler of one form, while it is being written."""

    def __init__(self, form: Form) -> None:
        self.form = form
        self.arch = form.setting.arch
        self.lanes = form.setting.lanes
        self.wave = Wave("%p0")
        self.mode = Mode(self.wave, form.setting.unusual_mode)
        self._shapes = {shape.role: shape for shape in form.shapes}
        self._slots = form.slot_names
        self._fields = dict(form.fields)

    @property
    def record(self) -> Pointer:
        return Pointer("%p1")

    def has(self, role_or_field: str) -> bool:
        return role_or_field in self._slots or role_or_field in self._fields

    def field(self, name: str, default: int = 0) -> int:
        return self._fields.get(name, default)

    def shape(self, role: str) -> Shape:
        if role not in self._shapes:
            raise Unsupported(f"it lacks its {role} operand")
        return self._shapes[role]

    def is_vector(self, role: str) -> bool:
        return self.shape(role).file == File.VGPR

    def _record_field(self, name: str) -> Pointer:
        return self.record + RECORD.fields[name][1]  # type: ignore[index]

    def input(self, name: str, type: Type = U64) -> Value:
        """A number from the record, or 0 if the instruction has none of that name."""
        if name not in self._slots:
            return type(0)
        return (self._record_field("slots") + 8 * self._slots.index(name)).load(type)

    @property
    def index(self) -> Value:
        return self._record_field("index").load(U32).to(I64)

    def by_lane(self, number: Callable[[int], int]) -> Value:
        """A u32 for each lane, from its place in the wave."""
        return U32.vector(map(number, range(self.lanes)))

    @property
    def mask_type(self) -> Type:
        return Type("u", self.lanes)

    @property
    def exec_mask(self) -> Value:
        return self.wave.sgpr(EXEC).load(self.mask_type).to(U64)

    def set_exec(self, mask: Value) -> None:
        self.wave.sgpr(EXEC).store(mask.to(self.mask_type))

    @property
    def vcc_mask(self) -> Value:
        return self.wave.sgpr(VCC).load(self.mask_type).to(U64)

    @property
    def m0(self) -> Value:
        return self.wave.sgpr(M0).load(U32)

    @property
    def scc(self) -> Value:
        return self.wave["scc"] != 0

    def check_registers(self, role: str, dwords: int, file: File) -> None:
        """Only those that an operand names were checked to exist."""
        shape = self.shape(role)
        if shape.file != file or shape.dwords < dwords:
            raise Unsupported(f"its {role} operand must be {dwords} {file.name}s")

    def registers(self, role: str, dwords: int, file: File = File.VGPR) -> Pointer:
        """Where an operand's registers are."""
        self.check_registers(role, dwords, file)
        indexed = self.form.setting.indexes_vgprs and self.form.encoding in VECTOR_ALU
        if indexed and file == File.VGPR:
            enabled = self.wave["mode"].bit(GPR_INDEXING_BIT) & self.m0.bit(_INDEXING_BITS[role])
            return self.registers_past(role, where(enabled, self.m0 & 0xFF, 0))
        return self.wave + self.input(role)

    def registers_past(self, role: str, distance: Value) -> Pointer:
        """Out of range, the hardware reads v0 and drops writes. Compilers rely on it."""
        if not self.is_vector(role):
            raise Unsupported(f"its {role} operand must be a VGPR")
        size = self.shape(role).dwords * VGPR_BYTES
        moved = self.input(role) + distance.to(U64) * VGPR_BYTES
        in_range = moved + size <= self.wave["vgpr_end"].to(U64)
        spare = Pointer.on_stack(size) if role == "dst" else self.wave + WAVE.itemsize
        return Pointer.at(where(in_range, (self.wave + moved).address, spare.address))

    def read_scalar(self, role: str) -> Value:
        """The bits of an SGPR operand, constant or special source, as a u32 or a u64."""
        shape = self.shape(role)
        type = U32 if shape.dwords == 1 else U64
        if shape.file == File.CONSTANT:
            return self.input(role, type)
        if shape.file != File.SPECIAL:
            return self.registers(role, 1, File.SGPR).load(type)
        if shape.special in _SPECIAL_CONSTANTS:
            return type(_SPECIAL_CONSTANTS[shape.special])
        if shape.special == Special.SCC:
            return self.scc.to(type)
        return ((self.vcc_mask if shape.special == Special.VCCZ else self.exec_mask) == 0).to(type)

    def read_address(self, role: str) -> Value:
        """An SGPR pair that was probably written in halves, which one wide load would wait for."""
        if self.shape(role).file != File.SGPR:
            return self.read_scalar(role).to(U64)
        pair = self.registers(role, 2, File.SGPR)
        return join(pair.load(U32, volatile=True), (pair + 4).load(U32, volatile=True))

    def write_scalar(self, role: str, value: Value) -> None:
        shape = self.shape(role)
        if shape.file != File.SPECIAL:
            bits = value.bits.to(Type("u", 32 * shape.dwords))
            self.registers(role, shape.dwords, File.SGPR).store(bits)

    def read_conditions(self, role: str) -> Value:
        return to_conditions(self.read_scalar(role), self.lanes)

    def write_conditions(self, conditions: Value, mask: Value) -> None:
        """Lanes outside `mask` give 0."""
        bits = to_mask(conditions.splat(self.lanes)) & mask
        if self.has(self.conditions_role):
            self.write_scalar(self.conditions_role, bits)
        if self.form.name.startswith("v_cmpx_"):
            self.set_exec(bits)

    @property
    def conditions_role(self) -> str:
        return "sdst" if self.has("sdst") else "dst"

    def read_dwords(self, role: str) -> list[Value]:
        """Each dword of any operand, as a u32 for every lane."""
        dwords = self.shape(role).dwords
        if self.is_vector(role):
            return self.load_registers(self.registers(role, dwords), dwords)
        scalar = self.read_scalar(role)
        return [part.splat(self.lanes) for part in ([scalar] if dwords == 1 else split(scalar))]

    def read(self, role: str) -> Value:
        """The bits of any operand, as a u32 or a u64 for every lane."""
        if not self.is_vector(role):
            return self.read_scalar(role).splat(self.lanes)
        dwords = self.read_dwords(role)
        return dwords[0] if len(dwords) == 1 else join(*dwords)

    def load_registers(self, first: Pointer, count: int) -> list[Value]:
        return [(first + n * VGPR_BYTES).load(U32, self.lanes) for n in range(count)]

    def store_registers(self, first: Pointer, dwords: Sequence[Value]) -> None:
        for n, dword in enumerate(dwords):
            (first + n * VGPR_BYTES).store(dword.splat(self.lanes))

    def write_dwords(self, role: str, dwords: Sequence[Value], mask: Value | None = None) -> None:
        """Write the lanes in `mask`, by default the active ones, of a VGPR operand."""
        mask = self.exec_mask if mask is None else mask
        first = self.registers(role, len(dwords))
        with first_match() as case:
            with case(mask == (1 << self.lanes) - 1):
                self.store_registers(first, dwords)
            active = to_conditions(mask, self.lanes)
            for n, dword in enumerate(dwords):
                (first + n * VGPR_BYTES).blend(active, dword.bits)

    def write(self, role: str, value: Value, mask: Value | None = None) -> None:
        dwords = split(value) if value.type.bits == 64 else [value.bits.to(U32)]
        self.write_dwords(role, dwords, mask)

    def stop(self, reason: Stop | Value, after: bool = False) -> None:
        """Return to the scheduler, with `pc` at this instruction or just after it."""
        self.stop_at(self.index + int(after), reason)

    def stop_at(self, index: Value, reason: Stop | Value) -> None:
        self.wave["pc"] = index
        leave(reason.to(I32) if isinstance(reason, Value) else I32(reason))

    def stop_if(self, condition: Value, reason: Stop | Value) -> None:
        with when(condition, rarely=True):
            self.stop(reason)

    def spend_sync_credit(self) -> None:
        credit = self.wave["sync_credit"]
        self.stop_if(credit <= 0, Stop.SYNC)
        self.wave["sync_credit"] = credit - 1

    def run(self, record: Pointer, handler_from: Pointer | None = None) -> None:
        handler = Pointer.at((handler_from or record).load(U64))
        leave(emit(I32, 0, f"musttail call i32 {handler.name}({self.wave}, {record})"))

    def finish(self) -> None:
        """Go on to the next instruction, unless every path has left already."""
        if not current().terminated:
            self.run(self.record + RECORD.itemsize)
