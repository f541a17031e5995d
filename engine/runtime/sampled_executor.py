"""An executor that samples costly launches and long runs of them, and keeps track of the buffers
that this leaves incomplete."""

import dataclasses
import math
import weakref
from collections.abc import Callable, Iterable

import numpy as np

from engine.emulator.launch import Launch
from engine.emulator.memory import Allocation
from engine.gpu import GpuConfig
from engine.runtime.buffer import Buffer
from engine.runtime.executor import run_functionally
from engine.runtime.timed_executor import TimedExecutor, Timing, difference
from engine.sampling.habits import argument_words, habits_of, pointers_of
from engine.sampling.recurrence import Recurrence
from engine.sampling.sampler import ACCEPTED_ERROR, LEAST_GROUPS, Sampler

_REPEAT_EFFORT = 6e6  # a run of launches is timed in full until it has cost this much
_LAUNCH_EFFORT = 2e4
_SURELY_CHEAP_EFFORT = 1e6
_LONGEST_WARMING_RUN = 1024
_CHECKS_OF_A_RUN = 32  # of launches whose arguments differ
_REUSE_ERROR = 0.01
_LEAST_ERROR = 0.015  # skipped work leaves the caches nearly, but not quite, as they would be


class SampledExecutor(TimedExecutor):
    def __init__(self, gpu: GpuConfig, lazy_loading: bool) -> None:
        super().__init__(gpu, lazy_loading)
        self._group_efforts: weakref.WeakKeyDictionary[Launch, float] = weakref.WeakKeyDictionary()
        self._recurrence: Recurrence[Timing] = Recurrence()
        self._costly_timings: dict[object, Timing] = {}  # by the work before, and the step
        self._last_work: object = None
        self._seen_arguments: set[int] = set()
        self._steps, self._effort = 0, 0.0
        self._last_uses: dict[int, int] = {}  # the step, by a buffer's offset
        self._runs: list[tuple[int, float]] = []  # of each open `repeat`: its count, and its start
        self._written: list[list[Allocation]] = []  # by each open `warm_up`
        self._has_spoilt = False

    @property
    def sampling_error(self) -> float | None:
        if not self.sampled:
            return None
        totals = self.since_reset()
        return max(totals["doubt_us"] / max(totals["busy_us"], 1e-9), _LEAST_ERROR)

    def time(self, launch: Launch, operations: np.ndarray) -> Timing:
        if launch.may_call_host:
            self._recurrence.note(None)
            return self._time_anew(launch, operations)
        step, longest_stride = self._step_of(launch)
        sequel = (self._last_work, step) if longest_stride == math.inf else None
        self._last_work = (launch.constants.offset, launch.grid)
        kind = self._recurrence.kind_of(step)
        began = self._runs[0][1] if self._runs else 0.0
        is_in_run = bool(self._runs or self.completes_outputs)
        known = self._costly_timings.get(sequel)
        if not known and is_in_run and self._effort > began + _REPEAT_EFFORT:
            known = kind.take()
        if known:
            self._skip(launch, None)
            self._note_writes(launch)
            error = max(known.error or 0.0, kind.error, _LEAST_ERROR)
            return known if known.error == error else dataclasses.replace(known, error=error)
        timing = self._time_anew(launch, operations)
        if sequel and timing.error and (timing.error <= ACCEPTED_ERROR or not self._written):
            error = math.hypot(timing.error, _REUSE_ERROR)
            self._costly_timings[sequel] = dataclasses.replace(timing, error=error)
        time_us = self.gpu.launch_us + timing.totals["peak_clock_us"]
        self.totals["doubt_us"] += kind.learn(timing, time_us, longest_stride)
        return timing

    def repeat(self, count: int, body: Callable[[int], float | None]) -> float:
        self._runs.append((count, self._effort))
        try:
            if self._written and not self.completes_outputs and count > _LONGEST_WARMING_RUN:
                return self._warm_with_run(count, body)
            return super().repeat(count, body)
        finally:
            self._runs.pop()
            self._seen_arguments.clear()

    def _warm_with_run(self, count: int, body: Callable[[int], float | None]) -> float:
        """Within a warm-up, the start of a long and costly run stands for the rest."""
        before, effort, total = self.totals.copy(), self._effort, 0.0
        for done in range(1, count + 1):
            total += body(done - 1) or 0.0
            if _LONGEST_WARMING_RUN <= done < count and self._effort > effort + _REPEAT_EFFORT:
                self.add_skipped(difference(self.totals, before, count / done - 1))
                self._spoil(self._written[-1])
                return total * count / done
        return total

    def warm_up(self, count: int, body: Callable[[], object]) -> None:
        limit = self._effort + _REPEAT_EFFORT
        written: list[Allocation] = []
        self._written.append(written)
        try:
            for done in range(1, count + 1):
                before = self.totals.copy()
                body()
                if self._effort > limit and done < count and not self.completes_outputs:
                    self.add_skipped(difference(self.totals, before, count - done))
                    self._spoil(written)
                    return
        finally:
            self._written.pop()

    def benchmark(self, queue_work: Callable[[], object], cold: bool) -> float:
        self._last_uses.clear()  # the caches are emptied
        return super().benchmark(queue_work, cold)

    def upload(self, offset: int, size: int) -> None:
        super().upload(offset, size)
        self._last_uses.pop(offset, None)
        self._recurrence.note(size)
        self._last_work = size

    def transfer(self, destination: Buffer, source: Buffer | None) -> None:
        super().transfer(destination, source)
        self._last_uses[destination.offset] = self._steps
        self._last_work = (destination.nbytes, source is None)
        self._recurrence.note(self._last_work)
        for written in self._written:
            written.append(destination.allocation)

    def _step_of(self, launch: Launch) -> tuple[object, float]:
        """What must match for a launch to be like another, and how many such may go untimed.

        A buffer counts by its size and by how lately it was used, not by where it lies.
        """
        habits, arguments, buffers = habits_of(launch), argument_words(launch).copy(), []
        self._steps += 1
        for place, buffer in pointers_of(launch).items():
            arguments[place] -= buffer.address
            age = self._steps - self._last_uses.get(buffer.offset, self._steps + 1)
            buffers.append((place, buffer.size, age.bit_length() if age >= 0 else None))
            self._last_uses[buffer.offset] = self._steps
        step = (launch.constants.offset, launch.grid, *buffers)
        exact = (step, arguments.tobytes())
        if habits.follows_data:
            return exact, 0
        if not self._runs or hash(exact) in self._seen_arguments:
            return exact, math.inf
        self._seen_arguments.add(hash(exact))
        return (step, habits.shape_of(arguments)), self._runs[-1][0] / _CHECKS_OF_A_RUN

    def _time_anew(self, launch: Launch, operations: np.ndarray) -> Timing:
        estimate, sampler = None, None
        is_cheap = launch.groups * self._group_efforts.get(launch, math.inf) < _SURELY_CHEAP_EFFORT
        if launch.groups >= LEAST_GROUPS and not (is_cheap or launch.may_call_host):
            sampler = Sampler(self.chip, launch, operations, habits_of(launch))
            estimate = sampler.estimate(is_warm_up=bool(self._written))
            self.executed_instructions += sampler.executed_instructions
        if sampler and estimate:
            self._skip(launch, sampler)
            self._effort += _LAUNCH_EFFORT + _REPEAT_EFFORT
            timing = self.timing_of(launch, operations, estimate.tally, estimate.error)
        else:
            timing = super().time(launch, operations)
            totals = timing.totals
            effort = totals["instructions"] + totals["l1_reads"]
            self._effort += _LAUNCH_EFFORT + effort
            self._group_efforts[launch] = effort / launch.groups
            if self._has_spoilt and any(
                each.incomplete for each in habits_of(launch).read_by(launch)
            ):
                self._spoil(habits_of(launch).written_by(launch))
        self._note_writes(launch)
        return timing

    def _note_writes(self, launch: Launch) -> None:
        for written in self._written:
            written += (
                each for each in habits_of(launch).written_by(launch) if each not in written
            )

    def _skip(self, launch: Launch, sampler: Sampler | None) -> None:
        """The launch has a time, but has not yet written anything."""
        self.sampled = True
        if sampler and sampler.survey and sampler.survey.is_whole:
            sampler.survey.journal.swap()
            habits = habits_of(launch)
            if any(each.incomplete for each in habits.read_by(launch)):
                self._spoil(habits.written_by(launch))
        elif self.completes_outputs:
            self.executed_instructions += run_functionally(launch)
        else:
            self._spoil(habits_of(launch).written_by(launch))

    def _spoil(self, allocations: Iterable[Allocation]) -> None:
        self.sampled = self._has_spoilt = True
        for allocation in allocations:
            allocation.incomplete = True
