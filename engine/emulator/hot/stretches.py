"""Cuts a kernel into stretches, and writes each as one function that stands in for its handlers.

A stretch is made of scalar and lane-wise instructions and branches. Within it, a pass is those that
can share one loop over strips of lanes: its scalar work comes first, and is stored last.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial

from engine.emulator.codegen.flow import repeat, shared, when
from engine.emulator.codegen.jit import jit
from engine.emulator.codegen.maths import where
from engine.emulator.codegen.pointers import Pointer
from engine.emulator.codegen.values import I32, U8, U32, U64, Value, emit
from engine.emulator.handlers.context import Context
from engine.emulator.handlers.form import RECORD
from engine.emulator.handlers.wave import Wave
from engine.emulator.hot.effects import SGPRS, Effects, Kind, effects_of, live_after
from engine.emulator.hot.loops import VectorStep, write_loop
from engine.emulator.hot.scalars import HeldWave, ScalarContext
from engine.emulator.hot.steps import Step, StepContext
from engine.emulator.state import EXEC

_LONGEST_STRETCH, _LONGEST_PASS = 256, 48
_FEW_VALUES = 5
_NO_NEXT = ("s_branch", "s_endpgm")
_CONTROL = (*_NO_NEXT, "s_barrier", "s_cbranch_scc", "s_cbranch_vcc", "s_cbranch_exec")


class Stretches:
    """`steps` has one for each record, or None. Plain copies of the records follow the last."""

    def __init__(self, steps: Sequence[Step | None]) -> None:
        self._steps = steps
        self._targets = [_target(step) for step in steps]

    @cached_property
    def looped(self) -> set[int]:
        """The instructions that lie between a backward branch and its target."""
        return {
            inner
            for index, target in enumerate(self._targets)
            if target is not None
            for inner in range(target, index + 1)
        }

    @cached_property
    def _effects(self) -> list[Effects]:
        return [effects_of(step) for step in self._steps]

    @cached_property
    def _live(self) -> list[int]:
        successors = [[] if target is None else [target] for target in self._targets]
        for index, step in enumerate(self._steps[:-1]):
            if step and not step.form.name.startswith(_NO_NEXT):
                successors[index].append(index + 1)
        return live_after(self._effects, successors)

    @cached_property
    def by_start(self) -> dict[int, list[Step]]:
        found: dict[int, list[Step]] = {}
        stretch: list[Step] = []
        targets = set(self._targets)
        for index, (step, effects) in enumerate(zip(self._steps, self._effects, strict=True)):
            if step is None or (effects.kind == Kind.OTHER and not _is_control(step)):
                stretch = []
                continue
            if not stretch or index in targets or len(stretch) == _LONGEST_STRETCH:
                stretch = found[index] = []
            stretch.append(step)
            if step.form.name.startswith((*_NO_NEXT, "s_barrier")):
                stretch = []
        return {
            start: steps
            for start, steps in found.items()
            if len(steps) > 1 or self._effects[start].kind == Kind.LANEWISE
        }

    def write(self, start: int) -> None:
        steps, wave = self.by_start[start], HeldWave()
        for group in self._passes(steps):
            if self._effects[group[0].position].kind == Kind.OTHER:
                StepContext(group[0], start).write_definition()
                wave = HeldWave()
            else:
                self._write_pass(group, start, wave)
        StepContext(steps[-1], start).finish()

    def _passes(self, steps: list[Step]) -> Iterator[list[Step]]:
        """A branch is alone in its list."""
        group: list[Step] = []
        masks: list[int] = []  # the SGPRs that the loop has yet to fill, mask by mask
        has_vectors = must_end = False
        for step in steps:
            effects = self._effects[step.position]
            is_vector = effects.kind == Kind.LANEWISE
            whole = (effects.reads_conditions, effects.overwrites & SGPRS) if is_vector else ()
            touched = effects.reads | (0 if is_vector else effects.overwrites)
            needs_mask = any(
                mask & touched or any(mask & sgprs and mask != sgprs for sgprs in whole)
                for mask in masks
            )
            if group and (must_end or needs_mask or effects.kind == Kind.OTHER):
                yield group
                group, masks, has_vectors = [], [], False
            group.append(step)
            has_vectors |= is_vector
            masks += [effects.overwrites & SGPRS] * is_vector
            masks = [mask for mask in masks if mask & self._live[step.position]]
            must_end = (
                effects.kind == Kind.OTHER
                or (has_vectors and effects.changes_exec)
                or len(group) == _LONGEST_PASS
            )
        yield group

    def _write_pass(self, steps: list[Step], start: int, wave: HeldWave) -> None:
        """The scalars are worked out here, so each vector instruction takes a copy along."""
        vectors, overwritten = [], 0
        for step in steps:
            effects = self._effects[step.position]
            if effects.kind == Kind.SCALAR:
                ScalarContext(step, start, wave).write_definition()
                overwritten |= effects.overwrites
            else:
                vectors.append(VectorStep(step, wave.copy(), overwritten))
                overwritten = 0
        if vectors:
            lanes = self._strip_lanes([vector.step for vector in vectors])
            kept = self._live[vectors[-1].step.position]
            hand_over = partial(self._hand_over, steps, start)
            for first, mask in write_loop(vectors, lanes, kept, hand_over).items():
                wave.put(first, mask)
        wave.commit(self._live[steps[-1].position])

    def _strip_lanes(self, steps: list[Step]) -> int:
        """Two host vectors hide more latency than one, while the host has registers for both."""
        held = most = 0
        for step in steps:
            held = (held | self._effects[step.position].overwrites) & self._live[step.position]
            most = max(most, (held & ~SGPRS).bit_count())
        return jit().vector_dwords * (2 if most <= _FEW_VALUES else 1)

    def _hand_over(self, steps: list[Step], start: int, lanes: Value) -> Context:
        """Gives the context of the last instruction."""
        opening, kinds = (
            StepContext(steps[0], start),
            (self._effects[s.position].kind for s in steps),
        )
        vectors = sum(1 << n for n, kind in enumerate(kinds) if kind == Kind.LANEWISE)
        plain = opening.record + len(self._steps) * RECORD.itemsize
        stopper = plain + (len(self._steps) - 1 - steps[0].position) * RECORD.itemsize
        _run_handlers(opening.wave, plain, U32(len(steps)), stopper, U64(vectors), lanes)
        return StepContext(steps[-1], start)


@shared
def _run_handlers(
    wave: Wave, records: Pointer, count: Value, stopper: Pointer, vectors: Value, lanes: Value
) -> None:
    """One at a time. Those with a bit in `vectors` act on no more than `lanes`."""
    pair, size = Pointer.on_stack(2 * RECORD.itemsize), RECORD.itemsize
    (pair + size).store(stopper.load(U8, size))
    with repeat(count) as n:
        pair.store((records + n * size).load(U8, size))
        exec_mask = wave.sgpr(EXEC).load(U64)
        wave.sgpr(EXEC).store(where(vectors.bit(n), exec_mask & lanes, exec_mask))
        emit(I32, 0, f"call i32 {Pointer.at(pair.load(U64)).name}({wave}, {pair})")
        with when(vectors.bit(n)):
            wave.sgpr(EXEC).store(exec_mask)


def _is_control(step: Step) -> bool:
    return step.form.name.startswith(_CONTROL)


def _target(step: Step | None) -> int | None:
    target = step.slot("target") if step else None
    return None if target is None or target >> 63 else target
