"""All that a HIP program's times depend on, besides the executor. Times are in microseconds.

The device runs one kernel, fill or device copy at a time. Copies to and from the host have an
engine each, and so overlap it.
"""

from collections.abc import Callable
from typing import TypeVar

from engine.runtime.executor import Executor, event_reading

# These are no properties of the hardware. The program's own time is measured, and so is noisy. For
# events to repeat, the device sees none of it that is below the first figure between two calls, or
# below the second between one event or wait and the next.
CALL_NOISE_US, HOST_NOISE_US = 20.0, 100.0

Result = TypeVar("Result")


class Timeline:
    def __init__(self, executor: Executor) -> None:
        self._executor, self._gpu = executor, executor.gpu
        self.host_us = 0.0  # what the program's clocks read
        self.issue_us = 0.0  # the host's time on the device's clock, which lacks what was hidden
        self._unseen_us = 0.0
        self._last_issue_us = 0.0  # on the host's clock
        self._host_lead_us: float | None = None  # when it first queued work after a wait
        self._has_just_waited = False
        self._engines_free_us = {True: 0.0, False: 0.0}  # by whether they copy to the device

    def host_ran_until(self, host_us: float) -> None:
        """The program has spent time of its own."""
        if (own_us := host_us - self.host_us) > 0:
            self.host_us = host_us
        if own_us > CALL_NOISE_US:
            self._unseen_us += own_us
            if self._unseen_us > HOST_NOISE_US:
                self.issue_us += self._unseen_us
                self._unseen_us = 0.0

    def issue(self) -> float:
        """The host queues work or polls for it. Returns when it began to."""
        began_us, cost_us = self.issue_us, self._gpu.launch_interval_us
        if self._host_lead_us is None:
            self._host_lead_us, self._last_issue_us = self.host_us - began_us, self.host_us
        self.issue_us += cost_us
        self._has_just_waited = False
        # The cost was measured on a loop, so it covers that much of the program's own time.
        self.host_us = self._last_issue_us = max(self.host_us, self._last_issue_us + cost_us)
        return began_us

    def record(self) -> float:
        """The host queues an event, whose cost `elapsed_ms` adds."""
        self.issue_us += self._gpu.late_event_us * self._has_just_waited
        self._unseen_us, self._has_just_waited = 0.0, False
        return self.issue_us

    def wait_for_device(self, end_us: float) -> None:
        self.wait_until(end_us + self._gpu.synchronize_us)
        self._has_just_waited = True

    def wait_until(self, end_us: float) -> None:
        """As for a copy, whose own time covers the waking of the host."""
        lead_us = self.host_us - self.issue_us if self._host_lead_us is None else self._host_lead_us
        self.host_us = max(self.host_us, end_us + lead_us)
        self.issue_us = max(self.issue_us, end_us)
        self._unseen_us, self._host_lead_us, self._has_just_waited = 0.0, None, False

    def enter_stream(self, number: int) -> None:
        """The work that follows is that stream's."""
        if profiler := self._executor.profiler:
            profiler.stream = number

    def on_device(self, ready_us: float, work: Callable[[], Result]) -> tuple[Result, float]:
        """The result of work that the executor times, and when it ends."""
        self._executor.idle_until(ready_us)
        return work(), self._executor.now_us

    def host_copy(self, ready_us: float, size: int, is_pinned: bool, to_device: bool) -> float:
        start_us = max(ready_us, self._engines_free_us[to_device])
        end_us = start_us + self._executor.host_copy_us(size, is_pinned)
        self._engines_free_us[to_device] = end_us
        if profiler := self._executor.profiler:
            profiler.note_host_copy(size, to_device, end_us, end_us - start_us)
        return end_us

    def elapsed_ms(self, start_us: float, stop_us: float) -> float:
        if stop_us < start_us:
            return -self.elapsed_ms(stop_us, start_us)
        return event_reading(self._gpu, stop_us - start_us)
