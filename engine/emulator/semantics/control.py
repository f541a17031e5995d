"""Branches, calls, barriers, waits and the end of a wave."""

from collections.abc import Callable
from functools import partial

from engine.emulator.codegen.flow import when
from engine.emulator.codegen.maths import count_ones, where
from engine.emulator.codegen.pointers import Pointer
from engine.emulator.codegen.values import I32, I64, U64, Value
from engine.emulator.handlers.context import Context
from engine.emulator.handlers.form import RECORD
from engine.emulator.handlers.pace import delay, restart_time, time_to_loads
from engine.emulator.handlers.registry import REFUSALS, define, handles
from engine.emulator.state import TRACE_KIND_BITS, TRACE_LANE_BITS, Access, Stop
from engine.isa.modifier_syntax import WAIT_COUNTERS

_BRANCH_INPUTS = ("target", "simm16")
_SLEEP_INSTRUCTIONS = 16  # that could issue in one unit of s_sleep


def jump(context: Context, target: Value) -> None:
    """Go to the record with this index. Every loop passes here, so here a wave can yield."""
    wave, index = context.wave, context.index
    count = wave["count_bias"] + index + 1
    wave["count_bias"] = count - target
    with when(wave.is_traced):
        trace = wave["trace"]
        active_lanes = count_ones(context.exec_mask).signed
        Pointer.at(trace).store((index << TRACE_KIND_BITS | Access.BRANCH).to(I32))
        Pointer.at(trace + 4).store((target << TRACE_LANE_BITS | active_lanes).to(I32))
        wave["trace"] = trace + 8
        with when(trace + 8 > wave["trace_limit"], rarely=True):
            context.stop_at(target, Stop.YIELD)
    with when(count >= wave["count_limit"], rarely=True):
        context.stop_at(target, Stop.YIELD)
    context.run(context.record + (target - index) * RECORD.itemsize)


def _static_target(context: Context) -> Value:
    target = context.input("target", I64)
    context.stop_if(target < 0, Stop.BAD_JUMP)
    return target


def record_at(context: Context, address: Value) -> Value:
    table = Pointer.at(context.input("jump_table"))
    dword = (address - table.load(U64)) >> 2
    context.wave["fault_address"] = address
    context.stop_if((address & 3 != 0) | (dword >= (table + 8).load(U64)), Stop.BAD_JUMP)
    target = (table + 16 + dword * 8).load(I64)
    context.stop_if(target < 0, Stop.BAD_JUMP)
    return target


@handles("s_branch", inputs=_BRANCH_INPUTS)
def _branch(context: Context) -> None:
    jump(context, _static_target(context))


def _branch_if(condition: Callable[[Context], Value], context: Context) -> None:
    with when(condition(context)):
        _branch(context)


_CONDITIONS: dict[str, Callable[[Context], Value]] = {
    "scc0": lambda context: ~context.scc,
    "scc1": lambda context: context.scc,
    "vccz": lambda context: context.vcc_mask == 0,
    "vccnz": lambda context: context.vcc_mask != 0,
    "execz": lambda context: context.exec_mask == 0,
    "execnz": lambda context: context.exec_mask != 0,
}
for _name, _condition in _CONDITIONS.items():
    define(f"s_cbranch_{_name}", partial(_branch_if, _condition), _BRANCH_INPUTS)


@handles("s_getpc_b64", inputs=("next_address",))
def _save_next_address(context: Context) -> None:
    context.write_scalar("dst", context.input("next_address"))


@handles("s_setpc_b64", inputs=("jump_table",))
def _jump_to_address(context: Context) -> None:
    jump(context, record_at(context, context.read_address("src0")))


@handles("s_swappc_b64", inputs=("jump_table", "next_address"))
def _call_address(context: Context) -> None:
    target = record_at(context, context.read_address("src0"))
    _save_next_address(context)
    jump(context, target)


@handles("s_call_b64", inputs=(*_BRANCH_INPUTS, "next_address"))
def _call(context: Context) -> None:
    _save_next_address(context)
    _branch(context)


@handles("s_endpgm", "s_endpgm_saved", "s_endpgm_ordered_ps_done")
def _end(context: Context) -> None:
    context.stop(Stop.END, after=True)


@handles("s_barrier")
def _barrier(context: Context) -> None:
    restart_time(context)
    context.stop(Stop.BARRIER, after=True)


@handles("s_sleep")
def _sleep(context: Context) -> None:
    delay(context, (context.input("simm16", I64) & 0x7F) * _SLEEP_INSTRUCTIONS)
    context.stop(Stop.YIELD, after=True)


@handles("s_nop")
def _idle(context: Context) -> None:
    delay(context, context.input("simm16", I64) & 15)


@handles("s_waitcnt")
def _wait(context: Context) -> None:
    """Results are ready at once, so this only lets time pass."""
    awaits_loads = context.input("simm16") & WAIT_COUNTERS["vmcnt"].mask == 0
    delay(context, where(awaits_loads, time_to_loads(context), 0))


@handles("s_trap")
def _trap(context: Context) -> None:
    debug_trap = 3  # without a debugger, the trap handler just returns
    context.stop_if(context.input("simm16") & 0xFF != debug_trap, Stop.TRAP)


@handles(
    *("s_setprio", "s_wakeup", "s_icache_inv", "v_nop", "v_clrexcp"),
    *("s_incperflevel", "s_decperflevel", "s_ttracedata", "s_sendmsg"),
    *("s_cbranch_cdbgsys", "s_cbranch_cdbguser"),
    *("s_cbranch_cdbgsys_or_user", "s_cbranch_cdbgsys_and_user"),
)
def do_nothing(context: Context) -> None:
    """Caches and priorities do not show in results, and no debugger, profiler or host listens."""


for _prefix in ("s_sethalt", "s_setkill", "s_sendmsghalt", "s_rfe_"):
    REFUSALS[_prefix] = "it needs a debugger or a trap handler"
