"""s_getreg, s_setreg, VGPR indexing and the clocks."""

from engine.emulator.codegen.function import Unsupported
from engine.emulator.codegen.maths import where
from engine.emulator.codegen.values import U32, Value
from engine.emulator.handlers.context import Context
from engine.emulator.handlers.mode import (
    DEFAULT_MODE,
    FLOAT_MODE_BITS,
    GPR_INDEXING_BIT,
    VECTOR_SKIP_BIT,
)
from engine.emulator.handlers.registry import handles
from engine.emulator.state import M0, PRIVATE_APERTURE, SHARED_APERTURE
from engine.isa.instruction import File, Instruction

_MODE, _STATUS, _TRAP_STATUS, _HARDWARE_ID, _GPR_ALLOC, _LDS_ALLOC, _WAIT_COUNTS = range(1, 8)
_MEMORY_BASES, _XCC_ID = 15, 20
_LDS_UNIT_BYTES = 256
_WRITERS = ("s_setreg_b32", "s_setreg_imm32_b32")
# An untimed wave has no clock, so time passes as it executes.
_CYCLES_PER_INSTRUCTION = 4
_INSTRUCTIONS_PER_TICK = 5


def _selection(simm16: int) -> tuple[int, int, int]:
    """The register, and the first bit and mask of the field in it."""
    start, width = simm16 >> 6 & 31, (simm16 >> 11) + 1
    return simm16 & 63, start, (1 << width) - 1 << start & 0xFFFF_FFFF


def unusual_mode_after(instruction: Instruction) -> int:
    """The float controls of MODE that an instruction may set to other than their default."""
    if instruction.name not in _WRITERS:
        return 0
    register, start, mask = _selection(instruction.fields["simm16"])
    if (source := instruction.operands["src0"]).file == File.CONSTANT:
        mask &= source.bits << start ^ DEFAULT_MODE
    return mask & FLOAT_MODE_BITS if register == _MODE else 0


def _read_register(context: Context, register: int) -> Value:
    fields = {_MODE: "mode", _HARDWARE_ID: "hardware_id", _XCC_ID: "xcc_id"}
    if register in fields:
        return context.wave[fields[register]]
    if register == _STATUS:
        exec_zero, vcc_zero = context.exec_mask == 0, context.vcc_mask == 0
        valid = 1 << 16
        return context.scc.to(U32) | exec_zero.to(U32) << 9 | vcc_zero.to(U32) << 10 | valid
    if register in (_TRAP_STATUS, _WAIT_COUNTS):  # no exception is recorded, and no access pending
        return U32(0)
    if register == _GPR_ALLOC:
        return context.input("register_allocation", U32)
    if register == _LDS_ALLOC:
        return (context.wave["lds_bytes"].to(U32) + (_LDS_UNIT_BYTES - 1)) // _LDS_UNIT_BYTES << 12
    if register == _MEMORY_BASES:
        return U32(SHARED_APERTURE >> 48 << 16 | PRIVATE_APERTURE >> 48)
    raise Unsupported(f"reading hardware register {register} is not supported")


@handles("s_getreg_b32", inputs=("register_allocation",))
def _get_register(context: Context) -> None:
    register, start, mask = _selection(context.field("simm16"))
    context.write_scalar("dst", (_read_register(context, register) & mask) >> start)


@handles(*_WRITERS, inputs=())
def _set_register(context: Context) -> None:
    register, start, mask = _selection(context.field("simm16"))
    if register == _MODE:
        written = context.read_scalar("src0") << start & mask
        context.wave["mode"] = context.wave["mode"] & ~mask | written
    elif register != _TRAP_STATUS:  # no exception is ever recorded, so there is none to clear
        raise Unsupported(f"writing hardware register {register} is not supported")


def _set_index(context: Context, index: Value) -> None:
    context.wave.sgpr(M0).store(context.m0 & ~0xFF | index & 0xFF)


def _set_indexed_operands(context: Context, operands: Value) -> None:
    context.wave.sgpr(M0).store(context.m0 & ~0xF000 | (operands & 15) << 12)


@handles("s_set_gpr_idx_on")
def _start_indexing(context: Context) -> None:
    _set_index(context, context.read_scalar("src0"))
    _set_indexed_operands(context, context.input("simm16", U32))
    context.wave["mode"] |= 1 << GPR_INDEXING_BIT


@handles("s_set_gpr_idx_off")
def _stop_indexing(context: Context) -> None:
    context.wave["mode"] &= ~(1 << GPR_INDEXING_BIT)


@handles("s_set_gpr_idx_idx")
def _change_index(context: Context) -> None:
    _set_index(context, context.read_scalar("src0"))


@handles("s_set_gpr_idx_mode")
def _change_indexed_operands(context: Context) -> None:
    _set_indexed_operands(context, context.input("simm16", U32))


@handles("s_setvskip")
def _set_vector_skip(context: Context) -> None:
    skips = context.read_scalar("src0").bit(context.read_scalar("src1")).to(U32)
    context.wave["mode"] = context.wave["mode"] & ~(1 << VECTOR_SKIP_BIT) | skips << VECTOR_SKIP_BIT


@handles("s_memtime", "s_memrealtime")
def _read_clock(context: Context) -> None:
    context.spend_sync_credit()
    wave = context.wave
    is_timed = wave.is_traced & (wave["on_step"] == 0)
    executed = where(is_timed, 0, wave["count_bias"] + context.index)
    if context.form.name == "s_memtime":
        context.write_scalar("dst", wave["clock"] + executed * _CYCLES_PER_INSTRUCTION)
    else:
        context.write_scalar("dst", wave["realtime"] + executed // _INSTRUCTIONS_PER_TICK)
