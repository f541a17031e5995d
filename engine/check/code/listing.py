"""A kernel's instructions with their effects, and the pairs of them that look wrong."""

from dataclasses import dataclass
from functools import cached_property

from engine.check.code.effects import Effects, Queue, effects_of
from engine.emulator.reachable import COMPUTED_JUMPS
from engine.isa.instruction import Instruction
from engine.loader import KernelInfo
from engine.sampling.control_flow import ControlFlow


@dataclass(frozen=True)
class Suspect:
    """On some path `second` comes too soon after `first`. A run tells whether that is taken."""

    first: int
    second: int
    queue: Queue | None = None  # in which `first` has not been waited for
    distance: int = 0  # without a queue: the instructions from one to the other
    missing: int = 0  # and the wait states that they lack


class Listing:
    """Instructions are named by their index. With `guesses_jumps`, a computed jump is taken to
    lead to every instruction that nothing else leads to, such as a function's first."""

    def __init__(
        self, instructions: list[Instruction], kernel: KernelInfo, guesses_jumps: bool
    ) -> None:
        self.instructions, self.kernel = instructions, kernel
        self.effects: list[Effects] = effects_of(instructions, kernel)
        entry = next(n for n, item in enumerate(instructions) if item.offset == kernel.entry)
        flow = ControlFlow(instructions, entry)
        self.has_calls, self.successors = flow.has_calls, flow.successors
        self.loops = [
            range(target, index + 1)
            for index, targets in enumerate(self.successors)
            for target in targets
            if target <= index
        ]
        if guesses_jumps and flow.has_calls:
            reached = {entry}.union(*self.successors)
            landings = tuple(set(range(len(instructions))) - reached)
            self.successors = [
                landings if item.name in (*COMPUTED_JUMPS, "s_call_b64") else targets
                for item, targets in zip(instructions, self.successors, strict=True)
            ]

    @cached_property
    def in_loops(self) -> set[int]:
        return set().union(*self.loops)
