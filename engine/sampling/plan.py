"""Choosing which savings a regular launch gets. They are tried from the safest on."""

from dataclasses import dataclass
from enum import Enum, auto

from engine.emulator.launch import Launch
from engine.gpu import LINE_BYTES, SIMDS, GpuConfig
from engine.sampling.habits import Habits
from engine.sampling.regularity import are_dies_alike, busiest_die, is_even, is_steady
from engine.sampling.scouts import Feature
from engine.sampling.survey import Survey
from engine.sampling.windows import Windows, plan_windows
from engine.support.integers import divide_up

_LEAST_SAVING = 2
_NO_LINES = 1e-9
_SLICE_BEYOND, _CUTS_BEYOND = 2, 4  # budgets
_ARITHMETIC_BUDGET = 0.15  # such waves settle at once
_LEAST_CUT_INSTRUCTIONS = 800
_LEAST_TILE_CUT_INSTRUCTIONS = 10_000  # a step of K takes hundreds
_LARGEST_CUT = 0.25
_CUT_RUNS = 2  # the three lengths together, in units of the longest
_MOST_TRIP_VARIATION = 0.04
_MOST_JOINS = 8
_MOST_CU_VARIATION, _MANY_ROUNDS = 0.01, 4
_MOST_CU_LINES, _MOST_CU_FAR_LINES = 1e-2, 1e-4  # per instruction


@dataclass(frozen=True)
class Plan:
    dies: int  # that are simulated
    windows: Windows
    share: float  # of each wave that runs
    effort: float
    is_one_cu: bool = False  # of the die
    busiest_die: int | None = None  # of an uneven launch, which it alone is timed for


class Care(Enum):
    HASTY = auto()  # for a warm-up, whose time matters little
    USUAL = auto()
    WARY_OF_SLICES = auto()


def plan_sample(
    gpu: GpuConfig, launch: Launch, habits: Habits, survey: Survey, budget: float, care: Care
) -> Plan | None:
    """None if too little can be saved."""
    mean = survey.mean
    is_arithmetic = survey.is_arithmetic
    budget *= _ARITHMETIC_BUDGET if is_arithmetic else 1
    l2_rounds = gpu.xcds * gpu.l2_bytes / LINE_BYTES / launch.capacity
    warming_rounds = l2_rounds / max(mean[Feature.FAR_LINES], _NO_LINES)
    dirtying_rounds = l2_rounds * gpu.l2_dirty_share / max(mean[Feature.DIRTIED_LINES], _NO_LINES)

    def plan(dies: int, share: float, is_one_cu: bool = False) -> Plan:
        group_effort = survey.effort * dies / gpu.xcds * (share * _CUT_RUNS if share < 1 else 1)
        affordable = launch.groups if habits.communicates else budget / group_effort
        if is_one_cu:  # the grid shrinks, so that this CU is as busy as the busiest
            groups = divide_up(launch.groups, gpu.compute_units) * gpu.xcds
            affordable *= _CUTS_BEYOND if is_arithmetic else 1
            windows = plan_windows(groups, launch.capacity // gpu.cus_per_xcd, affordable, 0, 0)
        else:
            windows = plan_windows(
                launch.groups, launch.capacity, affordable, warming_rounds, dirtying_rounds
            )
        return Plan(dies, windows, share, windows.groups * group_effort, is_one_cu)

    def cut(whole: Plan) -> Plan:
        if whole.effort <= budget * (1 if is_arithmetic else _CUTS_BEYOND):
            return whole
        count = _LEAST_TILE_CUT_INSTRUCTIONS if survey.multiplies_tiles else _LEAST_CUT_INSTRUCTIONS
        least = count / survey.wave_instructions.max()
        share = max(min(budget / whole.effort / _CUT_RUNS, _LARGEST_CUT), least)
        are_trips_equal = survey.variation(Feature.BRANCHES) <= _MOST_TRIP_VARIATION
        is_safe = care is Care.HASTY or (are_trips_equal and is_steady(survey, share))
        can_cut = share <= _LARGEST_CUT and is_safe
        return plan(whole.dies, share, whole.is_one_cu) if can_cut else whole

    whole_effort = launch.groups * survey.effort
    is_shared = habits.communicates or (habits.has_atomics and mean[Feature.ATOMIC_STEPS] > 0)
    if care is not Care.HASTY and not is_even(survey):
        # Nothing of the grid can be left out, but the busiest die may still decide the time.
        if is_shared or not survey.is_whole or (die := busiest_die(survey, gpu.xcds)) is None:
            return None
        everything = Windows([(0, launch.groups)], launch.capacity, 0)
        chosen = Plan(1, everything, 1.0, whole_effort / gpu.xcds, busiest_die=die)
    elif habits.communicates and _only_joins_tiles(survey) and are_dies_alike(survey, gpu.xcds):
        chosen = plan(1, 1.0)
    else:
        can_slice = not is_shared and (care is Care.HASTY or are_dies_alike(survey, gpu.xcds))
        chosen = plan(gpu.xcds, 1.0)
        is_costly = chosen.effort > _SLICE_BEYOND * budget
        if care is Care.WARY_OF_SLICES:
            is_costly = cut(chosen).effort > _CUTS_BEYOND * budget
        chosen = cut(plan(1, 1.0) if is_costly and can_slice else chosen)
        if is_costly and can_slice and _keeps_to_its_cu(launch, survey):
            alone, most = plan(1, 1.0, is_one_cu=True), _CUTS_BEYOND * budget
            # Waves that never wait lock into patterns by when they start, and in a few rounds
            # one CU may miss the slowest.
            if is_arithmetic and has_many_rounds(launch):
                chosen = cut(alone)
            elif (not is_arithmetic and alone.effort <= most) or chosen.effort > max(
                alone.effort, most
            ):
                chosen = alone
    return chosen if chosen.effort * _LEAST_SAVING <= whole_effort else None


def _only_joins_tiles(survey: Survey) -> bool:
    """Whether, as in StreamK, workgroups meet just to add up the tiles that they share."""
    meetings = survey.mean[Feature.ATOMIC_STEPS]
    return survey.is_whole and survey.multiplies_tiles and meetings <= _MOST_JOINS


def _keeps_to_its_cu(launch: Launch, survey: Survey) -> bool:
    """Whether all CUs do alike whatever the others do, and wherever a workgroup's waves land."""
    return (
        survey.mean[Feature.LINES] < _MOST_CU_LINES * survey.mean[Feature.INSTRUCTIONS]
        and survey.mean[Feature.FAR_LINES] < _MOST_CU_FAR_LINES * survey.mean[Feature.INSTRUCTIONS]
        and survey.variation(Feature.INSTRUCTIONS) < _MOST_CU_VARIATION
        and (launch.occupancy.waves_per_group % SIMDS == 0 or has_many_rounds(launch))
    )


def has_many_rounds(launch: Launch) -> bool:
    return launch.groups >= _MANY_ROUNDS * launch.capacity
