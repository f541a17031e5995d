"""Judging from a survey whether one part of a launch can stand for the rest."""

import numpy as np

from engine.sampling.scouts import Feature
from engine.sampling.survey import Survey

_TOLERANCE, _DIE_TOLERANCE = 0.06, 0.02
# What one of each feature costs at most, in instructions. Differences that cost little are ignored.
_WEIGHTS = {
    Feature.INSTRUCTIONS: 1,
    Feature.LINES: 8,
    Feature.LDS_CYCLES: 1,
    Feature.ATOMIC_STEPS: 100,
    Feature.DISTANCE: 0.5,
    Feature.FAR_LINES: 16,
}
_JUDGED, _COSTS = list(_WEIGHTS), np.array(list(_WEIGHTS.values()))
# The tiles of a matrix product share their lines, so a scout's count depends on who went before it.
# And a tile at an edge has fewer, but takes as long.
_TILE_COSTS = _COSTS * ~np.isin(_JUDGED, (Feature.LINES, Feature.DISTANCE, Feature.FAR_LINES))
_NEGLIGIBLE = 0.01
_LONGEST_SHARE = 0.02  # of the launch, that one workgroup may last beyond the usual
_LONGEST_RATIO = 1.3


def _costs(survey: Survey) -> np.ndarray:
    return _TILE_COSTS if survey.multiplies_tiles else _COSTS


def _differ(
    parts: np.ndarray, whole: np.ndarray, weights: np.ndarray, noise: np.ndarray | float = 0.0
) -> bool:
    costs = whole[_JUDGED] * weights
    allowed = _TOLERANCE * costs + _NEGLIGIBLE * costs.max() + noise
    return bool((np.abs(parts[..., _JUDGED] - whole[_JUDGED]) * weights > allowed).any())


def _alike(survey: Survey, parts: list[np.ndarray]) -> bool:
    """Whether each part's mean is the whole's, but for the luck of the draw."""
    # Unlike the deviation, this does not grow with a trend or a step.
    weights = _costs(survey)
    scatter = np.abs(np.diff(survey.features[:, _JUDGED], axis=0)).mean(0) * weights
    is_drawn = not survey.is_whole and len(survey.ids) > 16
    return not any(
        _differ(part.mean(0), survey.mean, weights, 3 * scatter / np.sqrt(len(part)) * is_drawn)
        for part in parts
        if len(part)
    )


def has_straggler(survey: Survey, rounds: float) -> bool:
    """Whether a workgroup may outlast the others by a notable share of the launch."""
    excess = max(
        survey.most[each] / max(survey.mean[each], 1)
        for each in (Feature.LONGEST_WAVE, Feature.INSTRUCTIONS)
    )
    return excess > _LONGEST_RATIO and (excess - 1) / rounds > _LONGEST_SHARE


def is_even(survey: Survey) -> bool:
    """Whether all stretches of the grid do the same."""
    return _alike(survey, survey.strata())


def busiest_die(survey: Survey, dies: int) -> int | None:
    """The one that has the most of every kind of work, and the longest workgroup, if one has.

    The survey is whole.
    """
    parts = [survey.features[die::dies] for die in range(dies)]
    costs = np.array([part[:, _JUDGED].sum(0) * _COSTS for part in parts])
    longest = np.array([part[:, Feature.LONGEST_WAVE].max() for part in parts])
    die = int(costs.sum(1).argmax())
    has_most = (costs.max(0) - costs[die] <= _DIE_TOLERANCE * costs[die].max()).all()
    return die if has_most and longest[die] >= (1 - _DIE_TOLERANCE) * longest.max() else None


def are_dies_alike(survey: Survey, dies: int) -> bool:
    return _alike(survey, [survey.features[survey.ids % dies == die] for die in range(dies)])


def lines_between_dies(survey: Survey, dies: int) -> float:
    """The variation of workgroups' lines that is not found within each die too."""
    lines, places = survey.features[:, Feature.LINES], survey.ids % dies
    parts = [lines[places == die] for die in np.unique(places)]
    within = sum(part.var() * len(part) for part in parts) / max(len(lines) - len(parts), 1)
    return float(np.sqrt(max(lines.var() - within, 0)) / max(lines.mean(), 1))


def is_steady(survey: Survey, share: float) -> bool:
    """Whether a workgroup goes on as it does until it has run that share of its instructions.

    Coming back to earlier lines is no change here: what caches hold is judged apart.
    """
    marks = survey.progress
    if len(marks) < 3:
        return True  # too few events to fill a trace
    marks = marks.copy()
    marks[:, Feature.FAR_LINES] = 0
    cut = np.searchsorted(marks[:, Feature.INSTRUCTIONS], share * marks[-1, Feature.INSTRUCTIONS])
    middle = marks[min(max(cut, 1), len(marks) - 2)]
    early, late = middle - marks[0], marks[-1] - middle  # the first stretch holds the prologue
    return not _differ(
        early / early[Feature.INSTRUCTIONS],
        late / max(late[Feature.INSTRUCTIONS], 1),
        _costs(survey),
    )
