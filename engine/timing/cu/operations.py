"""The unit and cost of each instruction of a kernel."""

import re
from itertools import pairwise
from weakref import WeakKeyDictionary

import numpy as np

from engine.emulator.translation import Translation
from engine.gpu import GpuConfig
from engine.isa.instruction import Encoding, File, Instruction
from engine.isa.matrix import MFMA, matrix_cycles
from engine.isa.modifier_syntax import WAIT_COUNTERS
from engine.timing.records import ISSUE_CYCLES, OPERATION, Fence, Inputs, Reach, Unit

_FETCH_BYTES = 32
_SLEEP_CYCLES = 64
# An older wave can take over the ALU only between runs, so they are kept short.
_LONGEST_RUN = 8

_VECTOR_MEMORY = (Encoding.FLAT, Encoding.GLOBAL, Encoding.SCRATCH, Encoding.MUBUF, Encoding.MTBUF)
_BRANCHES = ("s_branch", "s_cbranch", "s_setpc", "s_swappc", "s_call")
# The first is encoded as two instructions. AMD's matrix calculator gives the second's time.
_ISSUED_IN_TWO = ("v_mfma_scale", "v_smfmac")
_FENCES = {"buffer_inv": Fence.ACQUIRE, "buffer_wbl2": Fence.RELEASE}
_TRANSCENDENTAL = re.compile(r"v_(exp|log|rcp|rsq|sqrt|sin|cos)_")
_DIVISION_STEP = re.compile(r"v_div_(scale|fmas|fixup)_f32")
_MULTIPLY = re.compile(r"v_(mul_(lo|hi)_[iu]32$|mad_[iu]64_)")
_PACKED_F32 = re.compile(r"v_pk_.*_f32$")
_DOUBLE_WIDTH = re.compile(r"v_pk_.*_f32$|.*_f64$")


def unit_of(instruction: Instruction) -> Unit:
    name, encoding = instruction.name, instruction.encoding
    if encoding in _VECTOR_MEMORY:
        return Unit.VMEM
    if encoding in (Encoding.SMEM, Encoding.DS, Encoding.MATRIX):
        return {Encoding.SMEM: Unit.SMEM, Encoding.DS: Unit.LDS}.get(encoding, Unit.MATRIX)
    if name.startswith("v_"):
        return Unit.VALU
    if name.startswith(_BRANCHES):
        return Unit.BRANCH
    if encoding == Encoding.SOPP:
        return {"s_waitcnt": Unit.WAIT, "s_barrier": Unit.BARRIER}.get(name, Unit.NOP)
    return Unit.SALU


_latest: WeakKeyDictionary[Translation, tuple[GpuConfig, np.ndarray]] = WeakKeyDictionary()


def operations_of(translation: Translation, gpu: GpuConfig) -> np.ndarray:
    """One OPERATION per instruction, and one for the record that follows them. Devices share it."""
    latest = _latest.get(translation)
    if latest is None or not (latest[0] is gpu or latest[0] == gpu):
        latest = gpu, _build_operations(translation.instructions, gpu)
    _latest[translation] = gpu, latest[1]
    return latest[1]


def _build_operations(instructions: list[Instruction], gpu: GpuConfig) -> np.ndarray:
    rows = [_describe(instruction, gpu) for instruction in instructions]
    _keep_packed_work_out_of_shadows(instructions, rows)
    for index in reversed(range(len(rows) - 1)):
        _extend_run(rows[index], rows[index + 1])
    operations = np.zeros(len(rows) + 1, OPERATION)
    for name in OPERATION.names or ():
        operations[name][:-1] = [row.get(name, 0) for row in rows]
    offsets = np.array([instruction.offset for instruction in instructions])
    ends = offsets + [instruction.size for instruction in instructions]
    fetched = np.searchsorted(ends, offsets + _FETCH_BYTES, "right") - np.arange(len(rows))
    operations["fetched"][:-1] = fetched
    return operations


