"""Sampling one launch, if it is costly and can be shown to be regular."""

from collections.abc import Callable

import numpy as np

from engine.emulator.launch import Launch
from engine.errors import KernelFault
from engine.sampling.cuts import HURRIED_TRIPS, Cut, main_loop_end
from engine.sampling.habits import Habits
from engine.sampling.plan import Care, Plan, plan_sample
from engine.sampling.regularity import has_straggler, is_even
from engine.sampling.sample import Estimate, NoSample, Sample
from engine.sampling.scouts import Feature
from engine.sampling.survey import Survey, corner_ids, spread_ids
from engine.timing.chip import Chip

# Effort is host time in units of one timed instruction, counted so that runs are repeatable.
FULL_EFFORT, SAMPLE_EFFORT = 24e6, 8e6
_ARITHMETIC_FULL_EFFORT = 3e6
_SCOUT_EFFORT = 4e6
LEAST_GROUPS = 8
_LEAST_SCOUTS, _LEAST_UNEVEN_SCOUTS, _MOST_SCOUTS = 2, 16, 512
# Scattered lanes make a workgroup only so much dearer, so those that these miss count for little.
_GATHERING_SCOUTS = 2048
# What such a long warm-up leaves in L2 matters little to the launch after it.
_HASTY_EFFORT, _HASTY_ERROR = 2e8, 0.25
_LEAST_JOINING_WAVE = 60_000  # instructions. In a shorter one, joining tiles weighs too much.
_MOST_VARIATION = 0.3  # beyond it, a few scouts say too little
ACCEPTED_ERROR = 0.045
# A doubtful sample is replaced by a larger one, and that by a full run of up to this effort.
_GROWTH, _ARITHMETIC_GROWTH, _BEARABLE_EFFORT = 4, 16, 1.5e9


