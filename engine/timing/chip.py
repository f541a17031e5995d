"""The timing model of one GPU: its memory, its parameters, and running a launch on it."""

import threading
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from engine.emulator.faults import drive
from engine.emulator.launch import Launch
from engine.emulator.memory import LazyBytes
from engine.emulator.scheduler import NEVER
from engine.gpu import GpuConfig
from engine.native import address_of, aligned_zeros
from engine.timing import records
from engine.timing.caches import BOTH_SECTORS, DIRTY_SHIFT, displace_lines, drop_from_l2s, set_lines
from engine.timing.compute_unit import run_timed
from engine.timing.issue import ASLEEP
from engine.timing.lds_banks import LDS_BANKS
from engine.timing.records import EVENTS, LINE_BYTES, LINE_SHIFT, PROFILE, SECTOR_BYTES, SLOTS
from engine.timing.trace import record_access

_CU_BYTES = SLOTS * (records.TIMED_WAVE_BYTES + records.TIMED_GROUP_BYTES + records.TRACE_BYTES)
_MOST_CUS = 32 * 256
_EVENT_COUNT = EVENTS.itemsize // 8


class _Workspace(threading.local):
    """Waves and their traces. Devices share it, as touching new pages is slow."""

    def __init__(self) -> None:
        self.waves = LazyBytes(_MOST_CUS * _CU_BYTES)
        self.waves.use_huge_pages(0, _MOST_CUS * _CU_BYTES)


_workspace = _Workspace()


@dataclass(frozen=True)
class Tally:
    """What a stretch of simulation counted, as one vector, so that sampling can do sums on it."""

    vector: np.ndarray

    @property
    def events(self) -> np.void:
        return self.vector[:_EVENT_COUNT].view(EVENTS)[0]

    @property
    def issues(self) -> np.ndarray:
        return self.vector[_EVENT_COUNT::2]

    @property
    def stall_cycles(self) -> np.ndarray:
        return self.vector[_EVENT_COUNT + 1 :: 2]


@dataclass(frozen=True)
class Cut:
    """Where waves are cut short."""

    instructions: np.ndarray  # for each wave of a workgroup
    exit_branch: int  # if not 0, waves do not end there, but leave the loop that this closes


