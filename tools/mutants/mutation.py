"""Removing one instruction, or one fence, from a kernel's assembly."""

import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

import engine
import experiments
from engine import loader
from engine.check.static import check_code
from tools.mutants.subjects import Subject

_PATTERNS = {
    "barrier": r"\ts_barrier\b.*\n",
    "wait": r"\ts_waitcnt\b.*\n",
    "fence": r"\tbuffer_wbl2 .*\n((\ts_waitcnt .*\n)?\tbuffer_inv .*\n)?|\tbuffer_inv .*\n",
    "s_nop": r"\ts_nop\b.*\n",
}
KINDS = tuple(_PATTERNS)
_NOISE = re.compile(r"^\s*(\.loc|\.cfi|\.Ltmp|;).*\n|[ \t]*;.*", re.MULTILINE)
_MEMORY = re.compile(r"\t(global|buffer|flat|scratch|s)_(load|store|atomic)")
_TAKES_CARRY = ("\tv_cndmask", "\tv_addc", "\tv_subb")


class Verdict(StrEnum):
    FOUND = "found by the launch"
    STATIC = "found only by info --check"
    PADDING = "padding that no rule asks for"
    MISSED = "others"
    NEVER_RUNS = "never runs"  # so it is the same program, and is left out


@dataclass(frozen=True)
class Mutant:
    subject: Subject
    kind: str
    before: str
    removed: str
    after: str

    def verdict(self) -> Verdict:
        if self._is_found():
            return Verdict.FOUND
        if not self._is_executed():
            return Verdict.NEVER_RUNS
        code = loader.load_code_object(loader.assemble(self.before + self.after, self.subject.arch))
        if any(check_code(code, kernel) for kernel in code.kernels.values()):
            return Verdict.STATIC
        return Verdict.PADDING if self._is_padding() else Verdict.MISSED

    def _is_padding(self) -> bool:
        """LLVM puts in more s_nops than the manuals ask for, and AMD's own kernels have."""
        last, following = self.before.splitlines()[-1], self.after.partition("\n")[0]
        ends_clause = _MEMORY.match(last) and _MEMORY.match(following)  # for page faults' sake
        is_exempt = last.startswith("\tv_pk_") or following.startswith(_TAKES_CARRY)
        return self.kind == "s_nop" and bool(ends_clause or is_exempt)

    def _is_executed(self) -> bool:
        """The instruction is replaced with a trap, and the kernel is run."""
        try:
            self.subject.run(f"{self.before}\ts_trap 2\n{self.after}")
        except engine.Trap:
            return True
        return False

    def _is_found(self) -> bool:
        """Only a finding counts, and not a wrong result."""
        try:
            self.subject.run(self.before + self.after)
        except (engine.SimulationError, experiments.WrongResult) as error:
            return "the checker has" in str(error)
        return False

    def __str__(self) -> str:
        lines = [*self.before.splitlines()[-3:], *self.after.splitlines()[:3]]
        lines[3:3] = [f"-{line}" for line in self.removed.splitlines()]
        place = self.before.count("\n")
        return "\n".join([f"{self.subject.name}, line {place}", *lines])


def mutants_of(subject: Subject, kind: str, rng: random.Random) -> Iterator[Mutant]:
    """In random order."""
    code, mark, metadata = subject.assembly().partition("\t.amdgpu_metadata")
    text = _NOISE.sub("", code) + mark + metadata
    own = re.search(rf"^{subject.name}:.*?^\.Lfunc_end", text, re.MULTILINE | re.DOTALL)
    sites = list(re.compile(_PATTERNS[kind]).finditer(text, *(own.span() if own else ())))
    rng.shuffle(sites)
    return (Mutant(subject, kind, text[: s.start()], s[0], text[s.end() :]) for s in sites)