class Sampler:
    """One launch. Memory is left as it was."""

    def __init__(self, chip: Chip, launch: Launch, operations: np.ndarray, habits: Habits) -> None:
        self._chip, self._launch, self._operations, self._habits = chip, launch, operations, habits
        self.survey: Survey | None = None
        self.executed_instructions = 0

    def estimate(self, is_warm_up: bool) -> Estimate | None:
        """None if the launch should be timed in full."""
        launch = self._launch
        first = self._scouted(spread_ids(launch.groups, 1))
        if first is None or self._is_cheap(first):
            return None
        is_hasty = is_warm_up and launch.groups * first.effort > _HASTY_EFFORT
        is_short = first.wave_instructions.max() < _LEAST_JOINING_WAVE
        if self._habits.communicates and first.multiplies_tiles and is_short and not is_hasty:
            return None
        self.survey = survey = self._survey(first, is_hasty)
        if survey is None or self._is_a_modest_product(survey):
            return None
        restore_caches = self._chip.save_caches()
        try:
            estimate = self._sample_until_sure(survey, is_warm_up, is_hasty, restore_caches)
        except NoSample:
            estimate = None
        if estimate is None:
            restore_caches()
        return estimate

    def _sample_until_sure(
        self, survey: Survey, is_warm_up: bool, is_hasty: bool, restore_caches: Callable[[], None]
    ) -> Estimate | None:
        gpu, launch, habits = self._chip.gpu, self._launch, self._habits
        care = Care.HASTY if is_hasty else Care.USUAL
        plan = plan_sample(gpu, launch, habits, survey, SAMPLE_EFFORT, care)
        if plan is None:
            return None
        estimate = self._sample(survey, plan, is_hasty)
        if is_hasty and estimate.error < 1:
            return Estimate(estimate.tally, max(estimate.error, _HASTY_ERROR))
        is_enough = is_warm_up and estimate.leaves_caches_right and estimate.error < 1
        if is_enough or estimate.error <= ACCEPTED_ERROR:
            return estimate
        if estimate.slice_error > ACCEPTED_ERROR / 2:
            care = Care.WARY_OF_SLICES
        growth = _ARITHMETIC_GROWTH if survey.is_arithmetic else _GROWTH
        larger = plan_sample(gpu, launch, habits, survey, SAMPLE_EFFORT * growth, care)
        if larger is not None and larger != plan:
            restore_caches()
            estimate = self._sample(survey, larger)
        is_bearable = launch.groups * survey.effort <= _BEARABLE_EFFORT
        return estimate if estimate.error <= (ACCEPTED_ERROR if is_bearable else 1) else None

    def _sample(self, survey: Survey, plan: Plan, is_hasty: bool = False) -> Estimate:
        sample = Sample(
            self._chip, self._launch, self._operations, self._habits, survey, plan, is_hasty
        )
        estimate = sample.run()
        self.executed_instructions += sample.executed_instructions
        return estimate

    def _survey(self, first: Survey, is_hasty: bool) -> Survey | None:
        """None if no sample could stand for the launch."""
        launch, habits, group_effort = self._launch, self._habits, first.effort
        # Ids take a winding way to a tile's range of K, but single out no tile.
        is_tiled = first.multiplies_tiles and not habits.follows_data
        needs_all = habits.needs_whole_survey and not is_tiled
        least = _LEAST_UNEVEN_SCOUTS if habits.has_uneven_loops else _LEAST_SCOUTS
        count = int(min(max(_SCOUT_EFFORT / group_effort, least), _MOST_SCOUTS))
        if habits.gathers and not is_hasty and (habits.loads_gather or not first.multiplies_tiles):
            count = _GATHERING_SCOUTS
        is_few = count <= launch.groups // 4
        # Only a slice could save an uneven launch, and that needs the whole survey.
        is_worth_a_slice = launch.groups * group_effort > _HASTY_EFFORT
        if is_few and (is_hasty or not needs_all or not is_worth_a_slice):
            survey = self._scouted(spread_ids(launch.groups, count), corner_ids(launch.grid))
            if survey is None or is_hasty:
                return survey
            if self._has_straggler(survey) or not (is_worth_a_slice or is_even(survey)):
                return None
            is_telling = survey.variation(Feature.INSTRUCTIONS) <= _MOST_VARIATION
            if not needs_all and is_telling and is_even(survey) and not self._misses_a_loop(survey):
                return survey
        survey = self._scouted(np.arange(launch.groups))
        return None if survey is None or self._has_straggler(survey) else survey

    def _has_straggler(self, survey: Survey) -> bool:
        return has_straggler(survey, self._launch.groups / self._launch.capacity)

    def _misses_a_loop(self, survey: Survey) -> bool:
        """Whether some other workgroup may enter a loop that no scout did.

        To find out, all of them hurry through the main loop to the code that follows it.
        """
        launch, flow, executions = self._launch, self._habits.flow, survey.executions
        if not self._habits.hides_loop(executions):
            return False
        waves = launch.occupancy.waves_per_group
        exit_branch = main_loop_end(flow, executions, HURRIED_TRIPS * waves)
        if self._habits.chooses_by_data or not exit_branch:
            return True
        try:
            cut = Cut(np.zeros(waves, np.int64), exit_branch)
            hurried = self._scouted(np.arange(launch.groups), cut=cut)
        except KernelFault:
            return True
        loops = list(flow.in_loops)
        return hurried is None or bool(((hurried.executions > 0) & (executions == 0))[loops].any())

    def _is_a_modest_product(self, survey: Survey) -> bool:
        """The L2s may hold so much of it that its sample would be too doubtful to keep."""
        gpu, effort = self._chip.gpu, self._launch.groups * survey.effort
        is_small = survey.footprint < 2 * gpu.xcds * gpu.l2_bytes
        return survey.multiplies_tiles and is_small and effort < _HASTY_EFFORT

    def _is_cheap(self, survey: Survey) -> bool:
        limit = _ARITHMETIC_FULL_EFFORT if survey.is_arithmetic else FULL_EFFORT
        return self._launch.groups * survey.effort <= limit

    def _scouted(
        self, ids: np.ndarray, extremes: np.ndarray | None = None, cut: Cut | None = None
    ) -> Survey | None:
        survey = Survey(
            self._launch, self._operations, self._chip.gpu.lds_banks, self._habits.communicates
        )
        try:
            # The extremes go first, so that no typical one is alone in finding shared data new.
            for chosen, is_typical in ((extremes, False), (ids, True)):
                if chosen is not None and not survey.is_stuck:
                    survey.run(chosen, is_typical, cut)
                    self.executed_instructions += self._launch.instructions
        finally:
            survey.journal.swap()
        return None if survey.is_stuck else survey
