"""Timing part of a launch and extrapolating the rest.

Three savings combine. A kernel that hardly touches memory runs on one CU of each die. Whole
rounds of workgroups are skipped, and charged at the rate of a steady stretch. Long waves leave
their main loop early or are cut short, at two lengths, and the line through both results is
followed to their real length.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from engine.emulator.launch import Launch
from engine.emulator.scheduler import NEVER
from engine.errors import KernelFault
from engine.timing.chip import Chip, Cut, Tally
from engine.timing.explain import executions_of
from engine.timing.records import EVENTS, Unit
from engine.timing.scout import Survey

# Effort is host time in units of one timed instruction, counted so that runs are repeatable.
_SECTOR_EFFORT, _MATRIX_EFFORT = 1, 8
_FULL_EFFORT, _SAMPLE_EFFORT = 24e6, 10e6
_SLICE_FULL_EFFORT, _SLICE_SAMPLE_EFFORT = 1.5e6, 1e6
_SLICE_SECTORS_PER_INSTRUCTION = 1 / 200
_LEAST_ROUNDS, _MOST_ROUNDS = 2.5, 24
_LEAST_CUT_INSTRUCTIONS = 800
_LARGEST_USEFUL_CUT = 0.4
_LEAST_LOOP_SHARE = 0.5
_SHORT_CUT = 1 / 3  # of the long one
# Cuts grow, this many times at most, while the code they run differs from the rest by this share.
_CUT_GROWTH, _MOST_GROWTHS, _MOST_MISMATCH = 3, 2, 0.1


def effort(survey: Survey, operations: np.ndarray) -> float:
    """For one workgroup."""
    matrix_instructions = survey.executions @ (operations["unit"] == Unit.MATRIX)
    instructions = survey.wave_instructions.sum()
    return instructions + _SECTOR_EFFORT * survey.sectors + _MATRIX_EFFORT * matrix_instructions


@dataclass(frozen=True)
class Plan:
    is_slice: bool
    groups: int  # that the simulated CUs have to run
    capacity: int  # that they hold at once
    sampled_groups: int
    share: float  # of each wave that runs


def plan_sample(chip: Chip, launch: Launch, operations: np.ndarray, survey: Survey) -> Plan | None:
    """None if the launch should run in full."""
    group_effort, gpu = effort(survey, operations), chip.gpu
    is_slice = (
        survey.is_uniform
        and not survey.has_atomics
        and survey.sectors < _SLICE_SECTORS_PER_INSTRUCTION * survey.wave_instructions.sum()
    )
    if launch.groups * group_effort <= (_SLICE_FULL_EFFORT if is_slice else _FULL_EFFORT):
        return None
    groups, capacity, budget = launch.groups, launch.capacity, _SAMPLE_EFFORT
    if is_slice:
        groups = min(gpu.xcds * -(-groups // gpu.compute_units), groups)
        capacity = gpu.xcds * launch.occupancy.groups_per_cu
        if not survey.executions @ (operations["unit"] == Unit.BARRIER):
            budget = _SLICE_SAMPLE_EFFORT  # independent waves settle at once

    # Skipping whole rounds keeps the last, partly filled one as it is.
    rounds = min(max(budget / (capacity * group_effort), _LEAST_ROUNDS), _MOST_ROUNDS)
    sampled_groups = groups - max(int(groups / capacity - rounds), 0) * capacity
    least_share = _LEAST_CUT_INSTRUCTIONS / survey.wave_instructions.max()
    share = _useful(max(budget / (sampled_groups * group_effort), least_share))
    if share == 1 and sampled_groups >= launch.groups:
        return None
    return Plan(is_slice, groups, capacity, sampled_groups, share)


def _useful(share: float) -> float:
    return share if share <= _LARGEST_USEFUL_CUT else 1.0


class Sample:
    def __init__(
        self, chip: Chip, launch: Launch, operations: np.ndarray, survey: Survey, plan: Plan
    ) -> None:
        self._chip, self._launch, self._operations = chip, launch, operations
        self._survey, self._plan = survey, plan
        self._instructions = plan.groups * survey.wave_instructions.sum()
        self._exit_branch = 0
        self.executed_instructions = 0
        self.simulated = np.zeros(1, EVENTS)[0]  # what the last run really did to the caches

    def run(self) -> Tally:
        plan = self._plan
        tally = self._run_cut_short() if plan.share < 1 else self._run_rounds(1.0)
        if plan.is_slice:
            cycles = tally.events["cycles"]
            tally = Tally(tally.vector * self._launch.groups / plan.groups)
            tally.events["cycles"] = cycles
        return tally

    def _run_cut_short(self) -> Tally:
        restore_caches = self._chip.save_caches()
        self._exit_branch = self._main_loop_end()
        try:
            return self._extrapolate_cuts(restore_caches)
        except KernelFault:
            if not self._exit_branch:
                raise
        # The code after the loop may have relied on all its trips.
        self._exit_branch = 0
        restore_caches()
        return self._extrapolate_cuts(restore_caches)

    def _main_loop_end(self) -> int:
        """The branch that closes a loop which holds most of the work, in trips shorter than
        the cuts; or 0."""
        program, executions = self._launch.program, self._survey.executions
        least_trips = self._launch.occupancy.waves_per_group / (self._plan.share * _SHORT_CUT)
        best, most_work = 0, _LEAST_LOOP_SHARE * executions.sum()
        for index in np.flatnonzero(self._operations["unit"] == Unit.BRANCH):
            branch = program.instructions[index]
            if not branch.name.startswith("s_cbranch") or executions[index] < least_trips:
                continue
            work = executions[program.index_of(branch.branch_target) : index + 1].sum()
            is_exit = executions[index + 1] <= self._launch.occupancy.waves_per_group
            if is_exit and work >= most_work:
                best, most_work = int(index), work
        return best

    def _extrapolate_cuts(self, restore_caches: Callable[[], None]) -> Tally:
        share = self._plan.share
        short = self._run_rounds(share * _SHORT_CUT)
        for _ in range(_MOST_GROWTHS + 1):
            restore_caches()
            long = self._run_rounds(share)
            if share == 1:
                return long
            step = Tally(long.vector - short.vector)
            if self._mismatch(long, step) <= _MOST_MISMATCH:
                break
            short, share = long, _useful(share * _CUT_GROWTH)
        # Cycles cannot fall as work is added, whatever noise says.
        step = Tally(np.maximum(step.vector, 0)) if step.events["instructions"] > 0 else long
        tally = _extended(long, step, self._instructions)
        slowest = _extended(long, step, self._instructions + self._straggling(step))
        tally.events["cycles"] = slowest.events["cycles"]
        return tally

    def _straggling(self, step: Tally) -> float:
        """Cuts make workgroups equal, but a launch lasts until its longest ends. Returns the
        instructions that idle slots could have run meanwhile: on a busy CU, others fill them."""
        plan, survey = self._plan, self._survey
        excess = survey.most_instructions - survey.wave_instructions.sum()
        cus = min(plan.groups, plan.capacity // self._launch.occupancy.groups_per_cu)
        units = self._operations["unit"]
        is_contended = (units >= Unit.VALU) & (units != Unit.BARRIER)
        wave_cycles = step.stall_cycles.sum() + step.issues @ self._operations["cycles"]
        contention = step.stall_cycles @ is_contended / wave_cycles
        return excess * max(cus, min(plan.groups, plan.capacity) * (1 - contention))

    def _mismatch(self, simulated: Tally, step: Tally) -> float:
        """The share of the launch that extrapolation would charge to the wrong instructions."""
        if step.events["instructions"] <= 0:
            return 1.0
        guess = executions_of(
            _extended(simulated, step, self._instructions).issues, self._operations
        )
        truth = self._survey.executions * self._plan.groups
        return float(np.abs(guess - truth).sum() / 2 / self._instructions)

    def _run_rounds(self, share: float) -> Tally:
        """All workgroups of the plan, with waves cut to a share of their length."""
        chip, plan, lengths = self._chip, self._plan, self._survey.wave_instructions
        cuts = np.where(lengths > _LEAST_CUT_INSTRUCTIONS, (lengths * share).astype(int), NEVER)
        cut = Cut(cuts, self._exit_branch) if share < 1 else None
        chip.start(self._launch, self._operations, plan.sampled_groups, plan.is_slice, cut)
        steady = self._steady_stretch() if plan.sampled_groups < plan.groups else None
        tally = chip.run()
        self.executed_instructions += int(self._launch.state["instructions"])
        self.simulated = tally.events
        if steady is None:
            return tally
        cut_instructions = tally.events["instructions"] * plan.groups / plan.sampled_groups
        rate = steady if steady.events["instructions"] > 0 else tally
        return _extended(tally, rate, cut_instructions if share < 1 else self._instructions)

    def _steady_stretch(self) -> Tally:
        """Whole rounds, as workgroups may move in step, after ramp-up and before the tail."""
        capacity = self._plan.capacity
        end = self._plan.sampled_groups - capacity // 4
        rounds = max((end // capacity - 1) * 3 // 4, 1)
        before = self._chip.run(pause_at_group=end - rounds * capacity)
        return Tally(self._chip.run(pause_at_group=end).vector - before.vector)


def _extended(tally: Tally, rate: Tally, instructions: float) -> Tally:
    """Go on as `rate` did, up to that many instructions."""
    factor = (instructions - tally.events["instructions"]) / rate.events["instructions"]
    return Tally(np.maximum(tally.vector + rate.vector * factor, 0))
