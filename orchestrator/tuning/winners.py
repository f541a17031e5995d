"""Validating the fastest solution of each problem, and writing those that pass to a library."""

import dataclasses
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from experiments.gemm.kernel import generate
from orchestrator.ledger import Ledger
from orchestrator.point import Result
from orchestrator.progress import say
from orchestrator.task import Task, make_task
from orchestrator.tuning import LIBRARY_FILES
from orchestrator.tuning.ranking import FAILED, Ranking, rank

if TYPE_CHECKING:
    from orchestrator.scheduler import Pool


class Tuner:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._gpu = ledger.points[0].gpu
        self._undecided: set[int] = set()
        """Rows whose validation ended without a verdict, as when it ran out of time."""

    def validations(self) -> list[Task]:
        """A functional run of each problem's fastest point, unless it has had one."""
        leaders = [ranking.candidates[0] for ranking in self._rankings() if ranking.candidates]
        tasks = []
        for leader in leaders:
            if not leader.is_validated and leader.index not in self._undecided:
                point = self._ledger.points[leader.index]
                params = point.params | {"noCheck": False}
                checked = dataclasses.replace(point, params=params, fidelity="functional")
                tasks.append(make_task(leader.index, checked))
        return tasks

    def validate(self, pool: "Pool", must_stop: Callable[[], bool]) -> Iterator[tuple[int, str]]:
        """A leader that fails leaves its place to the next. Yields each judged row and its log."""
        while not must_stop() and (tasks := self.validations()):
            say(f"Validating the fastest solution of each problem ({len(tasks):,})")
            pool.submit(tasks)
            while pool.busy and not must_stop():
                for task, result in pool.poll():
                    self._judge(task.index, result)
                    yield task.index, result.log

    def write_library(self, folder: Path) -> bool:
        """Returns whether every problem has a winner."""
        from experiments.gemm.library import Library, Winner, write_library

        rankings = self._rankings()
        winners = []
        for ranking in rankings:
            if best := ranking.winner:
                problem = ranking.problem
                size = (problem.M, problem.N, problem.batch, problem.K)
                winners.append(Winner(size, generate(best.solution), 1000 * ranking.tflops(best)))
        if winners:
            library = Library.of_winners(winners, self._gpu)
            for name in LIBRARY_FILES:
                write_library(library, folder / name)
        if lacking := len(rankings) - len(winners):
            say(f"The library lacks {lacking:,} of {len(rankings):,} problems: no validated winner")
        return not lacking

    def _rankings(self) -> list[Ranking]:
        return rank(map(self._ledger.row, range(len(self._ledger.points))), self._gpu.arch)

    def _judge(self, index: int, result: Result) -> None:
        point = self._ledger.points[index]
        if result.verified:
            self._ledger.mark_verified(index)
        elif result.status in FAILED:
            sim_ms = self._ledger.cell(index, "sim_ms")
            error = f"fastest at {sim_ms:.4g} ms, but failed validation: {result.error}"
            say(f"{result.status}: {point}: {error}")
            self._ledger.record(index, dataclasses.replace(result, error=error))
        else:
            # That says nothing against the kernel, and the runner-up would fare no better.
            say(f"Could not validate {point}: {result.error}")
            self._undecided.add(index)
