"""Timing the part of a launch that a plan names, extrapolating the rest, and judging the result.

Whole rounds of workgroups are skipped; one die may stand for all; and long waves may leave their
main loop early, at three lengths, from which the line is followed to their real length.
"""

from dataclasses import dataclass

import numpy as np

from engine.emulator.launch import Launch
from engine.emulator.scheduler import NEVER
from engine.errors import KernelFault
from engine.gpu import LINE_BYTES
from engine.sampling.cuts import HURRIED_TRIPS, Cut, main_loop_end
from engine.sampling.habits import Habits
from engine.sampling.journal import Journal
from engine.sampling.plan import Plan, has_many_rounds
from engine.sampling.regularity import lines_between_dies
from engine.sampling.scouts import Feature
from engine.sampling.survey import Survey
from engine.sampling.windows import off_die_use, time_windows
from engine.support.integers import divide_up
from engine.timing.chip import Chip
from engine.timing.records import Unit
from engine.timing.tally import Tally
from engine.timing.totals import executions_of

# What each saving is seen to cost even when nothing speaks against it, as shares of the time.
_WINDOWS_ERROR, _SLICE_ERROR, _CUTS_ERROR = 0.012, 0.015, 0.015
_UNEVEN_ERROR, _ONE_CU_ERROR = 0.03, 0.015
_LUCK_DEVIATIONS = 1.5  # by which the slowest of all CUs may lag the slowest of one die
_CROWDING_ERROR, _CROWDED_L2 = 0.05, (0.15, 0.35)  # as the queue grows, in shares of the latency
_NOTABLE_SHARE = 0.1
_REVISITS = 1.5
_RELIEF_ERROR = 0.12  # of what the sharing of fetches saves
_JOIN_WEIGHT = 0.3  # the share of the time that a share of further instructions has added
_EXACT_VARIATION = 0.02
_SHORTEST_CUT_WAVE, _UNCUT_SHARE = 400, 0.995
# A footprint surely fits a cache below the first share of it, and surely does not above the second.
_INFINITY_CACHE_FIT, _L2_FIT = (0.92, 1.1), (0.7, 1.5)
_HBM_COST = 0.25  # the most that a time grows by when its data moves out of the Infinity Cache


@dataclass(frozen=True)
class Estimate:
    tally: Tally
    error: float  # the distance from a full run that is not likely to be passed, as a share
    slice_error: float = 0.0  # the part of it that comes from one die standing for all
    leaves_caches_right: bool = False


class NoSample(Exception):
    """The plan has turned out not to work."""


