"""The timing model of one GPU: its memory, its parameters, and running a launch on it."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import numpy as np

from engine.emulator.launch import Launch
from engine.emulator.scheduler import NEVER
from engine.emulator.slices import drive
from engine.errors import ConfigError
from engine.gpu import GPU_POLICIES, LINE_BYTES, LINE_SHIFT, SECTOR_BYTES, GpuConfig
from engine.support.crew import crew
from engine.support.host_memory import LazyBytes, Workspace, address_of, aligned_zeros
from engine.support.integers import divide_up, round_up
from engine.timing import records
from engine.timing.die import CU_WORKSPACE_BYTES, advance_dies, advance_usual_dies
from engine.timing.loop import run_timed
from engine.timing.memory.fabric import serve_parts, serve_usual_parts
from engine.timing.memory.infinity_cache import DIRTY_SHIFT
from engine.timing.memory.residency import displace_l2s, displace_lines, drop_from_l2s, set_lines
from engine.timing.memory.tags import BOTH_SECTORS, WAY_BYTES
from engine.timing.parameters import field_values
from engine.timing.records import PROFILE, SLOTS
from engine.timing.tally import EVENT_COUNT, Tally
from engine.timing.trace import new_observer_state, record_access
from engine.timing.usual import is_usual

if TYPE_CHECKING:
    from engine.timing.meter.meter import Meter

_LONGEST_QUANTUM = 256
_LEAST_SHARED_GROUPS = 128  # a smaller launch starts on one thread
_REQUESTS_PER_CU = 1024  # in a quantum. A die that has sent so many waits for the next.
_MOST_REQUESTS_OF_AN_INSTRUCTION = 2048
_SLAB_BYTES = 16 << 20
_USUAL_JOBS, _GENERAL_JOBS = (advance_usual_dies, serve_usual_parts), (advance_dies, serve_parts)
_workspace = Workspace()  # what does not outlive a launch: waves, traces, requests and notes


def _lines(offset: int, size: int) -> tuple[int, int]:
    return offset >> LINE_SHIFT, -(-(offset + size) // LINE_BYTES)


class Chip:
    def __init__(self, gpu: GpuConfig) -> None:
        self.gpu = gpu
        self._record = aligned_zeros(1, records.CHIP)
        self._state, self._address = self._record[0], address_of(self._record)
        self._set_parameters()
        self._owned: list[LazyBytes] = []
        self._slab = np.zeros(0, np.uint8)
        self._dies = aligned_zeros(gpu.xcds, records.DIE)
        self._fabric = aligned_zeros(gpu.xcds, records.FABRIC)
        self._state["dies"], self._state["fabric"] = map(address_of, (self._dies, self._fabric))
        self._build_dies()
        self._build_fabric()
        self._failures = self._set_policies()
        self._choose_code()
        self.is_cold = True  # the L2s and the Infinity Cache are empty
        self._l2_is_empty = True
        self._displacements = 0
        self._meter: Meter | None = None
        self._dispatch_share = 1.0  # of its real time

    def start(
        self,
        launch: Launch,
        operations: np.ndarray,
        ranges: Sequence[tuple[int, int]] | None = None,
        dies: int | None = None,
        first_die: int = 0,
    ) -> None:
        """Get ready to time the workgroups in `ranges` of ids, or those of only some `dies`.

        Those then have only their share of the fabric and the memory.
        """
        gpu, state = self.gpu, self._state
        launch.restart()
        self._launch, self._operations = launch, operations
        self.is_cold = self._l2_is_empty = False
        self._ranges = np.array(ranges or [(0, launch.groups)], np.int64)
        self._most_threads = min(dies or gpu.xcds, launch.groups)
        self._profiles = np.zeros((self._most_threads, len(operations)), PROFILE)
        state["profiles"], state["profile_bytes"] = (
            address_of(self._profiles),
            self._profiles[0].nbytes,
        )
        self._dies["launch"] = launch.address
        self._borrow_workspace()
        state["operations"] = address_of(operations)
        state["ranges"], state["range_count"] = address_of(self._ranges), len(self._ranges)
        state["first_die"] = first_die
        if self._meter:
            self._dies["meter"] = self._meter.start(self._address, self._dies, self._most_requests)
            for observer, address in zip(self._observers, self._dies["meter"], strict=True):
                observer["meter"] = address
        self._set_observer(record_access.address)
        if state["used_dies"] != (dies or gpu.xcds):
            self._use_dies(dies or gpu.xcds)
        self.share_fetches(1.0)
        state["cus_per_xcd"] = gpu.cus_per_xcd
        state["groups_per_cu"] = launch.occupancy.groups_per_cu
        waves = launch.occupancy.waves_per_group
        interval = max(gpu.xcds * gpu.dispatch_id_cycles, waves * gpu.dispatch_wave_cycles)
        state["dispatch_cycles"] = interval * self._dispatch_share
        state["origin"] += records.PENDING
        state["quanta"] = state["quantum_start"] = state["on_dispatch"] = 0
        if self._was_cut_short or state["origin"] > NEVER:
            self._recover()
        self.drop_from_l2(launch.constants.offset, launch.kernel.kernarg_bytes)

    def keep_to_one_cu(self) -> None:
        """For this launch, a die has no others. It gets only its share of the dispatcher."""
        self._state["cus_per_xcd"] = 1
        self._state["dispatch_cycles"] *= self.gpu.cus_per_xcd

    def shorten_dispatch(self, share: float) -> None:
        """For this launch, as its waves are, so that dispatch holds up no more than it would."""
        self._state["dispatch_cycles"] *= share

    def share_fetches(self, share: float) -> None:
        """For this launch, absent dies bear all but that share of what an access costs HBM."""
        row = self.gpu.hbm_row_bytes
        self._state["hbm_data_share"] = share * row / (row + self.gpu.hbm_row_miss_bytes)

    def observe_with(self, observer: int, extra: int) -> None:
        """For this launch, another observer writes the traces."""
        self._set_observer(observer)
        for state in self._observers:
            state["extra"] = extra

    @contextmanager
    def metered(
        self, meter: "Meter", skips_barriers: bool = False, dispatch_share: float = 1.0
    ) -> Iterator[None]:
        """The block's launches report to the meter, and get its remedies."""
        state, self._meter, self._dispatch_share = self._state, meter, dispatch_share
        state["on_happening"], state["skips_barriers"] = meter.on_happening, skips_barriers
        self._choose_code()
        try:
            yield
        finally:
            state["on_happening"], state["skips_barriers"] = 0, 0
            self._meter, self._dispatch_share = None, 1.0
            self._choose_code()

    @contextmanager
    def rehearsals(self) -> Iterator[Callable[[], None]]:
        """Yields a function that puts the chip back as it is now, as the block's end does."""
        if self._was_cut_short or self._state["origin"] > NEVER // 2:
            self._recover()
        restore_caches, was_cold = self.save_caches(), self.is_cold
        displacements = self._displacements

        def restore() -> None:
            if self._was_cut_short:
                self._forget_requests()
            restore_caches()
            self.is_cold, self._displacements = was_cold, displacements

        try:
            yield restore
        finally:
            restore()

    @property
    def dispatched(self) -> int:
        return int(self._dies["dispatched"].sum())

    @property
    def dirtied_share(self) -> float:
        """The lines that a die has written in this launch, over the most that it keeps dirty."""
        return float(self._dies["dirtied"].max() / self._state["most_dirty_lines"])

    @property
    def drain_cycles(self) -> float:
        """How long the write-backs that followed the last wave took to leave."""
        waited = self._dies["written"].max() - self._dies["end"].max()
        return float(max(waited - self._state["l2_miss_cycles"], 0))

    def watch_dispatch(self, callback: int) -> None:
        self._state["on_dispatch"] = callback

    def run(self, pause_at_group: int = NEVER) -> Tally:
        """Run to the end, or until that many workgroups have been dispatched."""
        launch = self._launch
        drive(
            launch,
            lambda budget: run_timed(self._address, crew.address, pause_at_group, budget),
            self._most_threads,
            is_large=launch.groups >= _LEAST_SHARED_GROUPS,
        )
        self._refuse_failed_policy()
        events = self._die_events.sum(0) + self._fabric_events.sum(0)
        profile = self._profiles[: self._state["most_seats"]].view(np.int64).sum(0)
        tally = Tally(np.concatenate([events, profile]))
        sums = tally.events
        sums["infinity_cache_cycles"] /= self._rounding
        sums["dispatch_cycles"] *= self._state["cus_per_xcd"] / self.gpu.cus_per_xcd
        return tally

    def set_clock(self, cycle: int) -> None:
        """What kernels read on the clock when the next launch starts."""
        self._state["first_cycle"] = cycle

    def forget(self, offset: int, size: int) -> None:
        """Drop a range from the caches, as an upload does."""
        if not self.is_cold:
            self.drop_from_l2(offset, size)
            if self.gpu.infinity_cache_bytes:
                set_lines(self._address, *_lines(offset, size), 0)

    def drop_from_l2(self, offset: int, size: int) -> None:
        if not self._l2_is_empty:
            drop_from_l2s(self._address, *_lines(offset, size))

    def flush(self) -> None:
        """Empty every cache and TLB."""
        if not self.is_cold:
            self.displace(self.gpu.infinity_cache_bytes // LINE_BYTES)
            self.empty_l2()
            self._pages.fill(0)
            self.is_cold = True

    def empty_l2(self) -> None:
        if not self._l2_is_empty:
            self._l2.fill(0)
            self._l2_is_empty = True

    def save_caches(self) -> Callable[[], None]:
        """Returns a function that puts them back as they are now."""
        arrays = (self._pages, self._l2, self._infinity_cache)
        saved = [(array, array.copy()) for array in arrays]

        def restore() -> None:
            self._l2_is_empty = False
            for array, contents in saved:
                array[:] = contents

        return restore

    def stream_through(self, offset: int, size: int, written: bool) -> int:
        """Leave in the Infinity Cache what a copy or a fill of the range would.

        Returns the bytes that this moves to or from HBM.
        """
        self.is_cold = False
        first, end = _lines(offset, size)
        kept = max(first, end - self.gpu.infinity_cache_bytes // LINE_BYTES)
        flags = BOTH_SECTORS | written * BOTH_SECTORS << DIRTY_SHIFT
        lacking = set_lines(self._address, kept, end, flags)
        return size if kept > first else min(lacking * LINE_BYTES, size)

    def displace(self, lines: int) -> None:
        """Age the Infinity Cache as that many new lines would."""
        if lines * LINE_BYTES >= self.gpu.infinity_cache_bytes:
            self._infinity_cache.fill(0)
        elif lines > 0:
            self._displacements += 1
            displace_lines(self._address, lines, self._displacements)

    def displace_l2(self) -> None:
        """In the midst of a launch, which still has to write its dirty lines back."""
        displace_l2s(self._address)

    def _choose_code(self) -> None:
        jobs = _USUAL_JOBS if is_usual(self._state) else _GENERAL_JOBS
        self._state["die_job"], self._state["fabric_job"] = (job.address for job in jobs)

    def _use_dies(self, dies: int) -> None:
        gpu, state = self.gpu, self._state
        state["used_dies"], share = dies, dies / gpu.xcds  # of what all dies share
        # Fewer channels of the usual speed, since slower ones would add to each miss's latency.
        state["used_channels"] = channels = max(round(gpu.memory_channels * share), 1)
        self._rounding = channels / (gpu.memory_channels * share)
        for name, cycles in self._shared_costs.items():
            state[name] = cycles * self._rounding
        # The absent dies would have used the rest of each row.
        state["hbm_row_bytes"] = int(gpu.hbm_row_bytes / share)
        state["hbm_banks"] = max(int(gpu.hbm_banks * share), 1)

    def _set_observer(self, observer: int) -> None:
        self._state["observer"] = self._meter.observer if self._meter else observer
        if self._meter:
            self._meter.pass_accesses_to(observer)

    @property
    def _was_cut_short(self) -> bool:
        return any(sent or dirtied > cleaned for sent, dirtied, cleaned in self._debts.tolist())

    def _forget_requests(self) -> None:
        self._l2_cells.fill(0)
        for name in ("request_count", "dirtied", "cleaned"):
            self._dies[name] = 0

    def _recover(self) -> None:
        """Forget the marks of a launch that was cut short, and times that would overflow."""
        self._state["origin"] = records.PENDING
        self._forget_requests()
        self.empty_l2()
        self._l2_is_empty = False
        self._pages.fill(0)

    def _reserve(self, instances: int, size: int) -> np.ndarray:
        """Rows of zeros, which take memory only once they are used. They share huge pages."""
        total = instances * round_up(size, 64)
        if total > len(self._slab):
            memory = LazyBytes(max(total, _SLAB_BYTES))
            memory.use_huge_pages(0, len(memory.bytes))
            self._slab = memory.bytes
            self._owned.append(memory)
        rows, self._slab = np.split(self._slab, [total])
        return rows.reshape(instances, total // instances)

    def _give_dies(self, name: str, size: int) -> np.ndarray:
        rows = self._reserve(self.gpu.xcds, size)
        self._dies[name] = address_of(rows) + np.arange(len(rows)) * rows.shape[1]
        return rows

    def _borrow_workspace(self) -> None:
        address, dies = _workspace.at_least(self._workspace_bytes).address, self._dies
        if dies["workspace"][0] != address:
            for name, size in self._borrowed_bytes.items():
                dies[name] = address + np.arange(len(dies)) * size
                address += len(dies) * size

    def _shape(self, name: str, lines: int, ways: int) -> int:
        """Returns the ways that the cache has room for in all."""
        sets, width = lines // ways, round_up(ways, 16)
        self._state[name] = sets, ways, width, 0, 0, 0
        return sets * width

    def _build_dies(self) -> None:
        gpu, cus, give = self.gpu, self.gpu.cus_per_xcd, self._give_dies
        self._debts = self._dies[["request_count", "dirtied", "cleaned"]]
        self._dies["index"] = np.arange(gpu.xcds)
        self._die_events = self._dies.view(np.float64).reshape(gpu.xcds, -1)[:, :EVENT_COUNT]
        self._observers = [new_observer_state(gpu.lds_banks) for _ in self._dies]
        self._dies["observer_state"] = list(map(address_of, self._observers))
        give("compute_units", cus * records.COMPUTE_UNIT_BYTES)
        give("active", cus * 8)
        give("deferred", cus * 8)
        give("ready_waves", records.SLOTS_PER_SIMD * records.READY_WAVE_BYTES)
        give("l1s", cus * WAY_BYTES * self._shape("l1", gpu.l1_bytes // LINE_BYTES, gpu.l1_ways))
        tlb_ways = math.gcd(gpu.tlb_entries, 64)
        give("tlbs", cus * WAY_BYTES * self._shape("tlb", gpu.tlb_entries, tlb_ways))
        lines = gpu.scalar_cache_bytes // SECTOR_BYTES
        ways = self._shape("scalar_cache", lines, gpu.scalar_cache_ways)
        give("scalar_caches", divide_up(cus, 2) * 2 * WAY_BYTES * ways)
        give("scalar_ports", divide_up(cus, 2) * 8)
        self._pages = give("pages", 16 * gpu.die_tlb_entries)

        ways = self._shape("l2", gpu.l2_bytes // LINE_BYTES, gpu.l2_ways)
        self._l2 = give("l2", WAY_BYTES * ways)
        self._l2_cells = give("l2_cells", 8 * ways)
        give("l2_dirty_dwords", 4 * ways)
        self._state["most_dirty_lines"] = dirty = max(
            int(gpu.l2_dirty_share * gpu.l2_bytes) // LINE_BYTES, 1
        )
        give("dirty_lines", 8 * dirty)
        self._state["request_room"] = room = cus * _REQUESTS_PER_CU
        # A release may send all of L2, and each wave may still add a note for each counter.
        self._most_requests = room + _MOST_REQUESTS_OF_AN_INSTRUCTION + 2 * dirty
        notes = room + _MOST_REQUESTS_OF_AN_INSTRUCTION + cus * SLOTS * (records.LGKM_RING + 1)
        self._borrowed_bytes = dict(
            workspace=cus * CU_WORKSPACE_BYTES,
            requests=round_up(self._most_requests * records.REQUEST_BYTES, 64),
            request_channels=round_up(2 * self._most_requests + 64, 64),
            notes=round_up(notes * records.NOTE_BYTES, 64),
        )
        self._workspace_bytes = gpu.xcds * sum(self._borrowed_bytes.values())

    def _build_fabric(self) -> None:
        gpu, state = self.gpu, self._state
        self._fabric_events = self._fabric.view(np.float64).reshape(gpu.xcds, -1)[:, :EVENT_COUNT]
        size = gpu.xcds * self._most_requests * records.PROBE_BYTES
        self._probes = LazyBytes(gpu.xcds * size)  # sparse, so without huge pages
        self._fabric["probes"] = self._probes.address + np.arange(gpu.xcds) * size
        state["channels"] = address_of(self._reserve(gpu.memory_channels, records.CHANNEL_BYTES))
        lines = gpu.infinity_cache_bytes // LINE_BYTES // gpu.memory_channels
        if gpu.infinity_cache_bytes:
            lines = max(lines, gpu.infinity_cache_ways)
        ways = self._shape("infinity_cache", lines, gpu.infinity_cache_ways) * gpu.memory_channels
        self._infinity_cache = self._reserve(1, WAY_BYTES * ways)
        state["infinity_cache_sets"] = address_of(self._infinity_cache)
        state["probes_all"] = gpu.infinity_cache_bytes < 2 * gpu.xcds * gpu.l2_bytes

    def _set_policies(self) -> dict[str, np.ndarray]:
        """Returns where each policy that is not built in notes that it has failed."""
        failures = {}
        for name, policy in GPU_POLICIES.items():
            if getattr(self.gpu, name) == policy.shipped[0]:
                continue
            from engine.timing.policies.compiler import addresses_of

            if name == "wave_scheduling":
                self._record["choose_wave"] = addresses_of(self.gpu, name)
                failures[name] = self._record["wave_scheduling_failed"]
            else:
                cache = self._record[name.removesuffix("_replacement")]
                cache["touch"], cache["victim"] = addresses_of(self.gpu, name)
                failures[name] = cache["policy_failed"]
        return failures

    def _refuse_failed_policy(self) -> None:
        for name, has_failed in self._failures.items():
            if has_failed[0]:
                raise ConfigError(
                    f"gpu.{name}: {getattr(self.gpu, name)} raised an exception, read or wrote "
                    "past the end of its array, or returned an index that the array lacks"
                )

    def _set_parameters(self) -> None:
        gpu, state = self.gpu, self._state
        for name, value in field_values(gpu).items():
            state[name] = value
        state["address"] = self._address
        state["realtime_per_cycle"] = 0.1 / (gpu.clock_mhz / 1000)
        state["probe_cycles"] = state["snoop_cycles"] * gpu.memory_channels / gpu.snoop_banks
        shared = ["infinity_cache_pace", "infinity_cache_turn_cycles", "partial_write_cycles"]
        shared += ["hbm_pace", "probe_cycles"]
        self._shared_costs = {name: float(state[name]) for name in shared}
        least_miss = state["l2_miss_cycles"] + min(gpu.scalar_miss_cycles, gpu.l1_miss_cycles)
        state["quantum"] = min(int(least_miss), _LONGEST_QUANTUM)
