"""Bounded robust least squares on the logarithms of simulated over real times.

A simulation costs far more than the optimiser, so this spends few. SciPy's trust-region method
takes the steps. Slopes are measured once a round, on the points that a parameter has been seen
to move, and are corrected by each step's outcome in between.
"""

import contextlib
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import least_squares

from orchestrator.calibrate.knob import Knob

# The first distance gives the slope. The others look past a flat stretch, such as a floor.
PROBE_DISTANCES = (0.1, 0.6, -0.6)
# A smaller change of a time is no effect.
LEAST_EFFECT = 5e-4
# Errors above this count in proportion to their size, as in a mean error, and not its square.
ROBUST_SCALE = 0.02
# Holds a parameter at its start unless the measurements speak for a change.
PULL_TO_START = 0.003
# A knob is left alone if doubling it would move the points by less than noise, all together.
LEAST_SENSITIVITY = ROBUST_SCALE / math.log(2)
STEPS_PER_ROUND = 7
# A round must lower the error by this share for another to follow.
LEAST_GAIN = 0.02
DEVIATIONS_PER_MEDIAN = 1.48  # of normally distributed errors
# SciPy's first trust region is as large as the starting vector, which must thus not be zero.
ORIGIN = 0.5

Values = tuple[float, ...]
Request = tuple[Values, Sequence[int]]
"""A value for each knob, and the numbers of the points to simulate with them."""
Simulate = Callable[[Sequence[Request]], list[list[float | None]]]


@dataclass(frozen=True)
class Trial:
    values: Values
    times: list[float | None]
    """Of the points that it ran. None for a missing one."""
    mean_error: float | None = None
    """None for a probe, which runs only some points. Infinite if a point is missing."""


class SearchOver(Exception):
    """Ends a search with its best trial so far. `simulate` may raise it."""


