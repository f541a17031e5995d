"""Driving a launch in slices, between which Python attends to it."""

from collections.abc import Callable

from engine.emulator.deadlock import DeadlockWatch
from engine.emulator.faults import fault_of
from engine.emulator.launch import Launch
from engine.emulator.scheduler import Progress
from engine.support.crew import crew
from engine.support.host_memory import address_of
from engine.support.thread_count import default_threads

# Python gets control back this often, in instructions, so that Ctrl-C works.
SLICE_INSTRUCTIONS = 2_000_000
_FIRST_SLICE = 125_000
_HOSTCALL_SLICES = (128, 4096)  # a wave that has called the host spins for the rest of its slice
_MOST_FORESEEN = 4  # times the work so far, since a sample leaves most workgroups out
_UNNOTICED_INSTRUCTIONS = 2000  # a slice so short would gain nothing from the second tier


def drive(
    launch: Launch, advance: Callable[[int], int], most_threads: int = 1, is_large: bool = False
) -> None:
    """Call `advance(instructions)`, which returns a Progress, until it has finished.

    Unless the launch `is_large`, it has to last a while before other threads are worth starting.
    """
    longest = _HOSTCALL_SLICES[1] if launch.may_call_host else SLICE_INSTRUCTIONS
    budget = _HOSTCALL_SLICES[0] if launch.may_call_host else _FIRST_SLICE
    watch, unwatched = None, 0
    while True:
        crew.muster(min(launch.threads or default_threads(), most_threads) if is_large else 1)
        if (progress := _warming(launch, advance, budget)) != Progress.PAUSED:
            break
        is_large |= unwatched + budget >= _FIRST_SLICE
        unwatched += budget
        budget = min(2 * budget, longest)
        if launch.attend(launch):
            watch, unwatched, budget = None, 0, _HOSTCALL_SLICES[0]
        elif unwatched >= SLICE_INSTRUCTIONS:
            watch, unwatched = watch or DeadlockWatch(launch), 0
            watch.check()
    if progress == Progress.FAULTED:
        raise fault_of(launch)


def _warming(launch: Launch, advance: Callable[[int], int], budget: int) -> int:
    """Advance, and tell the second tier of the work."""
    program, before = launch.program, launch.instructions
    progress, done = advance(budget), launch.instructions
    is_noticed = done - before > _UNNOTICED_INSTRUCTIONS
    if is_noticed and launch.state["records"] == address_of(program.records):
        started = max(int(launch.state["total"]["started"]), 1)
        to_come = min(launch.groups / started - 1, _MOST_FORESEEN)
        program.tier.warm(done - before, int(done * to_come))
    return progress
