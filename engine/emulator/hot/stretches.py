"""Cuts a kernel into stretches, and writes each as one function that stands in for its handlers.

A stretch is made of scalar and lane-wise instructions and branches, or else of reads of LDS.
"""

from collections.abc import Sequence
from functools import cached_property

from engine.emulator.hot.effects import Effects, Kind, effects_of, live_after
from engine.emulator.hot.lds_reads import reads_on, write_reads
from engine.emulator.hot.loops import is_whole_loop, write_whole_loop
from engine.emulator.hot.passes import Item, Pass, cut_into_passes
from engine.emulator.hot.scalars import HeldWave
from engine.emulator.hot.steps import FIRST_VGPR, Step, StepContext, members
from engine.emulator.hot.unset import read_unset

_LONGEST_STRETCH = 256
_NO_NEXT = ("s_branch", "s_endpgm")
_LAST = (*_NO_NEXT, "s_barrier")
# These need the wave in memory, but are short enough to be written out in a stretch.
_INLINED = (*_LAST, "s_cbranch_scc", "s_cbranch_vcc", "s_cbranch_exec", "s_load_")


class Stretches:
    """`steps` has one for each record, or None where that has no handler."""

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
    def _successors(self) -> list[list[int]]:
        successors = [[] if target is None else [target] for target in self._targets]
        for index, step in enumerate(self._steps[:-1]):
            if step and not step.form.name.startswith(_NO_NEXT):
                successors[index].append(index + 1)
        return successors

    @cached_property
    def _live(self) -> list[int]:
        return live_after(self._effects, self._successors)

    def unset_vgprs(self, entry: int) -> tuple[int, int]:
        """A range that has all that may be read before they are written."""
        unset = read_unset(self._steps, self._effects, self._successors, entry) >> FIRST_VGPR
        return next(members(unset), 0), unset.bit_length()

    @cached_property
    def by_start(self) -> dict[int, list[Step]]:
        runs: list[list[Step]] = []
        targets = set(self._targets)
        for step in filter(None, self._steps):
            run = runs[-1] if runs and step.position not in targets else []
            if run and len(run) < _LONGEST_STRETCH and self._goes_on(run[-1], step):
                run.append(step)
            else:
                runs.append([step])
        return {
            run[0].position: run
            for run in runs
            if len(run) > 1 or self._effects[run[0].position].kind == Kind.LANEWISE
        }

    def _goes_on(self, earlier: Step, later: Step) -> bool:
        if later.position != earlier.position + 1 or earlier.form.name.startswith(_LAST):
            return False
        return (self._fits(earlier) and self._fits(later)) or reads_on(earlier, later)

    def _fits(self, step: Step) -> bool:
        is_other = self._effects[step.position].kind == Kind.OTHER
        return not is_other or step.form.name.startswith(_INLINED)

    def write(self, start: int) -> None:
        steps, record_count = self.by_start[start], len(self._steps)
        if not self._fits(steps[0]):
            write_reads(steps, record_count)
            return
        items = [Item(s, self._effects[s.position], self._live[s.position]) for s in steps]
        passes = [Pass(group, start, record_count) for group in cut_into_passes(items)]
        if len(passes) > 1 and is_whole_loop(passes[0], passes[1].items[0]):
            write_whole_loop(passes[0], passes[1].items[0])
            del passes[:2]
        wave = HeldWave()
        for each in passes:
            if each.items[0].effects.kind == Kind.OTHER:
                StepContext(each.items[0].step, start).write_definition()
                wave = HeldWave()
            else:
                each.write(wave)
        StepContext(steps[-1], start).finish()


def _target(step: Step | None) -> int | None:
    target = step.slot("target") if step else None
    return None if target is None or target >> 63 else target
