"""A stream that keeps time: launches, copies, waits and the events round them."""

import weakref
from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from engine.buffer import Buffer
from engine.emulator.launch import Launch
from engine.gpu import GpuConfig
from engine.stream import ProfileRow, Run, Stream
from engine.timing.chip import Chip, Tally
from engine.timing.explain import Totals, counters_of, profile_of, totals_of
from engine.timing.operations import build_operations
from engine.timing.power import Governor


class TimedRun(Run):
    def __init__(
        self,
        time_ms: float,
        sampled: bool,
        totals: Totals,
        gpu: GpuConfig,
        profile: Callable[[], list[ProfileRow]],
    ) -> None:
        super().__init__(time_ms, round(totals["instructions"]), sampled)
        self._totals, self._gpu, self._profile = totals, gpu, profile

    @cached_property
    def counters(self) -> dict[str, Any]:
        return counters_of(self._totals, self._gpu)

    def profile(self) -> list[ProfileRow]:
        return self._profile()


class TimedStream(Stream):
    def __init__(self, gpu: GpuConfig, lazy_loading: bool) -> None:
        super().__init__(gpu)
        self.chip = Chip(gpu)
        self.governor = Governor(gpu)
        # Sums since the device was made. `stream_us` is the clock that events read.
        self.totals: Totals = defaultdict(float)
        self.open_windows = 0
        self._baseline: Totals = defaultdict(float)
        self._loading_us = gpu.first_launch_us if lazy_loading else 0.0
        self._operations: weakref.WeakKeyDictionary[Launch, np.ndarray] = (
            weakref.WeakKeyDictionary()
        )

    def launch(self, launch: Launch) -> Run:
        gpu, instructions = self.gpu, launch.program.instructions
        if launch not in self._operations:
            self._operations[launch] = build_operations(instructions, gpu)
        operations = self._operations[launch]
        self.chip.set_clock(int(self.totals["stream_us"] * gpu.clock_mhz))
        tally, sampled = self.simulate(launch, operations)

        totals = totals_of(tally, operations, launch)
        peak_clock_us, demand = totals["cycles"] / gpu.clock_mhz, self.governor.demand(totals)
        totals["peak_clock_us"], totals["demanded_us"] = peak_clock_us, peak_clock_us * demand
        totals["kernel_us"] = self.governor.stretch(peak_clock_us, demand)
        totals["stream_us"] = self._queued(totals["kernel_us"]) + self._loading_us
        totals["overhead_us"] = totals["stream_us"] - totals["kernel_us"]
        self._loading_us = 0.0
        self.add(totals)
        time_ms = self._event_reading(totals["stream_us"])
        return TimedRun(
            time_ms, sampled, totals, gpu, lambda: profile_of(tally, operations, instructions)
        )

    def simulate(self, launch: Launch, operations: np.ndarray) -> tuple[Tally, bool]:
        """The launch's tally, and whether any of it was extrapolated."""
        self.chip.start(launch, operations, launch.groups)
        tally = self.chip.run()
        self.executed_instructions += int(launch.state["instructions"])
        return tally, False

    def add(self, totals: Totals) -> None:
        for name, value in totals.items():
            self.totals[name] += value
        self.instructions += round(totals["instructions"])

    def upload(self, offset: int, size: int) -> None:
        self.chip.forget(offset, size)

    def transfer(self, destination: Buffer, source: Buffer | None) -> None:
        """The runtime's copy and fill kernels are taken to run at the speed of HBM."""
        buffers = [destination] if source is None else [source, destination]
        for buffer in buffers:
            self.chip.stream_through(buffer.offset, buffer.nbytes, written=buffer is destination)
        self.chip.empty_l2()
        moved = destination.nbytes * len(buffers)
        self.totals["stream_us"] += self._queued(moved / self.gpu.hbm_gbps / 1000)

    def synchronize(self) -> None:
        self.totals["stream_us"] += self.gpu.synchronize_us

    def open_window(self) -> float:
        self.open_windows += 1
        return self.totals["stream_us"]

    def close_window(self, opened: float) -> float:
        self.open_windows -= 1
        return self._event_reading(self.totals["stream_us"] - opened)

    def counters(self) -> dict[str, Any]:
        return counters_of(difference(self.totals, self._baseline), self.gpu)

    def reset_counters(self) -> None:
        self._baseline = self.totals.copy()

    def _queued(self, kernel_us: float) -> float:
        return max(self.gpu.launch_us + kernel_us, self.gpu.launch_interval_us)

    def _event_reading(self, stream_us: float) -> float:
        return max(self.gpu.event_us + stream_us, self.gpu.event_floor_us) / 1000


def difference(later: Totals, earlier: Totals, factor: float = 1.0) -> Totals:
    return defaultdict(float, {name: (later[name] - earlier[name]) * factor for name in later})
