"""Writes the loop that takes a pass's vector instructions over the strips of a wave."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from engine.emulator.codegen.flow import Variable, first_match, repeat, when
from engine.emulator.codegen.function import current
from engine.emulator.codegen.maths import to_conditions, to_mask
from engine.emulator.codegen.values import U64, Type, Value
from engine.emulator.handlers.context import Context
from engine.emulator.hot.nans import watch_for_nans
from engine.emulator.hot.scalars import HeldWave, ScalarContext
from engine.emulator.hot.steps import Step, members
from engine.emulator.hot.strips import Strip, StripContext


class VectorStep(NamedTuple):
    step: Step
    scalars: HeldWave
    overwritten: int  # by scalar instructions since the vector one before


def write_loop(
    vectors: Sequence[VectorStep], lanes: int, kept: int, hand_over: Callable[[Value], Context]
) -> dict[int, Value]:
    """Stores the vector registers in `kept`, and returns its masks, each by its first SGPR.

    `hand_over` has the handlers do the whole pass for the lanes in a mask.
    """
    step, scalars, _ = vectors[0]
    whole = ScalarContext(step, step.position, scalars)
    exec_mask, function = whole.exec_mask, current()
    before_loop = len(function.lines)
    with repeat(whole.lanes // lanes) as number:
        strip, first_line = Strip(number * lanes, lanes, exec_mask), len(function.lines)
        for step, scalars, overwritten in vectors:
            strip.forget_conditions(overwritten)
            StripContext(step, scalars, strip).write_definition()
        results = {location: strip.values[location] for location in members(strip.written & kept)}
        parts = {
            sgprs: (to_mask(conditions) << strip.first).to(Type("u", 32 * sgprs.bit_count()))
            for sgprs, conditions in strip.conditions.items()
            if sgprs & kept
        }
        outputs = [*results.values(), *parts.values()]
        met_nan = watch_for_nans(first_line, outputs, strip.active, lanes)
        with function.inserting(before_loop):
            masks = {sgprs: Variable(part.type(0)) for sgprs, part in parts.items()}

        def masks_so_far() -> dict[int, Value]:
            found = {next(members(sgprs)): mask.get() for sgprs, mask in masks.items()}
            return {first: mask & exec_mask.to(mask.type) for first, mask in found.items()}

        if met_nan is not None:
            with when(met_nan, rarely=True):
                last = hand_over(U64(-1) << strip.first)
                for first, mask in masks_so_far().items():
                    last.wave.sgpr(first).store(last.wave.sgpr(first).load(mask.type) | mask)
                last.finish()
        for sgprs, part in parts.items():
            masks[sgprs].set(masks[sgprs].get() | part)
        _store(strip, results)
    return masks_so_far()


def _store(strip: Strip, results: dict[int, Value]) -> None:
    if not results:
        return
    with first_match() as case:
        with case(strip.active == (1 << strip.lanes) - 1):
            for location, value in results.items():
                strip.in_memory(location).store(value)
        active = to_conditions(strip.active, strip.lanes)
        for location, value in results.items():
            strip.in_memory(location).blend(active, value)
