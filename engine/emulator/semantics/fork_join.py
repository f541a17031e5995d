"""The hardware's own stack of divergent branches, which compilers no longer use.

An entry is four SGPRs from s0 up: the lanes that wait, then the address at which they resume.
"""

from engine.emulator.codegen.flow import Variable, when
from engine.emulator.codegen.maths import count_ones, where
from engine.emulator.codegen.pointers import Pointer
from engine.emulator.codegen.values import U32, U64, Value
from engine.emulator.handlers.context import Context
from engine.emulator.handlers.registry import handles
from engine.emulator.semantics.control import jump, record_at

_DEPTH_SHIFT = 29  # the top three bits of MODE count the entries
_INPUTS = ("jump_table", "next_address", "simm16")


def _top(context: Context) -> Pointer:
    return context.wave.sgpr(0) + (context.wave["mode"] >> _DEPTH_SHIFT) * 16


def _fork(context: Context, target: Value) -> None:
    """The smaller side goes first, which keeps the stack shallow."""
    condition, active = context.read_scalar("src0"), context.exec_mask
    taken, untaken = active & condition, active & ~condition
    branches = Variable(untaken == 0)
    with when((taken != 0) & (untaken != 0)):
        branches.set(count_ones(untaken) >= count_ones(taken))
        _top(context).store(where(branches.get(), untaken, taken))
        (_top(context) + 8).store(where(branches.get(), context.input("next_address"), target))
        context.wave["mode"] += 1 << _DEPTH_SHIFT
        context.set_exec(where(branches.get(), taken, untaken))
    with when(branches.get()):
        jump(context, record_at(context, target))


@handles("s_cbranch_g_fork", inputs=_INPUTS)
def _fork_to_address(context: Context) -> None:
    _fork(context, context.read_scalar("src1"))


@handles("s_cbranch_i_fork", inputs=_INPUTS)
def _fork_by_distance(context: Context) -> None:
    distance = context.input("simm16").signed.field(0, 16).bits
    _fork(context, context.input("next_address") + 4 * distance)


@handles("s_cbranch_join", inputs=_INPUTS)
def _join(context: Context) -> None:
    with when(context.wave["mode"] >> _DEPTH_SHIFT != context.read_scalar("src0").to(U32)):
        context.wave["mode"] -= 1 << _DEPTH_SHIFT
        context.set_exec(_top(context).load(U64))
        jump(context, record_at(context, (_top(context) + 8).load(U64)))
