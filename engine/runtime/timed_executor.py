"""An executor that keeps the device's clock: launches, copies, waits and the events round them."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from engine.emulator.launch import Launch
from engine.gpu import LINE_BYTES, GpuConfig
from engine.isa.instruction import Instruction
from engine.profile.counters import counters_of
from engine.profile.formulas import Totals
from engine.profile.instructions import ProfileRow, profile_of
from engine.runtime.buffer import Buffer
from engine.runtime.executor import Executor, Run, event_reading
from engine.timing.chip import Chip
from engine.timing.cu.operations import operations_of
from engine.timing.power import Governor, add_load
from engine.timing.tally import Tally
from engine.timing.totals import executions_of, totals_of


@dataclass(frozen=True)
class Timing:
    """A launch at the peak clock."""

    totals: Totals
    tally: Tally
    operations: np.ndarray
    instructions: list[Instruction]
    error: float | None  # of sampling


class TimedRun(Run):
    def __init__(
        self, time_ms: float, timing: Timing, times: dict[str, float], gpu: GpuConfig
    ) -> None:
        kernel_ms = (times["kernel_us"] + gpu.profiled_launch_us) / 1000
        count, error = round(timing.totals["instructions"]), timing.error
        super().__init__(time_ms, count, error is not None, kernel_ms, error, gpu.calibrated)
        self._timing, self._times, self._gpu = timing, times, gpu

    @cached_property
    def counters(self) -> dict[str, Any]:
        return counters_of(self._timing.totals | self._times, self._gpu)

    def profile(self) -> list[ProfileRow]:
        timing = self._timing
        executions = executions_of(timing.tally.issues, timing.operations)
        return profile_of(timing.instructions, executions, timing.tally.stall_cycles)


class TimedExecutor(Executor):
    def __init__(self, gpu: GpuConfig, lazy_loading: bool) -> None:
        super().__init__(gpu)
        self.chip = Chip(gpu)
        self.governor = Governor(gpu)
        # Sums since the device was made. `stream_us` is when it will be free, `host_us` when the
        # host will be.
        self.totals: Totals = defaultdict(float)
        self._baseline: Totals = defaultdict(float)
        self._loading_us = gpu.first_launch_us if lazy_loading else 0.0
        self._has_just_waited = False
        self._pinned_us: list[float] | None = None  # of the copies to the host, and to the device

    @property
    def now_us(self) -> float:
        return self.totals["stream_us"]

    def idle_until(self, time_us: float) -> None:
        self.governor.rest(time_us - self.now_us)
        self.totals["stream_us"] = max(self.now_us, time_us)

    def host_copy_us(self, size: int, is_pinned: bool) -> float:
        gpu = self.gpu
        is_staged = not is_pinned and size <= gpu.staged_copy_bytes
        if is_staged:
            return gpu.staged_copy_us + size / gpu.staged_copy_gbps / 1000
        return gpu.host_copy_us + size / gpu.host_copy_gbps / 1000

    def copy_with_host(self, size: int, to_device: bool) -> None:
        time_us = self.host_copy_us(size, self._pinned_us is not None)
        if self._pinned_us is None:
            self._wait_until(end_us := self._start_us + time_us)
        else:
            self._pinned_us[to_device] += time_us
            end_us = self._start_us + self._pinned_us[to_device]
        if self.profiler:
            self.profiler.note_host_copy(size, to_device, end_us, time_us)

    @contextmanager
    def pinned_copies(self) -> Iterator[None]:
        outer, self._pinned_us = self._pinned_us, (engines_us := [0.0, 0.0])
        try:
            yield
        finally:
            self._pinned_us = outer
            self._wait_until(self._start_us + max(engines_us))

    def launch(self, launch: Launch) -> Run:
        gpu = self.gpu
        self._queue()
        self.chip.set_clock(int(self.now_us * gpu.clock_mhz))
        timing = (self.profiler or self).time(
            launch, operations_of(launch.program.translation, gpu)
        )
        kernel_us, slowdown = self.governor.run(timing.totals)
        stream_us = gpu.launch_us + kernel_us + self._loading_us
        self.governor.rest(stream_us - kernel_us)
        self.totals["host_us"] += self._loading_us
        self._loading_us = 0.0
        times = {
            "kernel_us": kernel_us,
            "sagged_us": timing.totals["peak_clock_us"] * slowdown,
            "stream_us": stream_us,
            "busy_us": gpu.launch_us + kernel_us,
            "overhead_us": max(stream_us, gpu.launch_interval_us) - kernel_us,
            "doubt_us": kernel_us * (timing.error or 0.0),
        }
        self._add(timing.totals | times)
        run = TimedRun(event_reading(gpu, stream_us), timing, times, gpu)
        if self.profiler:
            self.profiler.note_launch(launch, run, timing)
        return run

    def time(self, launch: Launch, operations: np.ndarray) -> Timing:
        self.chip.start(launch, operations)
        tally = self.chip.run()
        self.executed_instructions += launch.instructions
        return self.timing_of(launch, operations, tally, None)

    def timing_of(
        self, launch: Launch, operations: np.ndarray, tally: Tally, error: float | None
    ) -> Timing:
        totals = totals_of(tally, operations, launch)
        add_load(totals, self.gpu)
        return Timing(totals, tally, operations, launch.program.instructions, error)

    def add_skipped(self, totals: Totals) -> None:
        """Work like some that was timed, during which the clock goes on responding."""
        kernel_us, slowdown = self.governor.run(totals)
        totals["stream_us"] += kernel_us - totals["kernel_us"]
        totals["kernel_us"], totals["sagged_us"] = kernel_us, totals["peak_clock_us"] * slowdown
        self._add(totals)

    def benchmark(self, queue_work: Callable[[], object], cold: bool) -> float:
        self.chip.flush()
        self.governor.is_settled = True
        try:
            if not cold:
                queue_work()
            before = self.totals["busy_us"]
            queue_work()
        finally:
            self.governor.is_settled = False
        return round(self.gpu.event_us + self.totals["busy_us"] - before, 6) / 1000

    def upload(self, offset: int, size: int) -> None:
        self.chip.forget(offset, size)

    def transfer(self, destination: Buffer, source: Buffer | None) -> None:
        """The runtime's copy and fill kernels are taken to run at the speed of the memory."""
        gpu, buffers = self.gpu, [destination] if source is None else [source, destination]
        hbm_bytes = sum(
            self.chip.stream_through(each.offset, each.nbytes, written=each is destination)
            for each in buffers
        )
        moved = destination.nbytes * len(buffers)
        if moved > gpu.xcds * gpu.l2_bytes:
            self.chip.empty_l2()
        else:  # the source is read from L2
            self.chip.drop_from_l2(destination.offset, destination.nbytes)
            moved = destination.nbytes
        # Of two lines that a channel reads or writes at random, one makes it turn.
        turns = (moved > destination.nbytes) * moved / LINE_BYTES / 2 / gpu.memory_channels
        cache_ns = moved / gpu.infinity_cache_gbps + turns * gpu.infinity_cache_turn_ns
        ns = max(cache_ns, hbm_bytes / gpu.hbm_gbps / gpu.copy_efficiency)
        kernel_us = (ns + gpu.l2_miss_ns) / 1000 + gpu.dispatch_latency_cycles / gpu.clock_mhz
        self._queue()
        self.totals["stream_us"] += gpu.launch_us + kernel_us
        self.totals["busy_us"] += gpu.launch_us + kernel_us
        if self.profiler:
            self.profiler.note_transfer(destination.nbytes, source is None, kernel_us)

    def synchronize(self) -> None:
        self._wait_until(self.now_us + self.gpu.synchronize_us)
        self._has_just_waited = True

    def record(self, on_host: bool) -> float:
        is_late = self._has_just_waited and not on_host
        self._wait_until(self._start_us + self.gpu.late_event_us * is_late)
        return self.now_us

    def elapsed_ms(self, time_us: float, on_host: bool) -> float:
        return time_us / 1000 if on_host else event_reading(self.gpu, time_us)

    def counters(self) -> dict[str, Any]:
        return counters_of(self.since_reset(), self.gpu)

    def reset_counters(self) -> None:
        self._baseline = self.totals.copy()

    def since_reset(self) -> Totals:
        return difference(self.totals, self._baseline)

    @property
    def _start_us(self) -> float:
        """When work that the host queues now can start."""
        return max(self.now_us, self.totals["host_us"])

    def _queue(self) -> None:
        self.idle_until(self.totals["host_us"])
        self.totals["host_us"] += self.gpu.launch_interval_us
        self._has_just_waited = False

    def _wait_until(self, time_us: float) -> None:
        self.idle_until(max(time_us, self.totals["host_us"]))
        self.totals["host_us"], self._has_just_waited = self.now_us, False

    def _add(self, totals: Totals) -> None:
        own = self.totals
        for name, value in totals.items():
            own[name] += value
        self.instructions += round(totals["instructions"])


def difference(later: Totals, earlier: Totals, factor: float = 1.0) -> Totals:
    return defaultdict(float, {name: (later[name] - earlier[name]) * factor for name in later})
