"""A kernel as threaded code: one record for each instruction, with its handler's address."""

import functools
import os
from dataclasses import dataclass

import numpy as np

import engine.emulator.semantics  # noqa: F401 (fills the registry)
from engine.emulator.codegen.flow import when
from engine.emulator.codegen.function import Routine, Unsupported
from engine.emulator.codegen.jit import jit
from engine.emulator.handlers.context import Context
from engine.emulator.handlers.form import RECORD, SLOTS, Form, Setting, Shape
from engine.emulator.handlers.mode import DEFAULT_MODE, VECTOR_SKIP_BIT, initial_mode
from engine.emulator.handlers.registry import DEFINITIONS, REFUSALS
from engine.emulator.hot.steps import Step
from engine.emulator.lockstep import distances_to_conflicts
from engine.emulator.reachable import decode_reachable
from engine.emulator.semantics.hardware_registers import unusual_mode_after
from engine.emulator.state import SGPR_OFFSET, VGPR_BYTES, WAVE, Stop
from engine.errors import CodeObjectError, ConfigError
from engine.isa.instruction import Encoding, File, Instruction, Operand
from engine.loader import CodeObject, KernelInfo
from engine.loader.files import REMEMBERED_CODE_OBJECTS
from engine.loader.names import demangle

_SGPRS = WAVE["sgpr"].shape[0]
_PRELOAD_STUB_BYTES = 256
_MOST_REMEMBERED_BYTES = 24 << 10
_ROUNDING_VARIABLE = "WAVESWEEP_MFMA_ROUNDING"


@dataclass(frozen=True, eq=False)
class Translation:
    """Devices share it, so nothing in it may be changed."""

    instructions: list[Instruction]  # one for each record but the last, which stops with BAD_JUMP
    records: np.ndarray
    steps: list[Step | None]  # by record; None where that has no handler
    start: int  # the record at which waves begin
    links: "Links"  # records point into its table
    reasons: dict[int, str]  # why an instruction has no handler


