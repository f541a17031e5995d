"""A kernel's branches and loops. Instructions are named by their index."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from engine.emulator.state import EXEC
from engine.isa.instruction import Encoding, File, Instruction

_COMPUTED_JUMPS = ("s_setpc", "s_swappc", "s_call", "s_cbranch_join", "s_cbranch_g", "s_cbranch_i")
_LONGEST_UNBRANCHED_BODY = 64


@dataclass(frozen=True)
class Loop:
    body: frozenset[int]
    exits: tuple[int, ...]  # the branches that can leave it


class ControlFlow:
    def __init__(self, instructions: list[Instruction], entry: int) -> None:
        self.instructions, self.entry = instructions, entry
        self.has_calls = any(item.name.startswith(_COMPUTED_JUMPS) for item in self.instructions)
        self._indexes = {item.offset: index for index, item in enumerate(self.instructions)}
        self.successors = [self._successors(index) for index in range(len(self.instructions))]
        self.loops = self._find_loops()
        self.in_loops = frozenset(index for loop in self.loops for index in loop.body)

    def reachable(self, starts: Iterable[int], avoiding: Iterable[int] = ()) -> set[int]:
        return _closure(starts, self.successors, set(avoiding))

    def rejoin(self, index: int) -> int | None:
        """Where the lanes that an instruction switches off come back, if that is soon.

        The compiler puts no branch round a short body, but those lanes skip it all the same.
        """
        item = self.instructions[index]
        if "saveexec" not in item.name:
            return None
        saved = {item.operands["dst"].index}
        following = self.instructions[index + 1 : index + _LONGEST_UNBRANCHED_BODY]
        for later, other in enumerate(following, index + 1):
            sources = {
                each.index
                for role, each in other.operands.items()
                if role != "dst" and each.file == File.SGPR
            }
            if sources & saved and writes_exec(other):
                return later
            if sources & saved and other.name == "s_xor_b64":  # the lanes of an `else`
                saved.add(other.operands["dst"].index)
        return None

    def _successors(self, index: int) -> tuple[int, ...]:
        item = self.instructions[index]
        if item.encoding == Encoding.ILLEGAL or item.name.startswith(
            ("s_endpgm", *_COMPUTED_JUMPS)
        ):
            return ()
        onward = (index + 1,) if index + 1 < len(self.instructions) else ()
        if not item.name.startswith(("s_branch", "s_cbranch")):
            return onward
        target = (self._indexes[item.branch_target],) if item.branch_target in self._indexes else ()
        return target if item.name == "s_branch" else onward + target

    def _find_loops(self) -> list[Loop]:
        predecessors: list[list[int]] = [[] for _ in self.instructions]
        for index in self.reachable([self.entry]):
            for following in self.successors[index]:
                predecessors[following].append(index)
        loops = []
        for header, latches in self._back_edges().items():
            body = _closure(latches, predecessors, {header}) | {header}
            exits = (index for index in body if not body.issuperset(self.successors[index]))
            loops.append(Loop(frozenset(body), tuple(sorted(exits))))
        return loops

    def _back_edges(self) -> dict[int, list[int]]:
        latches, seen, on_path = defaultdict(list), {self.entry}, {self.entry}
        path = [(self.entry, iter(self.successors[self.entry]))]
        while path:
            index, remaining = path[-1]
            following = next(remaining, None)
            if following is None:
                on_path.remove(path.pop()[0])
            elif following in on_path:
                latches[following].append(index)
            elif following not in seen:
                seen.add(following)
                on_path.add(following)
                path.append((following, iter(self.successors[following])))
        return latches


def writes_exec(item: Instruction) -> bool:
    result = item.operands.get("dst")
    names_exec = result is not None and result.file == File.SGPR and result.index >= EXEC
    return names_exec or "exec_" in item.name or item.name.startswith("v_cmpx")


def _closure(
    starts: Iterable[int], edges: list[tuple[int, ...]] | list[list[int]], avoided: set[int]
) -> set[int]:
    found: set[int] = set()
    pending = list(starts)
    while pending:
        index = pending.pop()
        if index not in found and index not in avoided:
            found.add(index)
            pending += edges[index]
    return found
