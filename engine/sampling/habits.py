"""What a kernel's code shows about all of its launches."""

from collections.abc import Iterable
from functools import reduce
from operator import or_
from weakref import WeakKeyDictionary

import numpy as np

from engine.emulator.launch import Launch
from engine.emulator.memory import Allocation
from engine.emulator.translation import Translation
from engine.sampling.control_flow import ControlFlow
from engine.sampling.origins import (
    ALL_DWORDS,
    ARGUMENT_SHIFT,
    DATA,
    ERRATIC,
    GROUP,
    IMAGE,
    MOST_DWORDS,
    UNNAMED,
    Origins,
)
from engine.support.integers import round_up


def _union(origins: Iterable[int]) -> int:
    return reduce(or_, origins, 0)


def argument_words(launch: Launch) -> np.ndarray:
    size = round_up(launch.kernel.kernarg_bytes or 4 * MOST_DWORDS, 8)
    return launch.constants.bytes[:size].view(np.uint64)


def pointers_of(launch: Launch) -> dict[int, Allocation]:
    """By their place among the argument words."""
    words, holder_of = argument_words(launch).tolist(), launch.memory.holder
    return {place: found for place, word in enumerate(words) if word and (found := holder_of(word))}


class Habits:
    def __init__(self, launch: Launch) -> None:
        program = launch.program
        self.flow = flow = ControlFlow(program.instructions, program.index_of(launch.kernel.entry))
        origins = Origins(flow, launch.kernel)
        self._addresses = origins.addresses
        self._writers = [
            index for index in origins.addresses if "data" in flow.instructions[index].operands
        ]
        self._uneven_branches = [
            index for index, condition in origins.conditions.items() if condition & (GROUP | DATA)
        ]
        exits = _union(origins.conditions[index] for loop in flow.loops for index in loop.exits)
        addresses = _union(origins.addresses.values())
        choices = _union(origins.conditions.values()) | origins.lane_choices

        self.has_atomics = any("atomic" in item.name for item in flow.instructions)
        self.gathers = bool(addresses & DATA)
        self.loads_gather = any(
            each & DATA for index, each in self._addresses.items() if index not in self._writers
        )
        self.needs_whole_survey = (
            flow.has_calls or bool(exits & (DATA | ERRATIC)) or (self.gathers and self.has_atomics)
        )
        """A few workgroups could hold most of the cost, where only running all would find them."""
        self.has_uneven_loops = bool(flow.reachable(self._uneven_branches) & flow.in_loops)
        self.chooses_by_data = flow.has_calls or bool(choices & DATA)
        self.follows_data = self.chooses_by_data or self.gathers
        """The same arguments may take another time."""
        self.communicates = any(
            "dst" in item.operands
            and ("atomic" in item.name or item.fields.get("sc1") or item.fields.get("glc"))
            for item in flow.instructions
        )
        """A coherent load or a returning atomic may wait on a workgroup that is left out."""

        shaping = choices >> ARGUMENT_SHIFT | (choices | addresses) >> ARGUMENT_SHIFT + MOST_DWORDS
        shaping = ALL_DWORDS if (choices | addresses) & UNNAMED else shaping & ALL_DWORDS
        dwords = range(launch.kernel.kernarg_bytes // 4)
        self._shaping_dwords = np.array(
            [n for n in dwords if shaping >> n & 1 or n >= MOST_DWORDS], int
        )

    def hides_loop(self, executions: np.ndarray) -> bool:
        """Whether another workgroup might enter a loop that none of those surveyed did."""
        executed = np.flatnonzero(executions).tolist()
        reached = (index for index in self._uneven_branches if executions[index])
        untaken = [target for index in reached for target in self.flow.successors[index]]
        unseen = self.flow.reachable(untaken, avoiding=executed)
        return any(loop.body <= unseen for loop in self.flow.loops)

    def shape_of(self, arguments: np.ndarray) -> bytes:
        """The arguments that do more than move all addresses alike."""
        return arguments.view(np.uint32)[self._shaping_dwords].tobytes()

    def read_by(self, launch: Launch) -> list[Allocation]:
        return self._reached(launch, self._addresses)

    def written_by(self, launch: Launch) -> list[Allocation]:
        return self._reached(launch, self._writers)

    def _reached(self, launch: Launch, accesses: Iterable[int]) -> list[Allocation]:
        """The allocations that some instructions may touch."""
        memory = launch.memory
        found: dict[int, Allocation] = {}
        if self.flow.has_calls:
            return launch.buffers
        pointers = pointers_of(launch)
        for origins in {self._addresses[index] for index in accesses}:
            named = [
                each
                for place, each in pointers.items()
                if origins >> ARGUMENT_SHIFT + 2 * place & 3
            ]
            if origins & IMAGE:
                named += filter(None, [memory.holder(launch.program.code_address)])
            if not named:  # a pointer from a table, or a null one
                named = (
                    memory.allocations()
                    if origins & DATA
                    else launch.buffers * bool(origins & UNNAMED)
                )
            found |= {each.offset: each for each in named}
        return list(found.values())


_known: WeakKeyDictionary[Translation, Habits] = WeakKeyDictionary()


def habits_of(launch: Launch) -> Habits:
    translation = launch.program.translation
    if translation not in _known:
        _known[translation] = Habits(launch)
    return _known[translation]