def _lines(offset: int, size: int) -> tuple[int, int]:
    return offset >> LINE_SHIFT, -(-(offset + size) // LINE_BYTES)


class Chip:
    def __init__(self, gpu: GpuConfig) -> None:
        self.gpu = gpu
        self._record = aligned_zeros(1, records.CHIP)
        self._state, self._address = self._record[0], address_of(self._record)
        self._set_parameters()
        count = gpu.compute_units
        self._lds_banks = np.zeros(1, LDS_BANKS)
        self._lds_banks["banks"] = gpu.lds_banks
        self._state["observer"] = record_access.address
        self._state["observer_state"] = address_of(self._lds_banks)

        # The scalar caches and L1s do not outlive a launch, nor do queues.
        self._per_launch: list[np.ndarray] = []
        self._l1 = self._cache("l1", count, LINE_BYTES)
        self._per_launch.append(self._cache("scalar_cache", (count + 1) // 2, SECTOR_BYTES))
        self._l2 = self._cache("l2", gpu.xcds, LINE_BYTES)
        self._infinity_cache = self._cache("infinity_cache", 1, LINE_BYTES).reshape(-1)
        self.is_cold = True  # both are empty
        self._tlb = aligned_zeros(gpu.xcds * gpu.tlb_entries, np.uint32)
        self._state["tlb"] = address_of(self._tlb), 1, gpu.tlb_entries
        self._compute_units = self._array("compute_units", count, records.COMPUTE_UNIT)
        self._dies = self._array("dies", gpu.xcds, records.DIE)
        for name, size in (
            ("active", count),
            ("fills", records.FILL_TABLE),
            ("atomic_free", records.ATOMIC_TABLE),
            ("channel_free", 3 * gpu.memory_channels),
        ):
            self._per_launch.append(self._array(name, size, np.int64))

    def start(
        self,
        launch: Launch,
        operations: np.ndarray,
        groups: int,
        is_slice: bool = False,
        cut: Cut | None = None,
    ) -> None:
        """Get ready to time the first `groups` workgroups. A slice is one CU of each die."""
        gpu, state, self._cut = self.gpu, self._state, cut
        launch.restart()
        if cut:
            launch.state["cuts"] = address_of(cut.instructions)
            launch.state["exit_branch"] = cut.exit_branch
        self._launch, self._operations, self.is_cold = launch, operations, False
        self._profile = np.zeros(len(operations), PROFILE)
        self._cu_count = min(gpu.xcds if is_slice else gpu.compute_units, groups)
        state["launch"], state["operations"] = launch.address, address_of(operations)
        state["profile"], state["groups"] = address_of(self._profile), groups
        waves = launch.occupancy.waves_per_group
        interval = max(gpu.dispatch_workgroup_cycles, waves * gpu.dispatch_wave_cycles)
        state["dispatch_cycles"] = interval * (gpu.cus_per_xcd if is_slice else 1)
        state["events"] = 0
        for name in ("active_count", "dispatched", "quantum_start", "end", "faulted"):
            state[name] = 0
        for array in (*self._per_launch, self._l1[: self._cu_count], self._dies.view(np.uint8)):
            array.fill(0)
        self._l2 &= ~np.uint32(BOTH_SECTORS << DIRTY_SHIFT)  # the last launch wrote them back
        drop_from_l2s(self._address, *_lines(launch.constants.offset, launch.kernel.kernarg_bytes))
        self._dies["next_group"] = np.arange(gpu.xcds)
        if is_slice:  # waves lock into patterns that depend on when they start, so vary that
            earlier = np.linspace(0, gpu.cus_per_xcd - 1, gpu.xcds).round()
            self._dies["dispatch_free"] = interval * earlier
        self._reset_compute_units()

    def run(self, pause_at_group: int = NEVER) -> Tally:
        """Run to the end, or until that many workgroups have been dispatched."""
        places = self._launch.occupancy.groups_per_cu
        arguments = (self._address, self._cu_count, places, pause_at_group)
        drive(self._launch, lambda budget: run_timed(*arguments, budget))
        events = self._record["events"].view(np.float64)
        return Tally(np.concatenate([events, self._profile.view(np.int64)]))

    def set_clock(self, cycle: int) -> None:
        """What kernels read on the clock when the next launch starts."""
        self._state["first_cycle"] = cycle

    def forget(self, offset: int, size: int) -> None:
        """Drop a range from the caches, as an upload does."""
        if not self.is_cold:
            self.empty_l2()
            set_lines(self._address, *_lines(offset, size), 0)

    def empty_l2(self) -> None:
        self._l2.fill(0)

    def save_caches(self) -> Callable[[], None]:
        """Returns a function that puts them back as they are now."""
        saved = [(tags, tags.copy()) for tags in (self._tlb, self._l2, self._infinity_cache)]

        def restore() -> None:
            for tags, contents in saved:
                tags[:] = contents

        return restore

    def stream_through(self, offset: int, size: int, written: bool) -> None:
        """Leave in the Infinity Cache what a copy or a fill of the range would."""
        self.is_cold = False
        first, end = _lines(offset, size)
        first = max(first, end - len(self._infinity_cache))
        set_lines(self._address, first, end, BOTH_SECTORS | written * BOTH_SECTORS << DIRTY_SHIFT)

    def displace(self, lines: int) -> None:
        """Age the Infinity Cache as that many new lines would."""
        if lines >= len(self._infinity_cache):
            self._infinity_cache.fill(0)
            self.empty_l2()
            self.is_cold = True
        elif lines > 0:
            displace_lines(self._address, lines)

    def _array(self, name: str, count: int, dtype: np.dtype | type) -> np.ndarray:
        array = aligned_zeros(count, dtype)
        self._state[name] = address_of(array)
        return array

    def _cache(self, name: str, instances: int, line_bytes: int) -> np.ndarray:
        size, ways = self.gpu.cache_shape(name)
        tags = aligned_zeros(instances * size // line_bytes, np.uint32)
        self._state[name] = address_of(tags), size // line_bytes // ways, ways
        return tags.reshape(instances, -1)

    def _reset_compute_units(self) -> None:
        units = self._compute_units[: self._cu_count]
        units.view(np.uint8).fill(0)
        units["index"] = index = np.arange(len(units))
        units["xcd"] = index % self.gpu.xcds
        units["keys"] = units["next_keys"] = ASLEEP
        units["waves"] = _workspace.waves.address + index * _CU_BYTES
        units["groups"] = units["waves"] + SLOTS * records.TIMED_WAVE_BYTES
        units["traces"] = units["groups"] + SLOTS * records.TIMED_GROUP_BYTES

    def _set_parameters(self) -> None:
        gpu, state = self.gpu, self._state
        for name, value in gpu.to_dict().items():
            if name in (records.CHIP.names or ()):
                state[name] = value
        ghz = gpu.clock_mhz / 1000
        for name in (
            "l2_miss",
            "infinity_cache_miss",
            "tlb_miss",
            "probe",
            "atomic_line",
            "atomic_channel",
        ):
            state[f"{name}_cycles"] = getattr(gpu, f"{name}_ns") * ghz
        state["realtime_per_cycle"] = 0.1 / ghz
        state["l1_pace"] = 1 / gpu.l1_bytes_per_cycle
        state["fill_pace"] = 1 / gpu.l1_fill_bytes_per_cycle
        state["l2_read_pace"] = 1 / gpu.l2_read_bytes_per_cycle
        state["l2_write_pace"] = 1 / gpu.l2_write_bytes_per_cycle
        state["fabric_read_pace"] = ghz / gpu.fabric_read_gbps
        state["fabric_write_pace"] = ghz / gpu.fabric_write_gbps
        state["infinity_cache_pace"] = ghz * gpu.memory_channels / gpu.infinity_cache_gbps
        state["hbm_pace"] = ghz * gpu.memory_channels / gpu.hbm_gbps
        # Up to a quarter of L2 holds writes that the fabric has yet to take.
        state["write_buffer_cycles"] = gpu.l2_bytes / 4 * state["fabric_write_pace"]