class Search:
    def __init__(
        self,
        knobs: Sequence[Knob],
        real_ms: Sequence[float],
        start_ms: Sequence[float],
        simulate: Simulate,
        max_trials: int,
        on_trial: Callable[[Trial], None] = lambda trial: None,
    ) -> None:
        self._knobs = knobs
        self._real = np.array(real_ms)
        self._simulate = simulate
        self._trials_left = max_trials
        self._on_trial = on_trial
        self.start = self._judge(tuple(knob.start for knob in knobs), list(start_ms))
        self.best = self.start
        """The complete trial with the least mean error, so never worse than the start."""
        self.inert: list[str] = []
        """The knobs that hardly moved any point."""
        self._complete = {self.start.values: self.start}
        self._responds = np.ones((len(real_ms), len(knobs)), dtype=bool)
        self._slopes = np.zeros(self._responds.shape)
        self._anchor = self.start

    def run(self) -> None:
        with contextlib.suppress(SearchOver):
            while self._trials_left > len(self._knobs) - len(self.inert):
                before = self.best
                self._measure_slopes()
                self._descend()
                if _score(self.best) >= (1 - LEAST_GAIN) * _score(before):
                    return

    def uncertainties(self) -> dict[str, float]:
        """Each knob's standard error, as a share, which is large if others can stand in for it."""
        misfit = _logs(self.best.times) - np.log(self._real)
        noise = max(ROBUST_SCALE, DEVIATIONS_PER_MEDIAN * float(np.median(abs(misfit))))
        information = self._slopes.T @ self._slopes / noise**2 + 1e-6 * np.eye(len(self._knobs))
        errors = np.sqrt(np.diag(np.linalg.inv(information)))
        return {knob.name: float(error) for knob, error in zip(self._knobs, errors, strict=True)}

    def _measure_slopes(self) -> None:
        self._anchor = self.best
        self._slopes[:] = 0
        pending = [k for k, knob in enumerate(self._knobs) if knob.name not in self.inert]
        for distance in PROBE_DISTANCES:
            # One trial is kept back, or the slopes could not be used.
            if not pending or len(pending) >= self._trials_left:
                break
            self._probe(pending, distance)
            pending = [k for k in pending if np.linalg.norm(self._slopes[:, k]) < LEAST_SENSITIVITY]
        self.inert += [self._knobs[k].name for k in pending]
        self._slopes[:, pending] = 0
        self._responds = self._slopes != 0

    def _probe(self, knob_numbers: Sequence[int], distance: float) -> None:
        """Moves each knob alone. All go in one batch, which keeps every actor busy."""
        anchor = self._anchor
        requests = []
        for k in knob_numbers:
            values = list(anchor.values)
            values[k] = self._knobs[k].moved(values[k], distance)
            requests.append((tuple(values), np.flatnonzero(self._responds[:, k]).tolist()))
        self._trials_left -= len(requests)
        outcomes = self._simulate(requests)
        for k, (probed, points), times in zip(knob_numbers, requests, outcomes, strict=True):
            self._on_trial(Trial(probed, times))
            moved = self._positions(probed)[k] - self._positions(anchor.values)[k]
            effects = _logs(times) - _logs(anchor.times)[points]
            self._slopes[points, k] = np.where(abs(effects) >= LEAST_EFFECT, effects / moved, 0)

    def _descend(self) -> None:
        lows = self._positions(tuple(knob.low for knob in self._knobs))
        highs = self._positions(tuple(knob.high for knob in self._knobs))
        least_squares(
            self._residuals,
            ORIGIN + self._positions(self._anchor.values),
            jac=self._jacobian,
            bounds=(ORIGIN + lows, ORIGIN + highs),
            loss=_soft_l1,
            f_scale=ROBUST_SCALE,
            x_scale=1.0,
            ftol=1e-3,
            xtol=1e-3,
            max_nfev=1 + STEPS_PER_ROUND,
        )

    def _residuals(self, vector: np.ndarray) -> np.ndarray:
        """NaN where a point is missing, which makes SciPy refuse the step and try a shorter one."""
        trial = self._trial_at(vector)
        errors = _logs(trial.times) - np.log(self._real)
        return np.concatenate([errors, PULL_TO_START * self._positions(trial.values)])

    def _jacobian(self, vector: np.ndarray) -> np.ndarray:
        """Broyden's update, confined to the knobs that each point responds to."""
        trial = self._trial_at(vector)
        step = self._positions(trial.values) - self._positions(self._anchor.values)
        surprise = _logs(trial.times) - _logs(self._anchor.times) - self._slopes @ step
        steps = self._responds * step
        # Over a step much shorter than a probe, a surprise is mostly noise.
        lengths = np.maximum((steps**2).sum(axis=1), PROBE_DISTANCES[0] ** 2)
        self._slopes += steps * (surprise / lengths)[:, None]
        self._anchor = trial
        return np.vstack([self._slopes, PULL_TO_START * np.eye(len(self._knobs))])

    def _trial_at(self, vector: np.ndarray) -> Trial:
        values = tuple(
            self._anchor.values[k] if knob.name in self.inert else knob.value(vector[k] - ORIGIN)
            for k, knob in enumerate(self._knobs)
        )
        if values not in self._complete:
            if self._trials_left == 0:
                raise SearchOver
            self._trials_left -= 1
            [times] = self._simulate([(values, range(len(self._real)))])
            trial = self._complete[values] = self._judge(values, times)
            self.best = min(self.best, trial, key=_score)
            self._on_trial(trial)
        return self._complete[values]

    def _judge(self, values: Values, times: list[float | None]) -> Trial:
        if None in times:
            return Trial(values, times, math.inf)
        return Trial(values, times, float(np.mean(abs(np.array(times) / self._real - 1))))

    def _positions(self, values: Values) -> np.ndarray:
        return np.array([knob.position(values[k]) for k, knob in enumerate(self._knobs)])


def _soft_l1(squares: np.ndarray) -> np.ndarray:
    """SciPy's soft_l1 and its derivatives, but for the second, which makes long steps overshoot."""
    root = np.sqrt(1 + squares)
    return np.array([2 * (root - 1), 1 / root, np.zeros_like(root)])


def _score(trial: Trial) -> float:
    return math.inf if trial.mean_error is None else trial.mean_error


def _logs(times: Sequence[float | None]) -> np.ndarray:
    return np.log(np.array(times, dtype=float))
