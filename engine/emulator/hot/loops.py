"""A loop of one pass whose trips depend on scalars alone, turned inside out.

The scalars and the branch run first, and count the trips. Then each strip makes them all, with its
values in host registers throughout.
"""

from collections.abc import Callable
from functools import reduce
from operator import or_

from engine.emulator.codegen.flow import Variable, leave, repeat, when
from engine.emulator.codegen.function import current, writing
from engine.emulator.codegen.maths import join, split
from engine.emulator.codegen.pointers import Pointer
from engine.emulator.codegen.values import I32, U32, U64, Type, Value
from engine.emulator.hot.effects import SGPRS
from engine.emulator.hot.nans import NanWatch, exposure
from engine.emulator.hot.passes import Item, Pass
from engine.emulator.hot.scalars import HeldWave, ScalarContext
from engine.emulator.hot.steps import Step, StepContext, members
from engine.emulator.hot.strips import Strip, active_strips
from engine.emulator.state import Stop

_GOES_ON = -1  # in place of a Stop


def is_whole_loop(body: Pass, branch: Item) -> bool:
    return (
        branch.step.form.name.startswith("s_cbranch_")
        and branch.step.slot("target") == body.items[0].step.position
        and bool(body.vectors)
        and not any(item.effects.changes_exec for item in body.items)
        and not any(item.effects.overwrites & SGPRS & body.kept for item in body.vectors)
    )


class _ClosingBranch(StepContext):
    """It stays within the function: at `top` when it is taken, and at `end` when it stops."""

    def __init__(self, step: Step, start: int) -> None:
        super().__init__(step, start)
        self.top, self.end = current().fresh_name(), current().fresh_name()
        self.reason = Variable(I32(_GOES_ON))

    def run(self, record: Pointer, handler_from: Pointer | None = None) -> None:
        current().terminate(f"br label %{self.top}")

    def stop_at(self, index: Value, reason: Stop | Value) -> None:
        assert isinstance(reason, Stop)
        self.wave["pc"] = index
        self.reason.set(I32(reason))
        current().terminate(f"br label %{self.end}")


def write_whole_loop(body: Pass, branch: Item) -> None:
    function, closing = current(), _ClosingBranch(branch.step, body.start)
    wave, scalars = closing.wave, [item for item in body.items if not item.is_vector]
    written = reduce(or_, (item.effects.overwrites for item in scalars), 0)
    start = HeldWave()
    start.sgprs = {number: wave.sgpr(number).load(U32) for number in members(written)}
    start.fields = {"scc": wave["scc"]}

    trips = Variable(U32(0))
    function.start_block(closing.top)
    held = HeldWave()
    for item in scalars:
        ScalarContext(item.step, body.start, held).write_definition()
    held.commit(body.items[-1].live)
    trips.set(trips.get() + 1)
    closing.write_definition()
    function.start_block(closing.end)

    done = function.fresh_name()

    def hand_over(strip: Strip) -> None:
        time_bias = wave["time_bias"]
        wave["scc"] = start["scc"]
        for number, value in start.sgprs.items():
            wave.sgpr(number).store(value)
        with repeat(trips.get()):
            body.hand_over(strip)
        wave["time_bias"] = time_bias
        function.terminate(f"br label %{done}")

    _write_strips(body, start, trips.get(), closing.exec_mask, hand_over)
    function.start_block(done)
    with when(closing.reason.get() != _GOES_ON, rarely=True):
        leave(closing.reason.get())


def _write_strips(
    body: Pass, start: HeldWave, trips: Value, exec_mask: Value, hand_over: Callable[[Strip], None]
) -> None:
    function, (carried, types) = current(), _carried(body)
    lanes = body.strip_lanes(4, carried)
    with active_strips(body.wave_lanes, lanes, exec_mask) as strip:
        watch = NanWatch()
        vectors = {first: Variable(_packed(strip, first, type)) for first, type in types.items()}
        sgprs = {number: Variable(value) for number, value in start.sgprs.items()}
        scc = Variable(start["scc"])
        with repeat(trips):
            held, inputs = HeldWave(), {first: each.get() for first, each in vectors.items()}
            held.sgprs = {number: each.get() for number, each in sgprs.items()}
            held.fields = {"scc": scc.get()}
            first_line = len(function.lines)
            for first, value in inputs.items():
                dwords = split(value) if value.type.bits == 64 else [value.view(U32)]
                strip.values.update(enumerate(dwords, first))
            body.write_strip(strip, [held] * len(body.items), with_scalars=True)
            outputs = {first: _packed(strip, first, type) for first, type in types.items()}

            # A NaN that only arithmetic takes from trip to trip can be looked for after the last.
            lines, needed = function.lines[first_line:], list(outputs.values())
            needed += strip.results(body.kept & ~carried).values()
            at_last, names = exposure(lines, needed, needed)
            shown = (outputs[first] for first, value in inputs.items() if value.name in names)
            each_trip, _ = exposure(lines, needed, shown)
            watch.test_where_made(first_line, each_trip)

            for first, value in outputs.items():
                vectors[first].set(value)
            for sgpr, variable in sgprs.items():
                variable.set(held.sgprs[sgpr])
            scc.set(held["scc"])
        for line in sorted(at_last.keys() - each_trip.keys()):
            watch.test(at_last[line])
        with when(watch.has_met_one(strip.active, lanes), rarely=True):
            hand_over(strip)
        strip.store(body.kept)


def _packed(strip: Strip, first: int, type: Type) -> Value:
    dword = strip.get(first)
    return (join(dword, strip.get(first + 1)) if type.bits == 64 else dword).view(type)


def _carried(body: Pass) -> tuple[int, dict[int, Type]]:
    """The vector registers that one trip leaves to the next, and the type in which to hold each
    one or pair. A trial shows that."""
    with writing(body.items[0].step.handler):
        strip = Strip(U32(0), body.wave_lanes, U64(0))
        body.write_strip(strip, [HeldWave()] * len(body.items), with_scalars=True)
        carried = strip.read & strip.written
        types: dict[int, Type] = {}
        for first in members(carried):
            if types.get(first - 1, U32).bits == 64:
                continue
            value = strip.values[first]
            whole, high = value.origin("low half"), strip.values.get(first + 1)
            if whole is not None and carried >> first + 1 & 1 and high is not None:
                value = whole if whole is high.origin("high half") else value
            source = value.origin("view")
            is_float = source is not None and source.type.is_float
            types[first] = source.type if is_float else value.type
    return carried, types
