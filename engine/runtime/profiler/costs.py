"""From a meter's sums to what each instruction and each line of source cost."""

import math
from collections import defaultdict
from functools import cached_property

import numpy as np

from engine.emulator.launch import Launch
from engine.isa import disassemble
from engine.profile.results import AccessCost, InstructionCost, LineCost
from engine.runtime.timed_executor import Timing
from engine.timing.meter.meter import Meter
from engine.timing.records import Unit
from engine.timing.totals import executions_of

_ACCESSES = (Unit.SMEM, Unit.VMEM, Unit.LDS)
_CONTEXT_LINES, _LONGEST_GAP, _LONGEST_LINE = 2, 12, 400


class Costs:
    """Its arrays have an entry for each instruction, in the order of the kernel's records."""

    def __init__(self, launch: Launch, timing: Timing, meter: Meter, lanes: np.ndarray) -> None:
        self.launch, self.instructions = launch, launch.program.instructions
        self.operations = operations = timing.operations
        count, sums = len(self.instructions), meter.sums
        # A sample has seen only some of the issues.
        scale = timing.tally.issues / np.maximum(sums["issues"], 1)
        self.sums = {name: (values * scale)[:count] for name, values in sums.items()}
        self.units, self.lanes = operations["unit"][:count], lanes[:count]
        self.executions = executions_of(timing.tally.issues, operations)[:count]
        run_cycles = operations["cycles"].astype(float)
        self.own_cycles = (run_cycles - np.roll(run_cycles, -1) * (operations["length"] > 1))[
            :count
        ]
        self.issue_cycles = self.executions * self.own_cycles

        # What a run of instructions caused is shared among them, and a busy ALU among its users.
        caused = sums["charged_cycles"] * scale / np.maximum(run_cycles, 1)
        self.stall_cycles = (
            np.maximum(executions_of(caused, operations)[:count], 0) * self.own_cycles
        )
        alu = self.issue_cycles * (self.units == Unit.VALU)
        alu += self.executions * operations["busy_cycles"][:count]
        self.stall_cycles += alu * self.sums["alu_stall_cycles"].sum() / max(alu.sum(), 1)
        self.wave_cycles = max(self.issue_cycles.sum() + self.stall_cycles.sum(), 1)
        self.shares = (self.issue_cycles + self.stall_cycles) / self.wave_cycles
        self.ran = np.flatnonzero(self.executions > 0)
        self.places = {n: launch.lines.at(self.instructions[n].offset) for n in self.ran.tolist()}

    def by_line(self, chosen: np.ndarray) -> list[np.ndarray]:
        """The chosen instructions that ran, line by line, or where they have no line, by name."""
        groups = defaultdict(list)
        for index in self.ran[chosen[self.ran]].tolist():
            groups[self.places[index] or self.instructions[index].name].append(index)
        return list(map(np.array, groups.values()))

    def named(self, *parts: str) -> np.ndarray:
        return np.array([any(part in item.name for part in parts) for item in self.instructions])

    def rate(self, part: str, whole: str, members: np.ndarray | list[int]) -> float | None:
        total = self.sums[whole][members].sum()
        return float(self.sums[part][members].sum() / total) if total > 0 else None

    def conflict_factor(self, members: np.ndarray | list[int]) -> float | None:
        share = self.rate("conflict_cycles", "bank_cycles", members)
        return None if share is None else 1 / (1 - share)

    @cached_property
    def rows(self) -> list[InstructionCost]:
        return [self._row([index], disassemble(self.instructions[index])) for index in self.places]

    def accesses(self) -> list[InstructionCost]:
        groups = defaultdict(list)
        for index, place in self.places.items():
            if self.units[index] in _ACCESSES:
                pattern = self.conflict_factor([index]), self.rate("needed_lines", "lines", [index])
                orders = (round(math.log2(figure or 1)) for figure in pattern)
                groups[place, self.instructions[index].name, *orders].append(index)
        rows = [self._row(each, self.instructions[each[0]].name) for each in groups.values()]
        return sorted(rows, key=lambda row: -row.share)

    @cached_property
    def sources(self) -> dict[str, dict[int, str]]:
        """The lines that have code, and those near them."""
        numbers = defaultdict(set)
        for place in filter(None, self.places.values()):
            numbers[place.file].add(place.line)
        sources = {}
        for file, used in numbers.items():
            text, ordered, shown = self.launch.lines.text_of(file), sorted(used), set[int]()
            for line, following in zip(ordered, [*ordered[1:], 0], strict=True):
                is_near = 0 < following - line <= _LONGEST_GAP
                end = following if is_near else line + _CONTEXT_LINES
                shown.update(range(max(line - _CONTEXT_LINES, 1), end + 1))
            sources[file] = {
                line: text[line - 1][:_LONGEST_LINE] if line <= len(text) else ""
                for line in sorted(shown)
                if line <= len(text) or line in used
            }
        return sources

    def lines(self) -> list[LineCost]:
        groups = defaultdict(list)
        for row in self.rows:
            groups[row.place or row.offset].append(row)
        lines = []
        for rows in groups.values():
            place = rows[0].place
            text = self.sources[place.file][place.line].strip() if place else rows[0].text
            lines.append(LineCost(place, text, rows))
        return sorted(lines, key=lambda line: -line.share)

    def _row(self, members: list[int], text: str) -> InstructionCost:
        first, executions = members[0], self.executions[members]
        return InstructionCost(
            offset=self.instructions[first].offset,
            text=text,
            place=self.places[first],
            executions=round(executions.sum()),
            lanes=float(self.lanes[members] @ executions / executions.sum()),
            issue_cycles=float(self.issue_cycles[members].sum()),
            stall_cycles=float(self.stall_cycles[members].sum()),
            share=float(self.shares[members].sum()),
            access=self._access(members) if self.units[first] in _ACCESSES else None,
        )

    def _access(self, members: list[int]) -> AccessCost:
        first = "scalar" if self.units[members[0]] == Unit.SMEM else "l1"
        return AccessCost(
            self.conflict_factor(members),
            self.rate("needed_lines", "lines", members),
            self.rate(f"{first}_hits", f"{first}_reads", members),
            self.rate("l2_hits", "l2_reads", members),
            self.rate("infinity_cache_hits", "fabric_reads", members),
        )
