"""The solutions of each problem, fastest first."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from experiments.gemm.generator.solution import Solution
from experiments.gemm.problem.definition import Problem
from experiments.gemm.run import Protocol
from orchestrator.point import Status


@dataclass(frozen=True)
class Candidate:
    index: int
    """The position of its row."""
    solution: Solution
    sim_ms: float
    is_validated: bool


@dataclass(frozen=True)
class Ranking:
    problem: Problem
    candidates: list[Candidate]
    failures: list[tuple[Solution, str]]
    """The solutions that computed a wrong result, were flagged or faulted, with the message."""

    @property
    def winner(self) -> Candidate | None:
        """The fastest, once it has been validated."""
        return self.candidates[0] if self.candidates and self.candidates[0].is_validated else None

    @property
    def default(self) -> Candidate | None:
        """The solution that the client generates when it is given no options."""
        return next((each for each in self.candidates if not each.solution.choices), None)

    def tflops(self, candidate: Candidate) -> float:
        return self.problem.flops / (candidate.sim_ms * 1e9)


FAILED = (Status.WRONG_RESULT, Status.FLAGGED, Status.ERROR)


def rank(rows: Iterable[Mapping[str, Any]], arch: str) -> list[Ranking]:
    """One for each problem with a valid point. Times under different protocols are kept apart."""
    rankings: dict[tuple[Problem, Protocol], Ranking] = {}
    for index, row in enumerate(rows):
        if row["status"] == Status.INVALID:
            continue
        problem, solution = Problem.pick(row), Solution.pick({**row, "arch": arch})
        ranking = rankings.setdefault((problem, Protocol.pick(row)), Ranking(problem, [], []))
        if row["status"] == Status.OK:
            candidate = Candidate(index, solution, row["sim_ms"], bool(row.get("verified")))
            ranking.candidates.append(candidate)
        elif row["status"] in FAILED:
            ranking.failures.append((solution, row["error"]))
    for ranking in rankings.values():
        ranking.candidates.sort(key=lambda candidate: candidate.sim_ms)
    return list(rankings.values())
