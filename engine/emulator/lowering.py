"""Recasts gfx1251 code in terms of gfx9, so that one definition serves both.

Most instructions only changed their names. What gfx1251 adds is in semantics/gfx1251_*.py.
"""

import re
from dataclasses import replace
from functools import cache

from engine.emulator.state import VCC
from engine.isa.instruction import LITERAL, Encoding, File, Instruction, Operand, Special

# Applied in order, each to the result of the one before.
_RENAMES = (
    (r"^v_dual_bitop2", "v_bitop3"),
    (r"^v_dual_", "v_"),
    (r"_nc_|_num_", "_"),
    (r"^s_(add|sub)_co_ci_", lambda match: {"add": "s_addc_", "sub": "s_subb_"}[match[1]]),
    (r"^(s_\w+|v_mad)_co_", r"\1_"),
    (r"^v_add_co_ci_", "v_addc_co_"),
    (r"^v_sub(rev)?_co_ci_", r"v_subb\1_co_"),
    (r"_not1_", "n2_"),
    (r"_not0_", "n1_"),
    (r"exec_b32$", "exec_b64"),  # the width of a mask is that of its operand
    (r"^s_ctz_", "s_ff1_"),
    (r"^s_clz_i32_u", "s_flbit_i32_b"),
    (r"^s_cls_", "s_flbit_"),
    (r"^v_ctz_i32_", "v_ffbl_"),
    (r"^v_clz_i32_", "v_ffbh_"),
    (r"^v_cls_", "v_ffbh_"),
    (r"^v_cvt_nearest_", "v_cvt_rpi_"),
    (r"^v_cvt_floor_", "v_cvt_flr_"),
    (r"_atomic_", "_gfx12_atomic_"),  # their addresses are formed in another way
    (r"_dx9_zero_", "_legacy_"),
    (r"^v_fma(ak|mk)_f64", "v_fma_f64"),
    (r"^s_(get|set|swap)_pc_i64", r"s_\1pc_b64"),
    (r"^s_call_i64", "s_call_b64"),
    (r"^ds_storexchg", "ds_wrxchg"),
    (r"^ds_cmpstore", "ds_cmpst"),
    (r"^ds_load", "ds_read"),
    (r"^ds_store", "ds_write"),
    (r"_2addr_stride64_", "2st64_"),
    (r"_2addr_", "2_"),
    (r"^s_(wait_\w+|delay_alu|clause|barrier_signal)$|^global_(inv|wb|wbinv)$", "s_nop"),
    (r"^s_barrier_wait$", "s_barrier"),
)
# These have a namesake on gfx9 that does something else.
_CHANGED = re.compile(r"v_(?!pk_|fma_mix|cvt_pk_f16_f32)\w*(16|fp8|bf8)|v_dot|\w+_d16|s_buffer_")

_MODE, _CLUSTER_STATUS = 1, 28  # hardware registers
_MODE_FIELDS = {"s_round_mode": 0, "s_denorm_mode": 4}  # where each sets four bits
_WORKGROUP_BARRIER = 0xFFFF


def lower(instructions: list[Instruction], wave_size: int) -> list[Instruction]:
    """Each keeps its `original`. A dual instruction becomes two."""
    if wave_size != 32:
        reason = "gfx1251 runs only wave32, but the kernel's descriptor asks for wave64"
        return [_refused(instruction, reason) for instruction in instructions]
    lowered = []
    for instruction in instructions:
        if instruction.partner:
            lowered += _split_dual(instruction, instruction.partner)
        else:
            lowered.append(replace(_lower_operation(instruction), original=instruction))
    return lowered


@cache
def _gfx9_name(name: str) -> str:
    for pattern, replacement in _RENAMES:
        name = re.sub(pattern, replacement, name)  # type: ignore[call-overload]
    return name


def _refused(instruction: Instruction, reason: str) -> Instruction:
    if instruction.encoding is Encoding.ILLEGAL:
        return instruction
    return replace(instruction, encoding=Encoding.ILLEGAL, reason=reason, original=instruction)


def _constant(bits: int) -> Operand:
    return Operand(File.CONSTANT, LITERAL, bits=bits)


def _lower_operation(instruction: Instruction) -> Instruction:
    name, operands, fields = instruction.name, dict(instruction.operands), dict(instruction.fields)
    if instruction.encoding is Encoding.ILLEGAL:
        return instruction
    if _CHANGED.match(name) and instruction.encoding is not Encoding.MATRIX:
        return _refused(instruction, f"{name} is not supported on gfx1251")
    if fields.get("omod"):
        return _refused(instruction, "output modifiers are not supported on gfx1251")
    if name in ("s_barrier_signal", "s_barrier_wait"):
        barrier = operands["src0"].bits if operands else fields["simm16"]
        if barrier & 0xFFFF != _WORKGROUP_BARRIER:
            return _refused(instruction, "only the workgroup's barrier, -1, is supported")
    elif name.startswith(("s_getreg", "s_setreg")):
        register = fields["simm16"] & 63
        if name == "s_getreg_b32" and register == _CLUSTER_STATUS:  # no launch has clusters
            name, operands["src0"] = "s_mov_b32", _constant(0)
        elif register != _MODE:
            return _refused(instruction, f"hardware register {register} is not supported")
    elif name in _MODE_FIELDS:
        operands["src0"] = _constant(fields["simm16"])
        name, fields["simm16"] = "s_setreg_imm32_b32", _MODE | _MODE_FIELDS[name] << 6 | 3 << 11
    elif name.startswith("v_mad_nc_"):
        operands["sdst"] = Operand(File.SPECIAL, Special.NULL)
    elif name == "v_dual_cndmask_b32":
        operands.setdefault("src2", Operand(File.SGPR, VCC))
    elif name == "v_dual_bitop2_b32":
        operands["src2"] = _constant(0)
    elif name.startswith("ds_cmpstore"):
        operands["data"], operands["data1"] = operands["data1"], operands["data"]
    return replace(instruction, name=_gfx9_name(name), operands=operands, fields=fields)


def _overwrites_source(writer: Instruction, reader: Instruction) -> bool:
    written = writer.operands["dst"]
    return any(
        source.file is File.VGPR
        and source.index < written.index + written.dwords
        and written.index < source.index + source.dwords
        for source in reader.operands.values()
    )


def _split_dual(dual: Instruction, partner: Instruction) -> list[Instruction]:
    """Both halves read before either writes, so they run in an order that does not tell."""
    first, second = dual, partner
    if _overwrites_source(first, second):
        first, second = second, first
    if _overwrites_source(first, second):
        return [_refused(dual, "halves that overwrite each other's sources are not supported")]
    places = ((first, dual.offset, 4), (second, dual.offset + 4, dual.size - 4))
    return [
        replace(_lower_operation(half), offset=offset, size=size, partner=None, original=dual)
        for half, offset, size in places
    ]
