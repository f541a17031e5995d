"""Sampling one launch, if it is costly and can be shown to be regular."""

import numpy as np

from engine.emulator.launch import Launch
from engine.errors import KernelFault
from engine.sampling.cuts import Cut, main_loop_end
from engine.sampling.habits import Habits
from engine.sampling.plan import plan_sample
from engine.sampling.regularity import is_even
from engine.sampling.sample import Estimate, Sample
from engine.sampling.scouts import Feature
from engine.sampling.survey import Survey, corner_ids, spread_ids
from engine.timing.chip import Chip

# Effort is host time in units of one timed instruction, counted so that runs are repeatable.
FULL_EFFORT, SAMPLE_EFFORT = 24e6, 8e6
_ARITHMETIC_FULL_EFFORT = 3e6
_SCOUT_EFFORT = 4e6
LEAST_GROUPS = 8
_LEAST_SCOUTS, _LEAST_UNEVEN_SCOUTS, _MOST_SCOUTS = 2, 16, 512
_HURRIED_TRIPS = 8  # a shorter loop is not worth leaving
_MOST_VARIATION = 0.3  # beyond it, a few scouts say too little
ACCEPTED_ERROR = 0.045
# A doubtful sample is replaced by a larger one, and that by a full run of up to this effort.
_GROWTH, _BEARABLE_EFFORT = 4, 1.5e9


class Sampler:
    """One launch. Memory is left as it was."""

    def __init__(self, chip: Chip, launch: Launch, operations: np.ndarray, habits: Habits) -> None:
        self._chip, self._launch, self._operations, self._habits = chip, launch, operations, habits
        self.survey: Survey | None = None
        self.executed_instructions = 0

    def estimate(self) -> Estimate | None:
        """None if the launch should be timed in full."""
        launch = self._launch
        self.survey = survey = self._survey()
        if survey is None or not is_even(survey, launch.groups / launch.capacity):
            return None
        restore_caches = self._chip.save_caches()
        estimate = self._sample(survey, SAMPLE_EFFORT, distrusts_slices=False)
        if estimate is None or estimate.error <= ACCEPTED_ERROR:
            return estimate
        restore_caches()
        estimate = self._sample(
            survey, SAMPLE_EFFORT * _GROWTH, estimate.slice_error > ACCEPTED_ERROR / 2
        )
        is_bearable = launch.groups * survey.effort <= _BEARABLE_EFFORT
        if estimate is not None and estimate.error <= (ACCEPTED_ERROR if is_bearable else 1):
            return estimate
        restore_caches()
        return None

    def _sample(self, survey: Survey, budget: float, distrusts_slices: bool) -> Estimate | None:
        chip, launch = self._chip, self._launch
        plan = plan_sample(chip.gpu, launch, self._habits, survey, budget, distrusts_slices)
        if plan is None:
            return None
        sample = Sample(chip, launch, self._operations, self._habits, survey, plan)
        estimate = sample.run()
        self.executed_instructions += sample.executed_instructions
        return estimate

    def _survey(self) -> Survey | None:
        """None for a launch that is cheap, or whose workgroups wait for each other."""
        launch, habits = self._launch, self._habits
        first = self._scouted(spread_ids(launch.groups, 1))
        if first is None or self._is_cheap(first):
            return None
        least = _LEAST_UNEVEN_SCOUTS if habits.has_uneven_loops else _LEAST_SCOUTS
        count = int(min(max(_SCOUT_EFFORT / first.effort, least), _MOST_SCOUTS))
        if not habits.needs_whole_survey and count <= launch.groups // 4:
            survey = self._scouted(spread_ids(launch.groups, count), corner_ids(launch.grid))
            if survey is None or not is_even(survey, launch.groups / launch.capacity):
                return None
            is_telling = survey.variation(Feature.INSTRUCTIONS) <= _MOST_VARIATION
            if is_telling and not self._misses_a_loop(survey):
                return survey
        elif launch.groups >= 4 * _MOST_SCOUTS:
            # Most irregular launches give themselves away long before all have run.
            some = self._scouted(spread_ids(launch.groups, min(count * 4, _MOST_SCOUTS)))
            if some is None or not is_even(some, launch.groups / launch.capacity):
                return None
        return self._scouted(np.arange(launch.groups))

    def _misses_a_loop(self, survey: Survey) -> bool:
        """Whether some other workgroup may enter a loop that no scout did.

        To find out, all of them hurry through the main loop to the code that follows it.
        """
        launch, flow, executions = self._launch, self._habits.flow, survey.executions
        if not self._habits.hides_loop(executions):
            return False
        waves = launch.occupancy.waves_per_group
        exit_branch = main_loop_end(flow, executions, _HURRIED_TRIPS * waves)
        if self._habits.follows_data or not exit_branch:
            return True
        try:
            cut = Cut(np.zeros(waves, np.int64), exit_branch)
            hurried = self._scouted(np.arange(launch.groups), cut=cut)
        except KernelFault:
            return True
        loops = list(flow.in_loops)
        return hurried is None or bool(((hurried.executions > 0) & (executions == 0))[loops].any())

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
                    self.executed_instructions += int(self._launch.state["instructions"])
        finally:
            survey.journal.swap()
        return None if survey.is_stuck else survey
