"""A wave's time since its last barrier, which keeps waves in step: see lockstep.py.

It counts instructions, and adds a rough figure for those that take much longer than the others.
"""

from engine.emulator.codegen.flow import when
from engine.emulator.codegen.maths import maximum
from engine.emulator.codegen.pointers import Pointer
from engine.emulator.codegen.values import I64, Value
from engine.emulator.handlers.context import Context
from engine.emulator.lockstep import uses_of
from engine.emulator.state import Stop, Use

_LOAD_INSTRUCTIONS = 100  # that could issue while a global load is under way


def _time(context: Context) -> Value:
    return context.wave["count_bias"] + context.index + context.wave["time_bias"]


def delay(context: Context, instructions: Value) -> None:
    context.wave["time_bias"] += instructions


def time_to_loads(context: Context) -> Value:
    return maximum(context.wave["loads_done"] - _time(context), 0)


def restart_time(context: Context) -> None:
    context.wave["time_bias"] = -(context.wave["count_bias"] + context.index + 1)
    context.wave["loads_done"] = 0


def is_ahead(context: Context, use: Use) -> Value:
    return _time(context) > (Pointer.at(context.wave["time_limits"]) + 8 * use).load(I64)


def await_turn(context: Context) -> None:
    """Stop before an access that must not overtake one that another wave has yet to make."""
    form, wave, time = context.form, context.wave, _time(context)
    uses = uses_of(form.name, form.encoding, dict(form.fields))
    for use in sorted(uses):
        with when(is_ahead(context, use), rarely=True):
            wave["is_held"] = 1
            context.stop(Stop.SYNC)
    if Use.GLOBAL_READ in uses:
        wave["loads_done"] = time + _LOAD_INSTRUCTIONS