class Links:
    """The inputs that depend on the kernel, or on where its instructions lie."""

    NAMES = ("target", "next_address", "jump_table", "register_allocation")

    def __init__(
        self, kernel: KernelInfo, instructions: list[Instruction], base_address: int
    ) -> None:
        self.kernel, self.base_address = kernel, base_address
        self.indexes = {instruction.offset: n for n, instruction in enumerate(instructions)}
        # The first address, the number of dwords, then the record at each dword or -1.
        first = instructions[0].offset
        dwords = (instructions[-1].offset - first) // 4 + 1
        self.table = np.full(2 + dwords, -1, np.int64)
        self.table[:2] = base_address + first, dwords
        self.table[2 + (np.array(list(self.indexes)) - first) // 4] = list(self.indexes.values())

    def target(self, instruction: Instruction) -> int:
        return self.indexes.get(instruction.branch_target, -1)

    def next_address(self, instruction: Instruction) -> int:
        return self.base_address + instruction.offset + instruction.size

    def jump_table(self, instruction: Instruction) -> int:
        return self.table.ctypes.data

    def register_allocation(self, instruction: Instruction) -> int:
        """GPR_ALLOC, for a wave whose registers start at 0."""
        kernel = self.kernel
        sizes = ((kernel.vgprs, 8, 6), (kernel.accum_offset, 4, 12), (kernel.sgprs, 16, 24))
        return sum(max(count - 1, 0) // unit << shift for count, unit, shift in sizes)


def translate(
    code: CodeObject, kernel: KernelInfo, base_address: int, skips_values: bool
) -> Translation:
    """Small code is remembered, as the points of a sweep each load it on a new device."""
    if code.expects_no_sram_ecc:
        raise CodeObjectError(
            f"{demangle(kernel.name)} was built for {code.arch}:sramecc-, but these GPUs always "
            f"have ECC on, which changes what 16-bit loads do: build it for {code.arch}"
        )
    is_small = code.text[1] - code.text[0] <= _MOST_REMEMBERED_BYTES
    is_exact = _wants_exact_mfma() and code.arch == "gfx942"
    build = _translate_remembered if is_small else _translate
    return build(code, kernel, base_address, skips_values, is_exact)


def _translate(
    code: CodeObject, kernel: KernelInfo, base_address: int, skips_values: bool, exact_mfma: bool
) -> Translation:
    instructions = decode_reachable(code, kernel, base_address)
    links = Links(kernel, instructions, base_address)
    setting = _setting(code.arch, kernel, instructions)
    setting = setting._replace(skips_values=skips_values, exact_mfma=exact_mfma)
    forms: dict[int, Form] = {}
    reasons: dict[int, str] = {}
    slots = [[0] * SLOTS] * (len(instructions) + 1)
    for index, instruction in enumerate(instructions):
        try:
            form = _form(instruction, setting)
            slots[index] = _slots(instruction, form, kernel, links)
            forms[index] = form
        except Unsupported as refusal:
            reasons[index] = str(refusal)

    routines = {form: _handler(form) for form in dict.fromkeys(forms.values())}
    illegal, bad_jump = _stopper(Stop.ILLEGAL), _stopper(Stop.BAD_JUMP)
    addresses = jit().resolve([*routines.values(), illegal, bad_jump])
    handlers = [addresses[illegal]] * len(instructions) + [addresses[bad_jump]]
    steps: list[Step | None] = [None] * len(handlers)
    for index, form in forms.items():
        routine = routines[form]
        address = addresses[routine]
        if isinstance(address, Unsupported):
            reasons[index] = str(address)
        else:
            handlers[index], steps[index] = address, Step(index, form, slots[index], routine)

    records = np.zeros(len(handlers), RECORD)
    records["handler"] = handlers
    records["index"] = np.arange(len(records))
    records["to_conflict"][:-1] = distances_to_conflicts(instructions, links.indexes)
    records["slots"] = np.array(slots, np.uint64)
    stub = _PRELOAD_STUB_BYTES if kernel.descriptor.preload_dwords else 0
    start = links.indexes.get(kernel.entry + stub, len(instructions))
    return Translation(instructions, records, steps, start, links, reasons)


_translate_remembered = functools.lru_cache(REMEMBERED_CODE_OBJECTS)(_translate)


def _setting(arch: str, kernel: KernelInfo, instructions: list[Instruction]) -> Setting:
    unusual_mode = initial_mode(kernel.descriptor) ^ DEFAULT_MODE
    for instruction in instructions:
        unusual_mode |= unusual_mode_after(instruction)
    return Setting(
        arch,
        kernel.wave_size,
        unusual_mode=unusual_mode,
        indexes_vgprs=any(item.name == "s_set_gpr_idx_on" for item in instructions),
        skips_vectors=any(item.name == "s_setvskip" for item in instructions),
    )


def _wants_exact_mfma() -> bool:
    choice = os.environ.get(_ROUNDING_VARIABLE) or "fast"
    if choice.lower() not in ("fast", "exact"):
        raise ConfigError(f"{_ROUNDING_VARIABLE} must be fast or exact, not {choice!r}")
    return choice.lower() == "exact"


def _form(instruction: Instruction, setting: Setting) -> Form:
    name = instruction.name
    if instruction.encoding == Encoding.ILLEGAL:
        raise Unsupported(instruction.reason)
    if name not in DEFINITIONS:
        reasons = (reason for prefix, reason in REFUSALS.items() if name.startswith(prefix))
        shown = (instruction.original or instruction).name
        raise Unsupported(f"{shown} is not supported" + next((f": {r}" for r in reasons), ""))
    wanted = DEFINITIONS[name].inputs
    shapes = tuple(_shape(role, operand) for role, operand in instruction.operands.items())
    fields = tuple(item for item in instruction.fields.items() if item[0] not in wanted)
    inputs = tuple(item for item in wanted if item in instruction.fields or item in Links.NAMES)
    return Form(name, instruction.encoding, setting, shapes, fields, inputs)


def _shape(role: str, operand: Operand) -> Shape:
    file = File.VGPR if operand.file == File.AGPR else operand.file
    return Shape(role, file, operand.dwords, operand.index if file == File.SPECIAL else 0)


def _slots(instruction: Instruction, form: Form, kernel: KernelInfo, links: Links) -> list[int]:
    slots = [_operand_slot(operand, kernel) for operand in instruction.operands.values()]
    for name in form.inputs:
        is_link = name in Links.NAMES
        number = getattr(links, name)(instruction) if is_link else instruction.fields[name]
        slots.append(number % (1 << 64))
    return slots + [0] * (SLOTS - len(slots))


def _operand_slot(operand: Operand, kernel: KernelInfo) -> int:
    """A constant, or the offset in the wave of registers that are known to exist."""
    if operand.file in (File.CONSTANT, File.SPECIAL):
        return operand.bits
    if operand.file == File.SGPR:
        start, available = 0, _SGPRS
    else:
        start = kernel.accum_offset if operand.file == File.AGPR else 0
        available = kernel.vgprs - start
    if operand.index + operand.dwords > available:
        last = f"{operand.file}{operand.index + operand.dwords - 1}"
        raise Unsupported(f"it uses {last}, but the kernel has {available} {operand.file.name}s")
    if operand.file == File.SGPR:
        return SGPR_OFFSET + 4 * operand.index
    return WAVE.itemsize + (start + operand.index) * VGPR_BYTES


def _handler(form: Form) -> Routine:
    def write() -> None:
        context = Context(form)
        if form.setting.skips_vectors and not form.name.startswith("s_"):
            with when(context.wave["mode"].bit(VECTOR_SKIP_BIT)):
                context.finish()
        DEFINITIONS[form.name].write(context)
        context.finish()

    return Routine(f"{form.name} {form}", "i32", ("ptr", "ptr"), write)


def _stopper(reason: Stop) -> Routine:
    form = Form(reason.name, Encoding.ILLEGAL, Setting("", 0), (), (), ())
    return Routine(reason.name, "i32", ("ptr", "ptr"), lambda: Context(form).stop(reason))
