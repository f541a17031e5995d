"""Timing windows of a grid, and charging the workgroups between them at the windows' rates.

A round is as many workgroups as the chip holds. The first and the last rounds are always timed,
and only whole rounds are skipped, so that the last, partly filled one stays as it is.
"""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from engine.gpu import GpuConfig
from engine.profile.resources import OFF_DIE, utilization
from engine.timing.chip import Chip
from engine.timing.tally import Tally

_MOST_WINDOWS = 4
_MOST_SHARE = 0.6
_FEW_ROUNDS = 4


@dataclass(frozen=True)
class Windows:
    ranges: list[tuple[int, int]]  # of ids: the head, each window, and the tail
    capacity: int
    warming: int  # workgroups at the start of a window that are not measured

    @property
    def groups(self) -> int:
        return sum(end - first for first, end in self.ranges)


def plan_windows(
    groups: int, capacity: int, affordable: float, warming_rounds: float, dirtying_rounds: float
) -> Windows:
    """`warming_rounds` would fill the L2s, and after `dirtying_rounds` they begin to write back."""
    rounds, allowed = groups // capacity, affordable / capacity
    count = int(min(max(allowed // 4 - 1, 1), _MOST_WINDOWS))
    length = max(int(allowed / (count + 1.5)), 3)
    warming = min(max(math.ceil(warming_rounds), length // 4, 1), length // 2)
    head, tail = max(length // 2, 1), warming
    if dirtying_rounds <= max(2 * allowed, _FEW_ROUNDS):
        head = max(head, math.ceil(dirtying_rounds) + 1)
    skipped = rounds - head - count * length - tail
    if skipped < (1 - _MOST_SHARE) * rounds:
        return Windows([(0, groups)], capacity, 0)
    ranges = [(0, head * capacity)]
    for window in range(count):
        first = head + window * length + round(skipped * (window + 0.5) / count)
        ranges.append((first * capacity, (first + length) * capacity))
    return Windows([*ranges, ((rounds - tail) * capacity, groups)], capacity, warming * capacity)


@dataclass(frozen=True)
class Timed:
    tally: Tally  # of all workgroups on the simulated dies
    doubt: float  # cycles


def time_windows(
    chip: Chip,
    windows: Windows,
    die_share: float,
    group_instructions: float | None,
    on_skip: Callable[[int], None],
    on_round: Callable[[], None] | None,
) -> Timed:
    """The chip has been started on the windows' ranges.

    `group_instructions` is the mean of the whole grid, if it is known better than the windows tell.
    `on_skip` gets the number of workgroups in each gap.
    """
    capacity, position = windows.capacity, 0

    def run_until(end: int) -> tuple[Tally, int]:
        """Pauses count the workgroups of the whole chip."""
        nonlocal position
        while on_round and (position := (position // capacity + 1) * capacity) < end:
            chip.run(int((position + capacity // 2) * die_share))
            on_round()
        position = end - 1
        return chip.run(int(end * die_share)), chip.dispatched

    skipped = (windows.ranges[-1][1] - windows.groups) * die_share
    stretches, counts, start = [], [], windows.ranges[0][1]
    for (_, earlier_end), (first, end) in itertools.pairwise(windows.ranges):
        run_until(start)
        on_skip(first - earlier_end)
        if end == windows.ranges[-1][1]:
            break
        # Workgroups may move in step, so each half ends at the same phase of a round as it began.
        rounds = (end - first - windows.warming) // capacity
        began = start + windows.warming - capacity // 4
        marks = [run_until(began + done * capacity) for done in (0, rounds // 2, rounds)]
        for (before, dispatched), (after, later) in itertools.pairwise(marks):
            stretches.append(after.vector - before.vector)
            counts.append(max(later - dispatched, 1))
        start += end - first
    run_until(windows.groups - capacity)
    tally = chip.run()
    if not stretches:
        return Timed(tally, 0.0)
    # Deep queues hide a bottleneck for longer than a window lasts.
    uses = np.array([off_die_use(chip.gpu, Tally(each)) for each in stretches]) / die_share
    added, doubt = _charge(np.array(stretches), np.array(counts), uses, skipped, group_instructions)
    use = off_die_use(chip.gpu, Tally(added)) / die_share
    if use > 1:
        doubt = max(doubt - (use - 1) * Tally(added).events["cycles"], doubt / 4)
        Tally(added).events["cycles"] *= use
    return Timed(Tally(tally.vector + added), doubt)


def off_die_use(gpu: GpuConfig, tally: Tally) -> float:
    totals = tally.totals()
    return max(utilization(resource, totals, gpu) for resource in OFF_DIE)


def _charge(
    stretches: np.ndarray,
    dispatched: np.ndarray,
    uses: np.ndarray,
    skipped: float,
    group_instructions: float | None,
) -> tuple[np.ndarray, float]:
    """What the skipped workgroups would count, and by how many cycles that may be off.

    A stretch holds parts of workgroups. Its dispatches and its instructions each tell how many.
    One that `uses` more of a resource than there is has left work in the queues.
    """
    cycles, instructions = (
        np.array([Tally(each).events[name] for each in stretches])
        for name in ("cycles", "instructions")
    )
    executed = np.maximum(instructions, 1)
    executed /= group_instructions or executed.sum() / dispatched.sum()
    added = Tally(stretches.sum(0) * skipped / executed.sum())
    added.events["cycles"] *= 2 / (1 + dispatched.sum() / executed.sum())
    drift = abs(executed.sum() / dispatched.sum() - 1)
    # Where two stretches differ, the change may lie anywhere between them.
    rates = cycles * np.maximum(uses, 1) / np.array([executed, dispatched])
    change = (np.abs(np.diff(rates)).mean(1) / rates.mean(1)).min() / np.sqrt(len(cycles))
    return added.vector, added.events["cycles"] * (change + drift / 2)