def _describe(instruction: Instruction, gpu: GpuConfig) -> dict[str, int]:
    unit, name, fields = unit_of(instruction), instruction.name, instruction.fields
    row = dict(unit=int(unit), length=1, cycles=ISSUE_CYCLES, energy=0)
    if unit == Unit.VALU:
        if _TRANSCENDENTAL.match(name):
            row["cycles"] = 16 if name.endswith("f64") else gpu.transcendental_cycles
        elif _DIVISION_STEP.match(name):
            row["cycles"] = gpu.division_step_cycles
        elif _MULTIPLY.match(name):
            row["cycles"] = gpu.integer_multiply_cycles
        row["energy"] = ISSUE_CYCLES * (2 if _DOUBLE_WIDTH.match(name) else 1)
        results = (instruction.operands.get(role) for role in ("dst", "sdst"))
        if any(result and result.file == File.SGPR for result in results):
            row["scalar_delay"] = gpu.sgpr_write_cycles
    elif unit == Unit.MATRIX and (shape := MFMA.match(name)):
        row["busy_cycles"] = matrix_cycles(instruction, shape)
        row["holds_alu"] = shape[5] in ("f32", "f64")
        row["inputs"] = Inputs.__members__.get(shape[5].upper(), Inputs.OTHER)
        row["cycles"] *= 2 if name.startswith(_ISSUED_IN_TWO) else 1
    elif unit == Unit.WAIT:
        row["vm_count"] = WAIT_COUNTERS["vmcnt"].read(fields["simm16"])
        row["lgkm_count"] = WAIT_COUNTERS["lgkmcnt"].read(fields["simm16"])
    elif unit == Unit.LDS:  # data leaves the registers a dword at a time
        sent = (instruction.operands.get(role) for role in ("data", "data1"))
        row["cycles"] += ISSUE_CYCLES * sum(operand.dwords for operand in sent if operand)
    elif unit == Unit.VMEM:
        sent = (instruction.operands.get(role) for role in ("addr", "data"))
        dwords = sum(operand.dwords for operand in sent if operand and operand.file != File.SGPR)
        row["cycles"] += round(gpu.vmem_dword_cycles * dwords)
        row["is_flat"] = instruction.encoding == Encoding.FLAT
        skips_l1 = Reach.L2 if fields.get("nt") else Reach.L1
        row["reach"] = Reach.FABRIC if fields.get("sc1") else skips_l1
        row["is_streaming"] = fields.get("nt", 0)
        if fields.get("sc1"):
            row["fence"] = _FENCES.get(name, Fence.NONE)
    elif name == "s_setprio":
        row["priority"] = fields["simm16"] % 4 + 1
    elif name == "s_nop":
        row["cycles"] = ISSUE_CYCLES * (fields["simm16"] % 16 + 1)
    elif name == "s_sleep":
        row["cycles"] = max(_SLEEP_CYCLES * (fields["simm16"] % 128), ISSUE_CYCLES)
    return row


def _keep_packed_work_out_of_shadows(
    instructions: list[Instruction], rows: list[dict[str, int]]
) -> None:
    """Packed f32 arithmetic cannot run beside a matrix core, which is why LLVM unpacks it there."""
    vector_work = [
        (instruction, row)
        for instruction, row in zip(instructions, rows, strict=True)
        if row["unit"] in (Unit.VALU, Unit.MATRIX)
    ]
    for (_, earlier), (instruction, _) in pairwise(vector_work):
        if earlier["unit"] == Unit.MATRIX and _PACKED_F32.match(instruction.name):
            earlier["holds_alu"] = True


def _extend_run(row: dict[str, int], rest: dict[str, int]) -> None:
    is_alu = row["unit"] in (Unit.VALU, Unit.SALU)
    if is_alu and rest["unit"] == row["unit"] and rest["length"] < _LONGEST_RUN:
        if "scalar_delay" in rest:
            row["scalar_delay"] = row["cycles"] + rest["scalar_delay"]
        for name in ("length", "cycles", "energy"):
            row[name] += rest[name]
