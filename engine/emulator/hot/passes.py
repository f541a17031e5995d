"""A pass: instructions that can share one loop over the strips of a wave.

Its scalar work comes first and is stored last, so the handlers can take over at any strip.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from engine.emulator.codegen.flow import Variable, repeat, shared, when
from engine.emulator.codegen.function import current
from engine.emulator.codegen.jit import jit
from engine.emulator.codegen.maths import to_mask, where
from engine.emulator.codegen.pointers import Pointer
from engine.emulator.codegen.values import I32, U8, U32, U64, Type, Value, emit
from engine.emulator.handlers.form import RECORD
from engine.emulator.handlers.wave import Wave
from engine.emulator.hot.effects import SGPRS, Effects, Kind
from engine.emulator.hot.nans import NanWatch, exposure
from engine.emulator.hot.scalars import HeldWave, ScalarContext
from engine.emulator.hot.steps import Step, StepContext, members
from engine.emulator.hot.strips import Strip, StripContext, active_strips
from engine.emulator.state import EXEC

_SHORT_PASS, _LONGEST_PASS, _SHORT_CHAIN = 3, 48, 8
# A strip is several host vectors wide, which hides latency, if all their values fit in this many
# registers. In one long chain of results, the wait costs more than spilling some.
_HOST_REGISTERS, _HOST_REGISTERS_IN_A_CHAIN = 10, 24


@dataclass(frozen=True, eq=False)
class Item:
    step: Step
    effects: Effects
    live: int  # afterwards

    @property
    def is_vector(self) -> bool:
        return self.effects.kind == Kind.LANEWISE


def cut_into_passes(items: Sequence[Item]) -> Iterator[list[Item]]:
    """An instruction of Kind.OTHER is alone in its list."""
    group: list[Item] = []
    masks: list[int] = []  # the SGPRs that the loop has yet to fill, mask by mask
    must_end = False
    for item in items:
        effects = item.effects
        whole = (effects.reads_conditions, effects.overwrites & SGPRS) if item.is_vector else ()
        touched = effects.reads | (0 if item.is_vector else effects.overwrites)
        needs_mask = any(
            mask & touched or any(mask & sgprs and mask != sgprs for sgprs in whole)
            for mask in masks
        )
        if group and (must_end or needs_mask or effects.kind == Kind.OTHER):
            yield group
            group, masks = [], []
        group.append(item)
        masks += [effects.overwrites & SGPRS] * item.is_vector
        masks = [mask for mask in masks if mask & item.live]
        switches_lanes = effects.changes_exec and any(each.is_vector for each in group)
        must_end = effects.kind == Kind.OTHER or switches_lanes or len(group) == _LONGEST_PASS
    yield group


@dataclass(frozen=True)
class Pass:
    items: list[Item]
    start: int  # of its stretch
    record_count: int

    @cached_property
    def vectors(self) -> list[Item]:
        return [item for item in self.items if item.is_vector]

    @property
    def kept(self) -> int:
        return self.vectors[-1].live

    @property
    def wave_lanes(self) -> int:
        return self.items[0].step.form.setting.lanes

    def strip_lanes(self, most_vectors: int, held: int = 0) -> int:
        """`held` has the registers that are in host registers from the start."""
        most, depths = 1, dict[int, int]()
        for item in self.vectors:
            held = (held | item.effects.overwrites) & item.live
            most = max(most, (held & ~SGPRS).bit_count())
            depth = 1 + max((depths.get(n, 0) for n in members(item.effects.reads)), default=0)
            depths |= dict.fromkeys(members(item.effects.overwrites), depth)
        is_chain = max(depths.values(), default=0) > max(len(self.vectors) // 3, _SHORT_CHAIN)
        room = _HOST_REGISTERS_IN_A_CHAIN if is_chain else _HOST_REGISTERS
        while most_vectors > 1 and most * most_vectors > room:
            most_vectors //= 2
        return min(jit().vector_dwords * most_vectors, self.wave_lanes)

    def write(self, wave: HeldWave) -> None:
        seen = []  # the scalars, as each instruction finds them
        for item in self.items:
            seen.append(wave.copy() if item.is_vector else wave)
            if not item.is_vector:
                ScalarContext(item.step, self.start, wave).write_definition()
        if self.vectors:
            for first, mask in self._write_loop(seen).items():
                wave.put(first, mask)
        wave.commit(self.items[-1].live)

    def write_strip(self, strip: Strip, seen: Sequence[HeldWave], with_scalars: bool) -> None:
        for item, scalars in zip(self.items, seen, strict=True):
            if item.is_vector:
                StripContext(item.step, scalars, strip).write_definition()
                continue
            strip.forget_conditions(item.effects.overwrites)
            if with_scalars:
                ScalarContext(item.step, self.start, scalars).write_definition()

    def _write_loop(self, seen: list[HeldWave]) -> dict[int, Value]:
        """Returns the masks that it makes, each by its first SGPR."""
        scalars = seen[self.items.index(self.vectors[0])]
        exec_mask = ScalarContext(self.vectors[0].step, self.start, scalars).exec_mask
        function, lanes = current(), self.strip_lanes(4 if len(self.vectors) <= _SHORT_PASS else 2)
        before_loop = len(function.lines)
        with active_strips(self.wave_lanes, lanes, exec_mask) as strip:
            watch, first_line = NanWatch(), len(function.lines)
            strip.invariants = []
            self.write_strip(strip, seen, with_scalars=False)
            parts = {
                next(members(sgprs)): (to_mask(conditions) << strip.first).to(_mask_type(sgprs))
                for sgprs, conditions in strip.conditions.items()
                if sgprs & self.kept
            }
            outputs = [*strip.results(self.kept).values(), *parts.values()]
            exposed, _ = exposure(function.lines[first_line:], outputs, outputs)
            watch.test_where_made(first_line, exposed)
            met_nan = watch.has_met_one(strip.active, lanes)
            with function.inserting(before_loop):
                function.lines += strip.invariants
                masks = {first: Variable(part.type(0)) for first, part in parts.items()}

            def masks_so_far() -> dict[int, Value]:
                return {n: mask.get() & exec_mask.to(parts[n].type) for n, mask in masks.items()}

            if exposed:
                with when(met_nan, rarely=True):
                    opening = StepContext(self.items[0].step, self.start)
                    with when(strip.first == 0):
                        opening.run(opening.record, opening.plain_record(self.record_count))
                    self.hand_over(strip)
                    last = StepContext(self.items[-1].step, self.start)
                    for first, mask in masks_so_far().items():
                        last.wave.sgpr(first).store(last.wave.sgpr(first).load(mask.type) | mask)
                    last.finish()
            for first, part in parts.items():
                masks[first].set(masks[first].get() | part)
            strip.store(self.kept)
        return masks_so_far()

    def hand_over(self, strip: Strip) -> None:
        """Has the handlers do the pass, for this strip and those after it."""
        opening = StepContext(self.items[0].step, self.start)
        records = opening.plain_record(self.record_count)
        stopper = records + (self.record_count - 1 - opening.step.position) * RECORD.itemsize
        vectors = U64(sum(item.is_vector << n for n, item in enumerate(self.items)))
        count, lanes = U32(len(self.items)), U64(-1) << strip.first
        _run_handlers(opening.wave, records, count, stopper, vectors, lanes)


def _mask_type(sgprs: int) -> Type:
    return Type("u", 32 * sgprs.bit_count())


@shared
def _run_handlers(
    wave: Wave, records: Pointer, count: Value, stopper: Pointer, vectors: Value, lanes: Value
) -> None:
    """One at a time. Those with a bit in `vectors` act on no more than `lanes`."""
    pair, size, pc = Pointer.on_stack(2 * RECORD.itemsize), RECORD.itemsize, wave["pc"]
    (pair + size).store(stopper.load(U8, size))
    with repeat(count) as n:
        pair.store((records + n * size).load(U8, size))
        exec_mask = wave.sgpr(EXEC).load(U64)
        wave.sgpr(EXEC).store(where(vectors.bit(n), exec_mask & lanes, exec_mask))
        emit(I32, 0, f"call i32 {Pointer.at(pair.load(U64)).name}({wave}, {pair})")
        with when(vectors.bit(n)):
            wave.sgpr(EXEC).store(exec_mask)
    wave["pc"] = pc
