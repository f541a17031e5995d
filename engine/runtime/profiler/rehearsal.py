"""Timing a launch and undoing it, as it is or with one cost taken away."""

import copy
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass

import numpy as np

from engine.emulator.launch import Launch
from engine.emulator.occupancy import Occupancy
from engine.errors import KernelFault, OutOfMemoryError
from engine.runtime.sampled_executor import SampledExecutor
from engine.runtime.timed_executor import TimedExecutor, Timing
from engine.sampling.habits import habits_of
from engine.sampling.journal import Journal
from engine.sampling.sampler import LEAST_GROUPS, Sampler
from engine.timing.meter.meter import Meter


@dataclass(frozen=True)
class Change:
    """To what the timing model is told. The emulator still runs the real code."""

    remedies: np.ndarray | None = None
    operations: np.ndarray | None = None
    occupancy: Occupancy | None = None
    skips_barriers: bool = False
    dispatch_share: float = 1.0


class Rehearsal:
    """`restore` puts the caches back as the launch finds them."""

    def __init__(
        self,
        executor: TimedExecutor,
        launch: Launch,
        operations: np.ndarray,
        restore: Callable[[], None],
    ) -> None:
        self._executor, self._launch, self._operations = executor, launch, operations
        self._restore = restore
        may_sample = isinstance(executor, SampledExecutor) and launch.groups >= LEAST_GROUPS
        self._habits = habits_of(launch) if may_sample else None

    def measure(self, new_meter: Callable[[], Meter]) -> tuple[Meter, Timing]:
        """If this is not sampled, then nor are the trials that follow."""
        chip = self._executor.chip
        with chip.metered(meter := new_meter()):
            if timing := self._sample(self._operations):
                return meter, timing
        self._habits = None
        with chip.metered(meter := new_meter()):
            return meter, self._time(self._operations)

    def try_out(self, change: Change) -> Timing | None:
        """None if the launch cannot be timed so. Other timing may expose a race, for one."""
        chip = self._executor.chip
        operations = self._operations if change.operations is None else change.operations
        remedies = (
            np.zeros(len(operations), np.uint8) if change.remedies is None else change.remedies
        )
        try:
            with ExitStack() as stack:
                meter = Meter(chip.gpu, len(operations), remedies)
                stack.enter_context(
                    chip.metered(meter, change.skips_barriers, change.dispatch_share)
                )
                if change.occupancy:
                    stack.enter_context(self._launch.with_occupancy(change.occupancy))
                return self._sample(operations) or self._time(operations)
        except (KernelFault, OutOfMemoryError):
            return None

    def kernel_us(self, timing: Timing) -> float:
        """At the clock that the launch would meet."""
        executor = self._executor
        return copy.copy(executor.governor).run(timing.totals)[0] + executor.gpu.profiled_launch_us

    def _sample(self, operations: np.ndarray) -> Timing | None:
        """None if the launch should be timed in full."""
        if not self._habits:
            return None
        self._restore()
        executor, launch = self._executor, self._launch
        estimate = Sampler(executor.chip, launch, operations, self._habits).estimate(False)
        if estimate is None:
            return None
        return executor.timing_of(launch, operations, estimate.tally, estimate.error)

    def _time(self, operations: np.ndarray) -> Timing:
        executor, launch, chip = self._executor, self._launch, self._executor.chip
        self._restore()
        journal = Journal(launch)
        try:
            chip.start(launch, operations)
            chip.observe_with(journal.observer, journal.address)
            return executor.timing_of(launch, operations, chip.run(), None)
        finally:
            journal.swap()
