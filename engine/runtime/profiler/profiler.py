"""Watching a device's work: which launches to profile, and what goes on the timeline."""

import functools
import math
import os
import weakref
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace

import numpy as np

from engine.emulator.launch import Launch
from engine.emulator.program import Program
from engine.errors import KernelFault
from engine.loader.names import demangle
from engine.profile.recording import MOST_LIVES
from engine.profile.results import Advice, Profile
from engine.profile.timeline import Span
from engine.runtime.executor import Run
from engine.runtime.profiler.advice import advise
from engine.runtime.profiler.costs import Costs
from engine.runtime.profiler.rehearsal import Rehearsal
from engine.runtime.profiler.summary import profile_of
from engine.runtime.timed_executor import TimedExecutor, Timing
from engine.support.disk_cache import digest
from engine.timing.meter.lanes import LaneCounts
from engine.timing.meter.meter import Meter

# Of a kernel's launches since it doubled in size. The first meets cold caches, and is replaced.
_PROFILED, _ON_THE_TIMELINE = (1, 3), (1, 2, 3)
_MOST_OF_A_KIND, _LEAST_OF_A_KIND = 20_000, 100  # workgroups or waves of one launch


@dataclass
class _Study:
    """What has been found of the launch under way."""

    key: str
    lives: np.ndarray | None = None
    costs: Costs | None = None
    advice: list[Advice] = field(default_factory=list)


class Profiler:
    """It passes what it finds to `listener`, and changes neither results nor times."""

    def __init__(
        self,
        executor: TimedExecutor,
        listener: Callable[[Profile | Span], None],
        profiles: bool,
        timeline: bool,
    ) -> None:
        self._executor, self._listener = executor, listener
        self._profiles, self._timeline = profiles, timeline
        self._is_resting = False
        self.process, self.stream, self.origin_us = os.getpid(), 0, 0.0
        self._keys: weakref.WeakKeyDictionary[Program, str] = weakref.WeakKeyDictionary()
        self._calls: Counter[str] = Counter()
        self._sizes: dict[str, tuple[int, int]] = {}  # threads, and launches of about that many
        self._room_for_lives = MOST_LIVES
        self._study = _Study("")

    @contextmanager
    def resting(self) -> Iterator[None]:
        """The block's launches, such as an autotuner's, only go on the timeline."""
        was_resting, self._is_resting = self._is_resting, True
        try:
            yield
        finally:
            self._is_resting = was_resting

    def time(self, launch: Launch, operations: np.ndarray) -> Timing:
        executor, key = self._executor, self._key_of(launch)
        self._study = study = _Study(key)
        number = self._count(launch, key)
        most_lives = min(self._room_for_lives // 8, _MOST_OF_A_KIND)
        has_lives = self._timeline and number in _ON_THE_TIMELINE and most_lives >= _LEAST_OF_A_KIND
        has_profile = self._profiles and number in _PROFILED

        def new_meter() -> Meter:
            meter = Meter(executor.gpu, len(operations))
            if has_lives:
                meter.keep_lives(launch.groups, launch.occupancy.waves_per_group, most_lives)
            return meter

        if has_profile and not launch.may_call_host:
            with suppress(KernelFault):  # the real launch will tell of it
                self._rehearse(launch, operations, new_meter)
            return executor.time(launch, operations)
        if not (has_profile or has_lives):
            return executor.time(launch, operations)
        lanes = LaneCounts(launch, executor.gpu.xcds)
        with executor.chip.metered(meter := new_meter()), lanes.counting():
            timing = executor.time(launch, operations)
        study.lives = None if timing.error else meter.lives
        study.costs = Costs(launch, timing, meter, lanes.means) if has_profile else None
        return timing

    def note_launch(self, launch: Launch, run: Run, timing: Timing) -> None:
        executor, study, totals = self._executor, self._study, timing.totals
        self._study, gpu, duration_us = _Study(""), executor.gpu, (run.kernel_ms or 0.0) * 1000
        facts: dict[str, object] = {}
        lives = None if run.sampled or study.lives is None or not self._timeline else study.lives
        if self._timeline:
            facts = {"grid": _shape(launch.grid), "block": _shape(launch.block)}
            facts |= {"bottleneck": run.counters["bottleneck"], "sampled": run.sampled}
        if lives is not None:
            self._room_for_lives -= len(lives)
            groups, all_waves = int((lives["wave"] < 0).sum()), launch.occupancy.waves_per_group
            facts["shown"] = (
                f"{groups:,} of {launch.groups:,} workgroups, "
                f"{len(lives) - groups:,} of {launch.groups * all_waves:,} waves"
            )
        cycle_us = (duration_us - gpu.profiled_launch_us) / max(totals["cycles"], 1)
        name, end_us = _name_of(launch.kernel.name), self.origin_us + executor.now_us
        span = Span(
            self.process, f"stream {self.stream}", name, end_us, duration_us, facts, study.key
        )
        self._listener(replace(span, lives=lives, cycle_us=cycle_us, cycles=totals["cycles"]))
        if study.costs:
            number = self._calls[study.key]
            self._listener(
                profile_of(study.costs, study.advice, run, totals, gpu, study.key, number)
            )

    def note_host_copy(self, size: int, to_device: bool, end_us: float, duration_us: float) -> None:
        """Each direction has an engine, and so a track."""
        name = "copy to the device" if to_device else "copy to the host"
        self._note_copy(name, name, size, end_us, duration_us)

    def note_transfer(self, size: int, is_fill: bool, duration_us: float) -> None:
        name = "fill" if is_fill else "copy"
        self._note_copy(f"stream {self.stream}", name, size, self._executor.now_us, duration_us)

    def _note_copy(
        self, track: str, name: str, size: int, end_us: float, duration_us: float
    ) -> None:
        if self._timeline:
            times = self.origin_us + end_us, duration_us
            self._listener(Span(self.process, track, name, *times, {"bytes": size}))

    def _rehearse(
        self, launch: Launch, operations: np.ndarray, new_meter: Callable[[], Meter]
    ) -> None:
        executor, study = self._executor, self._study
        lanes = LaneCounts(launch, executor.gpu.xcds)
        with executor.chip.rehearsals() as restore:
            rehearsal = Rehearsal(executor, launch, operations, restore)
            with lanes.counting():
                meter, timing = rehearsal.measure(new_meter)
            study.lives = None if timing.error else meter.lives
            study.costs = Costs(launch, timing, meter, lanes.means)
            study.advice = advise(study.costs, rehearsal, timing, executor.gpu)

    def _count(self, launch: Launch, key: str) -> int:
        """The launch's number among those of about the largest size so far, or else 0."""
        self._calls[key] += 1
        size, (largest, count) = (
            launch.groups * math.prod(launch.block),
            self._sizes.get(key, (0, 0)),
        )
        if self._is_resting or 2 * size <= largest:
            return 0
        self._sizes[key] = (size, 1) if size >= 2 * largest else (largest, count + 1)
        return self._sizes[key][1]

    def _key_of(self, launch: Launch) -> str:
        if (program := launch.program) not in self._keys:
            words = (f"{item.word:x}" for item in program.instructions)
            self._keys[program] = digest(launch.kernel.name, *words)
        return self._keys[program]


_name_of = functools.lru_cache(1024)(demangle)


def _shape(sizes: tuple[int, ...]) -> str:
    return "x".join(map(str, sizes))
