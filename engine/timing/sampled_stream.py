"""A stream that samples costly launches and long runs of them, and keeps track of what that
leaves incomplete: the buffers they write, and the contents of the Infinity Cache."""

import weakref
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from engine.buffer import Buffer
from engine.emulator.launch import Launch
from engine.emulator.memory import Allocation
from engine.gpu import GpuConfig
from engine.timing.chip import Tally
from engine.timing.explain import Totals
from engine.timing.operations import unit_of
from engine.timing.records import LINE_BYTES, Unit
from engine.timing.sampling import Sample, effort, plan_sample
from engine.timing.scout import Scout, Survey
from engine.timing.stream import TimedStream, difference

_REPEAT_EFFORT = 6e6
_LAUNCH_EFFORT = 2e4
_REMEMBERED_SURVEYS = 8
_TRAFFIC = ("infinity_cache_fills", "fabric_read_bytes")


@dataclass
class _Use:
    """The allocations that some work touches."""

    touched: dict[int, Allocation] = field(default_factory=dict)
    written: dict[int, Allocation] = field(default_factory=dict)

    def include(self, other: "_Use") -> None:
        self.touched |= other.touched
        self.written |= other.written


class _Habits:
    """What a kernel's code says about how it uses global memory, and its latest surveys."""

    def __init__(self, launch: Launch) -> None:
        instructions = launch.program.instructions
        is_global = [unit_of(item) in (Unit.VMEM, Unit.SMEM) for item in instructions]
        self.writers = np.array(is_global) & [
            "data" in item.operands and not item.name.startswith("scratch") for item in instructions
        ]
        # A coherent load or a returning atomic may wait on a workgroup that a sample leaves out.
        self.communicates = any(
            "dst" in item.operands
            and ("atomic" in item.name or item.fields.get("sc1") or item.fields.get("glc"))
            for item, counts in zip(instructions, is_global, strict=True)
            if counts
        )
        self.surveys: dict[bytes, Survey] = {}
        # By arguments: samples that began and ended with nothing useful in the Infinity Cache.
        self.cold_samples: dict[bytes, Tally] = {}

    def forget(self) -> None:
        self.surveys.clear()
        self.cold_samples.clear()