class Sample:
    def __init__(
        self,
        chip: Chip,
        launch: Launch,
        operations: np.ndarray,
        habits: Habits,
        survey: Survey,
        plan: Plan,
        is_hasty: bool = False,
    ) -> None:
        self._is_hasty = is_hasty
        self._chip, self._launch, self._operations = chip, launch, operations
        self._habits, self._survey, self._plan = habits, survey, plan
        gpu = chip.gpu
        self._groups = divide_up(plan.windows.ranges[-1][1] * plan.dies, gpu.xcds)
        self._instructions = self._groups * survey.mean[Feature.INSTRUCTIONS]
        self._footprint = survey.footprint
        self._fits = self._footprint <= gpu.infinity_cache_bytes * 1.01
        group_bytes = survey.most[Feature.NEW_LINES] * LINE_BYTES
        self._die_bytes = min(self._footprint, group_bytes * launch.groups / gpu.xcds)
        self._round_bytes = min(self._footprint, group_bytes * launch.capacity / gpu.xcds)
        self._fits_l2 = self._die_bytes <= _L2_FIT[0] * gpu.l2_bytes
        self._exit_branch, self._displaces, self._fetch_share = 0, True, 1.0
        self.executed_instructions = 0

    def run(self) -> Estimate:
        """Leaves memory as it was, and the caches as the whole launch would."""
        is_slice = self._plan.dies < self._chip.gpu.xcds
        if is_slice and self._habits.communicates:
            estimate = self._run_after_the_others()
        elif is_slice and self._survey.multiplies_tiles:
            estimate = self._run_sharing_fetches()
        else:
            estimate = self._run_cold_and_warm()
        self._leave_caches(0)
        slice_error = self._slice_error(estimate.tally)
        error = float(np.hypot(estimate.error, slice_error)) + self._cache_error(estimate.tally)
        error += self._crowding_error(estimate.tally)
        return Estimate(estimate.tally, error, slice_error, self._leaves_caches_right)

    def _run_after_the_others(self) -> Estimate:
        """The absent dies' workgroups hurry through first, so that the timed ones find their
        flags set. That leaves these with more than their share of the joins."""
        launch, gpu, survey = self._launch, self._chip.gpu, self._survey
        waves = launch.occupancy.waves_per_group
        exit_branch = main_loop_end(self._habits.flow, survey.executions, HURRIED_TRIPS * waves)
        cut = Cut(np.zeros(waves, np.int64), exit_branch) if exit_branch else None
        others = Survey(launch, self._operations, gpu.lds_banks, may_wait=True)
        try:
            others.run(np.flatnonzero(np.arange(launch.groups) % gpu.xcds), cut=cut)
            self.executed_instructions += launch.instructions
            if others.is_stuck:
                raise NoSample
            estimate = self._run_sharing_fetches()
        except KernelFault:  # the code after the loop may have relied on all its trips
            raise NoSample from None
        finally:
            others.journal.swap()
        instructions = launch.groups * survey.mean[Feature.INSTRUCTIONS]
        excess = abs(estimate.tally.events["instructions"] / instructions - 1)
        return Estimate(estimate.tally, estimate.error + excess * _JOIN_WEIGHT)

    def _run_sharing_fetches(self) -> Estimate:
        """Dies ask for a tile's lines at about the same time. Each waits as long as for a miss of
        its own, but HBM sends them only once."""
        restore_caches, gpu = self._chip.save_caches(), self._chip.gpu
        if self._is_hasty:  # one run is enough, on the guess that all dies share each line
            self._fetch_share = 1 / gpu.xcds
        estimate = alone = self._run_as_found()
        fetched = alone.tally.events["infinity_cache_fills"] * LINE_BYTES
        share = float(np.clip(self._footprint / max(fetched, 1), 1 / gpu.xcds, 1))
        if share < 1 - _NOTABLE_SHARE:
            if not self._is_hasty:
                restore_caches()
                self._fetch_share = share
                estimate = self._run_as_found()
            for name in ("hbm_traffic_bytes", "infinity_cache_fills"):
                estimate.tally.events[name] *= share
        if self._fits:
            self._leave_caches(fetched)
        relief = abs(alone.tally.events["cycles"] / estimate.tally.events["cycles"] - 1)
        # A die that is out of step, as in StreamK or with the tiles at an edge, fetches for others.
        drift = lines_between_dies(self._survey, gpu.xcds)
        drift += _HBM_COST * (1 - share) * self._habits.communicates
        doubt = _RELIEF_ERROR * relief + drift * self._memory_share(estimate.tally)
        return Estimate(estimate.tally, estimate.error + doubt)

    def _run_cold_and_warm(self) -> Estimate:
        estimate, gpu = self._run_as_found(), self._chip.gpu
        events = estimate.tally.events
        fetched = events["infinity_cache_fills"] * LINE_BYTES
        # The shares of the misses that are of lines which skipped work has touched already.
        again = 1 - self._footprint / max(fetched, 1)
        again_in_l2 = 1 - self._die_bytes * gpu.xcds / max(events["fabric_read_bytes"], 1)
        surely = max(again * self._fits, again_in_l2 * self._fits_l2, 0.0)
        is_cut_or_windowed = self._plan.share < 1 or len(self._plan.windows.ranges) > 1
        maybe = max(again, again_in_l2 * is_cut_or_windowed, surely)
        if self._fits:
            self._leave_caches(fetched)
        if maybe > _NOTABLE_SHARE and self._memory_share(estimate.tally) > _NOTABLE_SHARE:
            self._displaces = surely > _NOTABLE_SHARE
            warm = self._run_as_found()
            vector = surely * warm.tally.vector + (1 - surely) * estimate.tally.vector
            change = (
                abs(warm.tally.events["cycles"] - events["cycles"]) / Tally(vector).events["cycles"]
            )
            doubt = change * (maybe - surely + min(surely, 1 - surely))
            estimate = Estimate(Tally(vector), max(warm.error, estimate.error) + doubt)
        return estimate

    @property
    def _leaves_caches_right(self) -> bool:
        """Whether it is clear what they hold afterwards, however well the time is known."""
        gpu = self._chip.gpu
        return self._footprint > 2 * gpu.xcds * gpu.l2_bytes and not self._nearly_fits

    @property
    def _nearly_fits(self) -> bool:
        low, high = (each * self._chip.gpu.infinity_cache_bytes for each in _INFINITY_CACHE_FIT)
        return low < self._footprint < high

    def _run_as_found(self) -> Estimate:
        plan = self._plan
        estimate = self._run_cut_short() if plan.share < 1 else self._run_windows(1.0)
        if self._groups == self._launch.groups:
            return estimate
        scale, error = self._launch.groups / self._groups, estimate.error
        error += _ONE_CU_ERROR * plan.is_one_cu
        if plan.busiest_die is not None:
            instructions = self._launch.groups * self._survey.mean[Feature.INSTRUCTIONS]
            scale, error = instructions / estimate.tally.events["instructions"], _UNEVEN_ERROR
        tally = Tally(estimate.tally.vector * scale)
        tally.events["cycles"] = estimate.tally.events["cycles"]
        return Estimate(tally, error)

    def _run_windows(self, share: float) -> Estimate:
        """With waves cut to a share of their length."""
        chip, plan, survey, launch = self._chip, self._plan, self._survey, self._launch
        journal = Journal(launch)
        chip.start(launch, self._operations, plan.windows.ranges, plan.dies, plan.busiest_die or 0)
        if plan.is_one_cu:
            chip.keep_to_one_cu()
        chip.share_fetches(self._fetch_share)
        chip.observe_with(journal.observer, journal.address)
        lengths = survey.wave_instructions
        cut = Cut(
            np.where(lengths > _SHORTEST_CUT_WAVE, (lengths * share).astype(int), NEVER),
            self._exit_branch,
        )
        if share < 1:
            cut.apply(chip, launch)
            if has_many_rounds(launch):  # in few, the first waves' starts decide how they lock
                chip.shorten_dispatch(share)
        is_exact = survey.is_whole or survey.variation(Feature.INSTRUCTIONS) < _EXACT_VARIATION
        mean = survey.mean[Feature.INSTRUCTIONS] if is_exact and share == 1 else None
        # The skipped part of a round's waves would have evicted what they loaded.
        evicts = self._displaces and share < 1 and self._round_bytes > chip.gpu.l2_bytes
        try:
            timed = time_windows(
                chip,
                plan.windows,
                plan.dies / chip.gpu.xcds,
                mean,
                self._skip,
                chip.displace_l2 if evicts else None,
            )
        finally:
            journal.swap()
        self.executed_instructions += launch.instructions
        error = (timed.doubt + self._drain_doubt(share)) / timed.tally.events["cycles"]
        return Estimate(timed.tally, error + _WINDOWS_ERROR * (len(plan.windows.ranges) > 1))

    def _drain_doubt(self, share: float) -> float:
        """Cycles. Until L2 is as dirty as it gets, all write-backs come after the last wave."""
        dirtied = self._chip.dirtied_share
        if not 0 < dirtied < (1 if share == 1 else 1.5):
            return 0.0
        whole = dirtied * self._launch.groups / self._plan.windows.groups
        missed = min(whole, 1) - min(dirtied, 1)
        if share < 1 and self._survey.writes_as_it_goes:  # the line takes them all to come last
            missed += max(dirtied / share - 1, 0) * share
        return self._chip.drain_cycles / min(dirtied, 1) * missed

    def _skip(self, groups: int) -> None:
        """Skipped workgroups bring in at least their share of the footprint."""
        size, gpu = self._footprint * groups / self._launch.groups, self._chip.gpu
        if self._displaces and not self._fits:
            self._chip.displace(int(size) // LINE_BYTES)
        # Lines that leave L2 once they are written back evict little.
        fills_l2 = gpu.l2_keeps_written_lines or self._survey.read_bytes > gpu.l2_bytes / 4
        is_large = not self._fits_l2 and size > gpu.xcds * gpu.l2_bytes / 4
        if self._displaces and fills_l2 and is_large:
            self._chip.displace_l2()

    def _run_cut_short(self) -> Estimate:
        waves, share = self._launch.occupancy.waves_per_group, self._plan.share
        self._exit_branch = main_loop_end(
            self._habits.flow, self._survey.executions, 6 * waves / share
        )
        restore_caches = self._chip.save_caches()

        def run_three() -> Estimate:
            runs = []
            for thirds in (1, 2, 3):
                restore_caches()
                runs.append(self._run_windows(share * thirds / 3))
                if runs[0].tally.events["instructions"] > _UNCUT_SHARE * self._instructions:
                    return runs[0]  # no wave came to where it could be cut
            return self._follow_line(*runs)

        try:
            return run_three()
        except KernelFault:
            if not self._exit_branch:
                raise
        self._exit_branch = 0  # the code after the loop may have relied on all its trips
        return run_three()

    def _follow_line(self, short: Estimate, middle: Estimate, long: Estimate) -> Estimate:
        instructions = self._instructions
        lines = [_extended(long.tally, start.tally, instructions) for start in (short, middle)]
        whole, late = lines
        if whole is None or late is None:
            return Estimate(long.tally, np.inf)
        bend = abs(late.events["cycles"] / whole.events["cycles"] - 1)
        truth = self._survey.executions * self._groups
        # The share of the launch that the line charges to the wrong instructions.
        mismatch = (
            np.abs(executions_of(whole.issues, self._operations) - truth).sum() / 2 / instructions
        )
        error = _CUTS_ERROR + bend + mismatch + self._survey.variation(Feature.BRANCHES) / 2
        return Estimate(whole, float(np.hypot(long.error, error)))

    def _memory_share(self, tally: Tally) -> float:
        """Roughly, the share of the time that memory beyond the L1s decides."""
        gpu, events, operations = self._chip.gpu, tally.events, self._operations
        alu = tally.issues @ np.maximum(
            operations["cycles"] * (operations["unit"] == Unit.VALU), operations["busy_cycles"]
        )
        busiest = max(alu / 4, events["lds_cycles"]) / min(gpu.compute_units, self._launch.groups)
        misses = events["l2_reads"] + events["l2_writes"] + events["atomic_requests"]
        latency_bound = misses * gpu.l2_miss_ns * gpu.clock_mhz / 1000 / self._launch.groups
        waited = latency_bound * max(self._launch.groups / self._launch.capacity, 1)
        return float(np.clip(min(1 - busiest / events["cycles"], waited / events["cycles"]), 0, 1))

    def _slice_error(self, tally: Tally) -> float:
        """One die cannot show what the others would fetch for it, evict or take from it."""
        gpu, events = self._chip.gpu, tally.events
        if self._groups == self._launch.groups:
            return 0.0
        share, ns = self._memory_share(tally), events["cycles"] / gpu.clock_mhz * 1000
        fetched = max(events["infinity_cache_fills"] * LINE_BYTES, 1)
        refetched = events["hbm_busy_bytes"] * max(1 - self._footprint / fetched, 0)
        hits = events["infinity_cache_hits"] * LINE_BYTES * (not self._fits)
        probe_ns = events["fabric_writes"] / 2 * gpu.snoop_ns / gpu.snoop_banks
        probe_ns *= self._survey.rewrites or self._footprint < 2 * gpu.xcds * gpu.l2_bytes
        unsure = min(((refetched + hits) * _HBM_COST / gpu.hbm_gbps + probe_ns) / ns, 1)
        # A resource that is far from full holds little up.
        held_up = min(unsure * max(unsure, share / 2), share)
        usual = _SLICE_ERROR * (0.3 + 0.7 * share + off_die_use(gpu, tally))
        return usual + held_up + self._luck_of_the_draw

    @property
    def _luck_of_the_draw(self) -> float:
        """The launch ends with the CU that has drawn the longest workgroups, on whichever die."""
        launch, survey = self._launch, self._survey
        is_drawn = self._habits.has_uneven_loops and not survey.multiplies_tiles
        if not is_drawn or self._plan.busiest_die is not None:
            return 0.0
        resident = min(launch.groups, launch.capacity) / self._chip.gpu.compute_units
        rounds = max(launch.groups / launch.capacity, 1)
        spread = survey.variation(Feature.INSTRUCTIONS) / max(resident, 1) ** 0.5 / rounds
        return _LUCK_DEVIATIONS * spread

    def _cache_error(self, tally: Tally) -> float:
        """What the caches would hold is unsure where the footprint is close to their size."""
        gpu, events, share = self._chip.gpu, tally.events, self._memory_share(tally)
        fabric_bytes = events["fabric_read_bytes"] + events["fabric_write_bytes"]
        ns = events["cycles"] / gpu.clock_mhz * 1000
        error = 0.0
        if self._nearly_fits:
            error += _HBM_COST * share * min(2 * fabric_bytes / gpu.hbm_gbps / ns, 1)
        if self._footprint < 2 * gpu.xcds * gpu.l2_bytes:  # earlier launches may have left it in L2
            error += min(self._footprint / gpu.infinity_cache_gbps / ns, share)
        low, high = (each * gpu.l2_bytes for each in _L2_FIT)
        rereads = events["fabric_read_bytes"] > 1.5 * self._die_bytes * gpu.xcds
        if self._plan.share < 1 and low < self._die_bytes < high and rereads:
            error += share / 2
        return error

    def _crowding_error(self, tally: Tally) -> float:
        """Where requests queue for L2, a die's own addresses and the step that its waves fall into
        decide the time. Tiles share their lines too evenly for that."""
        events = tally.events
        queued = events["l2_queue_cycles"] / max(events["l2_reads"] + events["l2_writes"], 1)
        crowding = np.interp(queued / self._chip.gpu.l1_miss_cycles, _CROWDED_L2, (0, 1))
        return _CROWDING_ERROR * float(crowding) * (not self._survey.multiplies_tiles)

    def _leave_caches(self, fetched: float) -> None:
        chip, plan = self._chip, self._plan
        is_partial = plan.share < 1 or plan.dies < chip.gpu.xcds
        if is_partial and not self._fits_l2:
            chip.empty_l2()
        if not self._fits:
            chip.displace(chip.gpu.infinity_cache_bytes // LINE_BYTES * is_partial)
            if self._revisits:
                self._leave_a_share()
        elif fetched > 0.02 * self._footprint:
            for offset, size, is_written in self._survey.extents:
                if size <= chip.gpu.infinity_cache_bytes:
                    chip.stream_through(offset, size, is_written)

    @property
    def _revisits(self) -> bool:
        """Whether it comes back to its lines, so that what a cache keeps of them will be of use."""
        touched = self._survey.mean[Feature.FAR_LINES] * self._launch.groups * LINE_BYTES
        return touched > _REVISITS * self._footprint

    def _leave_a_share(self) -> None:
        """The end of each range, as far as the Infinity Cache has room."""
        extents = self._survey.extents
        share = self._chip.gpu.infinity_cache_bytes / sum(size for _, size, _ in extents)
        for offset, size, is_written in extents:
            if share > _NOTABLE_SHARE and (kept := int(size * min(share, 1))):
                self._chip.stream_through(offset + size - kept, kept, is_written)


def _extended(tally: Tally, start: Tally, instructions: float) -> Tally | None:
    """Go on as from `start` to `tally`, up to that many instructions."""
    step = Tally(tally.vector - start.vector)
    if step.events["instructions"] <= 0:
        return None
    factor = (instructions - tally.events["instructions"]) / step.events["instructions"]
    return Tally(tally.vector + np.maximum(step.vector, 0) * max(factor, 0))
