"""Which registers each instruction reads and writes, and which of them are read again."""

import re
from collections.abc import Sequence
from enum import Enum, auto
from functools import cache
from typing import NamedTuple

from engine.emulator.codegen.function import Routine, Unsupported, writing
from engine.emulator.codegen.values import U32, U64
from engine.emulator.handlers.form import VECTOR_ALU, Form
from engine.emulator.hot.nans import has_float_arithmetic
from engine.emulator.hot.scalars import HeldWave, ScalarContext
from engine.emulator.hot.steps import FIRST_VGPR, Step, span
from engine.emulator.hot.strips import Strip, StripContext
from engine.emulator.state import EXEC, M0, SGPR_OFFSET, VCC, VGPR_BYTES, WAVE
from engine.isa.instruction import File

SGPRS, EXEC_PAIR = span(0, FIRST_VGPR), span(EXEC, 2)
EVERYTHING = span(0, FIRST_VGPR + 1024)
_ALWAYS_LIVE = span(M0, 4)
# In a trial, each operand has this many registers to itself, past the real ones.
_ROOM, _FIRST_SPARE = 32, 128
_READS_ANY = re.compile(r"movrel|swaprel|_fork|_join|s_setpc|s_swappc|s_call")
_FILLS_DST = re.compile(
    r"(global|flat|buffer|scratch|s)_load_(dword(x\d+)?|[us]byte|[us]short)$"
    r"|ds_read(2|2st64)?_[bui]\d+$"
)
# Hosts convert halves faster to and from memory, as the handlers do, than between registers.
_HALF_ARITHMETIC = re.compile(r"v_(pk_add|pk_mul|pk_fmac?|fma)_f16")
_IGNORES_VCC = re.compile(r"(global|flat|buffer|scratch|ds|s)_(?!cbranch_vcc|getreg)|v_mfma|v_read")


class Kind(Enum):
    SCALAR = auto()  # it needs only SGPRs and fields of the wave
    LANEWISE = auto()
    OTHER = auto()


class Effects(NamedTuple):
    kind: Kind
    reads: int
    overwrites: int  # of a vector register, the active lanes. OTHER may change more.
    reads_conditions: int = 0  # SGPRs from which each lane takes its own bit
    changes_exec: bool = False


def effects_of(step: Step | None) -> Effects:
    if step is None:  # the launch ends here
        return Effects(Kind.OTHER, 0, 0)
    trial, moves = _trial(step.form, step.handler)
    if trial is None:
        return _by_operands(step)
    locations = step.locations

    def moved(registers: int) -> int:
        real = registers & span(0, _FIRST_SPARE)
        for role, spare in moves.items():
            real |= (registers >> spare & span(0, _ROOM)) << locations[role]
        return real

    reads, overwrites, conditions = map(moved, trial[1:4])
    changes_exec = bool(overwrites & EXEC_PAIR)
    if changes_exec and trial.kind == Kind.LANEWISE:
        return _by_operands(step)
    return Effects(trial.kind, reads, overwrites, conditions, changes_exec)


@cache
def _trial(form: Form, handler: Routine) -> tuple[Effects | None, dict[str, int]]:
    """Write the definition on spare registers and throw the code away. Gives its effects, unless
    it is of Kind.OTHER, and where each operand was."""
    is_scalar = form.encoding.name.startswith("SOP")
    is_arithmetic = form.encoding in VECTOR_ALU and not _HALF_ARITHMETIC.match(form.name)
    if not (is_scalar or is_arithmetic):
        return None, {}
    spares = [_FIRST_SPARE + _ROOM * n for n in range(len(form.slot_names))]
    for n, shape in enumerate(form.shapes):
        is_vector = shape.file == File.VGPR
        spares[n] = (
            WAVE.itemsize + spares[n] * VGPR_BYTES if is_vector else SGPR_OFFSET + 4 * spares[n]
        )
    step, wave = Step(0, form, spares, handler), HeldWave()
    try:
        with writing(handler) as function:
            if is_scalar:
                ScalarContext(step, 0, wave).write_definition()
                branches = function.terminated or any(line.endswith(":") for line in function.lines)
                fits = not branches and not has_float_arithmetic(function.lines)
                fits &= wave.fields.keys() <= {"scc", "time_bias"}
                effects = Effects(Kind.SCALAR, wave.read, wave.written)
            else:
                strip = Strip(U32(0), form.setting.lanes, U64(0))
                StripContext(step, wave, strip).write_definition()
                fits = not (wave.written or wave.fields)
                written = strip.written | sum(strip.conditions)
                reads = strip.read | wave.read
                effects = Effects(Kind.LANEWISE, reads, written, strip.conditions_read)
    except Unsupported:
        return None, {}
    return effects if fits and not function.callees else None, step.locations


def _by_operands(step: Step) -> Effects:
    name, shapes, locations = step.form.name, step.form.shapes, step.locations
    if _READS_ANY.search(name):
        return Effects(Kind.OTHER, EVERYTHING, 0, changes_exec=True)
    named = {s.role: span(locations[s.role], s.dwords) for s in shapes if s.role in locations}
    changes_exec = "cmpx" in name or any(registers & EXEC_PAIR for registers in named.values())
    fills_dst = _FILLS_DST.match(name) and not dict(step.form.fields).get("lds")
    overwrites = named.pop("dst", 0) if fills_dst else 0
    has_special = any(shape.file == File.SPECIAL for shape in shapes)
    reads = 0 if _IGNORES_VCC.match(name) and not has_special else span(VCC, 2)
    for registers in named.values():
        reads |= registers
    return Effects(Kind.OTHER, reads, overwrites, changes_exec=changes_exec)


def live_after(effects: Sequence[Effects], successors: Sequence[Sequence[int]]) -> list[int]:
    """For each instruction, the registers whose values may yet be read.

    A vector write hides an earlier one only if EXEC has not changed between them.
    """
    count = len(effects)
    live, ever_read, after = [0] * count, [0] * count, [0] * count
    is_settled = False
    while not is_settled:
        is_settled = True
        for index in reversed(range(count)):
            own, later, read_later = effects[index], _ALWAYS_LIVE, 0
            for following in successors[index]:
                later |= live[following]
                read_later |= ever_read[following]
            after[index], reads = later, own.reads | own.reads_conditions
            read_later |= reads & ~SGPRS
            before = later & ~own.overwrites | reads | (read_later if own.changes_exec else 0)
            is_settled &= (before, read_later) == (live[index], ever_read[index])
            live[index], ever_read[index] = before, read_later
    return after