class SampledStream(TimedStream):
    def __init__(self, gpu: GpuConfig, lazy_loading: bool) -> None:
        super().__init__(gpu, lazy_loading)
        self._scout = Scout()
        self._habits: weakref.WeakKeyDictionary[Launch, _Habits] = weakref.WeakKeyDictionary()
        self._effort = 0.0
        self._repeats: list[_Use] = []

    def simulate(self, launch: Launch, operations: np.ndarray) -> tuple[Tally, bool]:
        if launch not in self._habits:
            self._habits[launch] = _Habits(launch)
        habits = self._habits[launch]
        survey = None if habits.communicates else self._survey(launch, habits)
        use = _use_of(launch, habits, survey)
        plan = survey and plan_sample(self.chip, launch, operations, survey)
        executed_before = self.executed_instructions
        if survey and plan:
            tally = self._sample(Sample(self.chip, launch, operations, survey, plan), launch, use)
        else:
            tally, _ = super().simulate(launch, operations)
        is_sampled = plan is not None or (survey is not None and not survey.undone)
        if is_sampled or any(item.incomplete for item in (*use.touched.values(), *launch.buffers)):
            self._spoil(use)

        weight = effort(survey, operations) / survey.wave_instructions.sum() if survey else 1
        self._effort += _LAUNCH_EFFORT + (self.executed_instructions - executed_before) * weight
        for repeat in self._repeats:
            repeat.include(use)
        return tally, is_sampled

    def repeat(self, count: int, body: Callable[[int], float | None]) -> float:
        use, limit = _Use(), self._effort + _REPEAT_EFFORT
        self._repeats.append(use)
        sums, totals = [0.0], [self.totals.copy()]
        # A first call meets cold caches, so a time that is read needs another. Queued launches
        # often alternate between two buffers, and so take two calls to warm both.
        least_calls = 3 if self.open_windows else 1
        try:
            for index in range(count):
                if self._effort > limit and index >= least_calls:
                    break
                result = body(index)
                if result is not None:
                    least_calls = max(least_calls, 2)
                sums.append(sums[-1] + (result or 0.0))
                totals.append(self.totals.copy())
        finally:
            self._repeats.pop()
        done = len(sums) - 1
        if done >= count:
            return sums[-1]

        # An even number of calls evens out bodies that alternate.
        recent = max(done // 4 * 2, 1)
        factor = (count - done) / recent
        skipped = difference(totals[-1], totals[-1 - recent], factor)
        sag = self._further_sag(skipped)
        self.add(skipped)
        self._skip(use, skipped)
        self._spoil(use)
        return sums[-1] + (sums[-1] - sums[-1 - recent]) * factor * sag

    def upload(self, offset: int, size: int) -> None:
        super().upload(offset, size)
        self._forget_surveys()

    def transfer(self, destination: Buffer, source: Buffer | None) -> None:
        super().transfer(destination, source)
        self._forget_surveys()
        for repeat in self._repeats:
            repeat.written[destination.allocation.offset] = destination.allocation

    def _forget_surveys(self) -> None:
        """New data may steer a kernel another way."""
        for habits in self._habits.values():
            habits.forget()

    def _survey(self, launch: Launch, habits: _Habits) -> Survey:
        key = launch.constants.bytes.tobytes()
        if key not in habits.surveys:
            if len(habits.surveys) >= _REMEMBERED_SURVEYS:
                habits.forget()
            habits.surveys[key] = self._scout.survey(launch)
            self.executed_instructions += int(launch.state["instructions"])
        return habits.surveys[key]

    def _sample(self, sample: Sample, launch: Launch, use: _Use) -> Tally:
        """A launch that flushes the cache need not be sampled again when it finds it flushed."""
        known, key = self._habits[launch].cold_samples, launch.constants.bytes.tobytes()
        began_cold = self.chip.is_cold
        if began_cold and key in known:
            self._effort += _REPEAT_EFFORT  # as it did the first time
            return known[key]
        tally = sample.run()
        self.executed_instructions += sample.executed_instructions
        self._skip(use, {name: tally.events[name] - sample.simulated[name] for name in _TRAFFIC})
        if began_cold and self.chip.is_cold:
            known[key] = tally
        return tally

    def _further_sag(self, skipped: Totals) -> float:
        """Let the clock go on responding during skipped work, which so takes a factor longer."""
        peak_clock_us, before = skipped["peak_clock_us"], skipped["stream_us"]
        if not peak_clock_us:
            return 1.0
        kernel_us = self.governor.stretch(peak_clock_us, skipped["demanded_us"] / peak_clock_us)
        skipped["stream_us"] += kernel_us - skipped["kernel_us"]
        skipped["kernel_us"] = kernel_us
        return skipped["stream_us"] / before

    def _spoil(self, use: _Use) -> None:
        self.sampled = True
        for allocation in use.written.values():
            allocation.incomplete = True

    def _skip(self, use: _Use, skipped: dict[str, float]) -> None:
        """Leave the caches as the skipped work would."""
        fills = skipped["infinity_cache_fills"]
        if skipped["fabric_read_bytes"] > self.gpu.l2_bytes:
            self.chip.empty_l2()
        footprint = sum(allocation.size for allocation in use.touched.values())
        fits = footprint <= 1.01 * self.gpu.infinity_cache_bytes
        if fits and fills * LINE_BYTES > 0.05 * footprint:
            for offset, allocation in use.touched.items():
                self.chip.stream_through(offset, allocation.size, written=offset in use.written)
        else:
            self.chip.displace(int(fills))


def _use_of(launch: Launch, habits: _Habits, survey: Survey | None) -> _Use:
    live = {allocation.offset: allocation for allocation in launch.memory.allocations()}
    passed = frozenset(allocation.offset for allocation in launch.buffers)
    if survey is None:
        touched = written = passed
    else:
        # A store that no scout reached could go to any buffer.
        written = survey.written | (passed if (habits.writers & ~survey.writers).any() else set())
        touched = survey.read | written
    return _Use(
        *(
            {offset: live[offset] for offset in sorted(part & live.keys())}
            for part in (touched, written)
        )
    )
