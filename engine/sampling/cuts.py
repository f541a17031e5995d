"""Cutting a launch's waves short."""

from dataclasses import dataclass

import numpy as np

from engine.emulator.launch import Launch
from engine.emulator.scheduler import wave_at
from engine.emulator.state import TRACE_KIND_BITS, TRACE_LANE_BITS, Stop
from engine.sampling.control_flow import ControlFlow
from engine.support.host_memory import address_of
from engine.support.native import callback, word
from engine.timing.chip import Chip
from engine.timing.cu.l1 import empty_l1
from engine.timing.records import chip_at, compute_unit_at

HURRIED_TRIPS = 8  # a shorter loop is not worth leaving
_LEAST_LOOP_SHARE = 0.5


@dataclass(frozen=True)
class Cut:
    instructions: np.ndarray  # for each wave of a workgroup
    exit_branch: int  # if not 0, waves do not end there, but leave the loop that this closes

    def arm(self, launch: Launch) -> None:
        launch.state["alarms"] = address_of(self.instructions)
        launch.state["on_alarm"], launch.state["alarm_state"] = _cut_short.address, self.exit_branch

    def apply(self, chip: Chip, launch: Launch) -> None:
        self.arm(launch)
        chip.watch_dispatch(_empty_l1.address)


def main_loop_end(flow: ControlFlow, executions: np.ndarray, least_trips: float) -> int:
    """The branch that closes the outermost loop which holds most of the work and makes enough
    trips; or 0."""
    best, most_work = 0, _LEAST_LOOP_SHARE * executions.sum()
    for loop in flow.loops:
        work = executions[list(loop.body)].sum()
        for branch in loop.exits:
            is_left_by_falling = branch + 1 not in loop.body and len(flow.successors[branch]) == 2
            if is_left_by_falling and executions[branch] >= least_trips and work >= most_work:
                best, most_work = branch, work
    return best


@callback
def _cut_short(exit_branch: int, wave_address: int) -> None:
    """End a traced wave, or undo its last branch, so that it runs the code after its main loop.

    If it enters that loop again, it makes one trip.
    """
    wave = wave_at(wave_address)
    executed, last_entry = wave.count_bias + wave.pc, wave.trace - 8
    is_at_exit = (
        word(last_entry, 0) == exit_branch << TRACE_KIND_BITS
        and word(last_entry, 1) >> TRACE_LANE_BITS == wave.pc
    )
    if exit_branch and is_at_exit:
        wave.trace, wave.pc = last_entry, exit_branch + 1
        wave.count_bias = executed - wave.pc
    elif not exit_branch:
        wave.stop = Stop.END


@callback
def _empty_l1(chip_address: int, compute_unit: int) -> None:
    """The skipped part of earlier waves would have evicted what they loaded."""
    empty_l1(chip_at(chip_address), compute_unit_at(compute_unit))
