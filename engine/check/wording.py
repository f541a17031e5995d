"""Putting what was found into words."""

from collections.abc import Sequence
from typing import Any

from engine.check.code.effects import COUNTERS
from engine.check.code.listing import Suspect
from engine.check.findings import Finding, Kind, Site
from engine.isa import disassemble
from engine.isa.instruction import Instruction
from engine.loader.source_lines import SourceLines

CURES = {
    Kind.LDS_RACE: "Put a barrier, such as __syncthreads(), between them, or make both atomic.",
    Kind.GLOBAL_RACE: (
        "Use atomics, or order them: by a barrier within a workgroup, and by a second launch or a "
        "flag with fences between workgroups."
    ),
    Kind.MISSING_RELEASE: (
        "Put __threadfence() between the write and the flag that announces it, or make that a "
        "release."
    ),
    Kind.MISSING_ACQUIRE: (
        "Put __threadfence() between reading the flag and reading the data, or make the first an "
        "acquire."
    ),
    Kind.UNINITIALISED: "Give it a value first: on a GPU it holds what earlier work left there.",
    Kind.LDS_OUT_OF_RANGE: "Check the index, and the dynamic LDS that the launch asks for.",
    Kind.DIVERGENT_BARRIER: "Move the barrier to where all threads of the workgroup reach it.",
}


class Writer:
    """Makes the findings of one kernel. Instructions are named by their index."""

    def __init__(
        self, kernel: str, instructions: Sequence[Instruction], lines: SourceLines
    ) -> None:
        self._kernel, self._instructions, self._lines = kernel, instructions, lines

    def site(self, role: str, index: int, **actor: Any) -> Site:
        item = self._instructions[index]
        file, line = self._lines.at(item.offset) or (None, None)
        return Site(role, item.offset, disassemble(item), file, line, **actor)

    def finding(
        self, kind: Kind, problem: str, sites: Sequence[Site], count: int | None, cure: str = ""
    ) -> Finding:
        return Finding(kind.label, self._kernel, problem, cure or CURES[kind], tuple(sites), count)

    def of_suspect(self, suspect: Suspect, count: int | None = None, **actor: Any) -> Finding:
        if suspect.queue is None:
            kind, roles, missing = Kind.MISSING_WAIT_STATES, ("first", "then"), suspect.missing
            problem = (
                f"an instruction needs {missing} more wait state{'s' * (missing > 1)} after an "
                "earlier one, and the hardware does not stall"
            )
            nops = [f"s_nop {min(left, 16) - 1}" for left in range(missing, 0, -16)]
            cure = f"Put {' and '.join(nops)} between them."
        else:
            kind, roles = Kind.MISSING_WAIT, ("loaded", "used")
            problem = "a register is used while a load to it may be outstanding"
            cure = f"Put s_waitcnt {COUNTERS[suspect.queue % len(COUNTERS)]}(0) between them."
        sites = [self.site(roles[0], suspect.first), self.site(roles[1], suspect.second, **actor)]
        return self.finding(kind, problem, sites, count, cure)
