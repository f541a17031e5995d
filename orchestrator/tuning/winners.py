"""Validating the fastest solution of each problem, and writing those that pass to a library."""

import dataclasses
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from experiments.gemm.generator.kernel import generate
from orchestrator.cluster.task import Task, make_task
from orchestrator.config.settings import Settings
from orchestrator.errors import BadInput
from orchestrator.point import Result
from orchestrator.report.document import Section
from orchestrator.report.sweep_view import SweepView
from orchestrator.results.table import Results
from orchestrator.sweep.ledger import Ledger
from orchestrator.sweep.sequel import Sequel
from orchestrator.terminal import say
from orchestrator.tuning.ranking import FAILED, Candidate, Ranking, rank
from orchestrator.tuning.section import ranking_section

if TYPE_CHECKING:
    from orchestrator.cluster.pool import Pool


class Tuner(Sequel):
    files = ("library.msgpack", "library.yaml")

    def __init__(self) -> None:
        self._undecided: set[int] = set()
        """Rows whose validation ended without a verdict, as when it ran out of time."""

    def check(self, settings: Settings) -> None:
        axes = ", ".join(settings.gpu_axes)
        obstacles = {
            "only the benchmark gemm can be tuned": list(settings.benchmarks) != ["gemm"],
            "fidelity=functional gives no times to rank": settings.fidelity == "functional",
            f"a library is for one GPU, so {axes} cannot be an axis": bool(axes),
            "a library is for one GPU, not for several designs": bool(settings.designs),
        }
        for obstacle, applies in obstacles.items():
            if applies:
                raise BadInput(f"{obstacle}. tune=false runs the sweep without making a library.")

    def needs_pool(self, ledger: Ledger) -> bool:
        return bool(self._validations(ledger))

    def sections(self, results: Results) -> list[Section]:
        return [ranking_section(SweepView(results))]

    def _validations(self, ledger: Ledger) -> list[Task]:
        """A checked functional run of each problem's fastest point, unless it has had one."""
        leaders = [ranking.candidates[0] for ranking in _rankings(ledger) if ranking.candidates]
        tasks = []
        for leader in leaders:
            if not _is_cleared(ledger, leader) and leader.index not in self._undecided:
                point = ledger.points[leader.index]
                params = point.params | {"noCheck": False}
                checked = dataclasses.replace(
                    point, params=params, fidelity="functional", check=True
                )
                tasks.append(make_task(leader.index, checked))
        return tasks

    def revise(
        self, ledger: Ledger, pool: "Pool", must_stop: Callable[[], bool]
    ) -> Iterator[tuple[int, str]]:
        """A leader that fails leaves its place to the next. Yields each judged row and its log."""
        while not must_stop() and (tasks := self._validations(ledger)):
            say(f"Validating the fastest solution of each problem ({len(tasks):,})")
            pool.submit(tasks)
            while pool.busy and not must_stop():
                for task, result in pool.poll():
                    self._judge(ledger, task.index, result)
                    yield task.index, result.log

    def write(self, ledger: Ledger, folder: Path) -> bool:
        """Returns whether every problem has a winner."""
        from experiments.gemm.library import Library, Winner, write_library

        rankings = _rankings(ledger)
        winners = []
        for ranking in rankings:
            if (best := ranking.winner) and _is_cleared(ledger, best):
                problem = ranking.problem
                size = (problem.M, problem.N, problem.batch, problem.K)
                winners.append(Winner(size, generate(best.solution), 1000 * ranking.tflops(best)))
        if winners:
            library = Library.of_winners(winners, ledger.points[0].gpu)
            for name in self.files:
                write_library(library, folder / name)
            print(f"Library: {folder / self.files[0]}")
        if lacking := len(rankings) - len(winners):
            say(f"The library lacks {lacking:,} of {len(rankings):,} problems: no validated winner")
        return not lacking

    def _judge(self, ledger: Ledger, index: int, result: Result) -> None:
        point = ledger.points[index]
        if result.verified:
            ledger.mark_verified(index)
        elif result.status in FAILED:
            sim_ms = ledger.cell(index, "sim_ms")
            error = f"fastest at {sim_ms:.4g} ms, but failed validation: {result.error}"
            say(f"{result.status}: {point}: {error}")
            ledger.record(index, dataclasses.replace(result, error=error))
        else:
            # That says nothing against the kernel, and the runner-up would fare no better.
            say(f"Could not validate {point}: {result.error}")
            self._undecided.add(index)


def _is_cleared(ledger: Ledger, candidate: Candidate) -> bool:
    return candidate.is_validated and bool(ledger.cell(candidate.index, "checked"))


def _rankings(ledger: Ledger) -> list[Ranking]:
    return rank(map(ledger.row, range(len(ledger.points))), ledger.points[0].gpu.arch)
