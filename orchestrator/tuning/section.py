"""What a tuning sweep found: each problem's winner, and the solutions behind it."""

import statistics
from collections import Counter

from experiments.gemm.problem.definition import Problem
from experiments.gemm.run import backing
from orchestrator.point import Status
from orchestrator.report import wording
from orchestrator.report.document import Section, Table
from orchestrator.report.sweep_view import SweepView
from orchestrator.tuning.ranking import Candidate, Ranking, rank

MAX_PROBLEMS = 200
MAX_RANKED_ROWS = 2000
MAX_FAILURES = 30

_SIZES = ("M", "N", "K")


def ranking_section(view: SweepView) -> Section:
    gpu = view.results.metadata["gpu"]
    rankings = rank(view.rows, gpu["arch"])
    problems = [ranking.problem.to_options() for ranking in rankings]
    varying = [name for name in Problem.parameters() if len({each[name] for each in problems}) > 1]
    naming = dict.fromkeys([*_SIZES, *varying])
    named = [
        (wording.settings(problem, naming), ranking)
        for problem, ranking in zip(problems, rankings, strict=True)
    ]
    shown = named[:MAX_PROBLEMS]
    header = ["problem", "winner", "time", "TFLOP/s", "over default"]
    winners = [[name, *_winner_cells(ranking)] for name, ranking in shown]
    tables = [Table(header, winners, omitted=len(named) - len(shown)), *_failures(named)]
    tables += _broken_rules(view)
    tables += [_full_ranking(*each, MAX_RANKED_ROWS // len(shown)) for each in shown]
    source = f"The times are simulated, and {backing(gpu['name'], gpu.get('calibrated', False))}."
    return Section("Ranking of solutions", [*_statements(rankings), source], tables)


def _statements(rankings: list[Ranking]) -> list[str]:
    won = sum(ranking.winner is not None for ranking in rankings)
    text = f"There is a validated winner for {won:,} of {wording.plural(len(rankings), 'problem')}."
    speedups = [
        ranking.default.sim_ms / ranking.winner.sim_ms
        for ranking in rankings
        if ranking.winner and ranking.default
    ]
    if speedups:
        text += (
            f" The winners are {statistics.geometric_mean(speedups):.2f} times as fast as the "
            f"default solution (geometric mean over {len(speedups):,})."
        )
    return [text, "A solution is named by the options in which it differs from the default."]


def _winner_cells(ranking: Ranking) -> list[str]:
    return _cells(ranking, ranking.winner) if ranking.winner else ["none validated", "", "", ""]


def _cells(ranking: Ranking, candidate: Candidate) -> list[str]:
    default = ranking.default
    return [
        candidate.solution.label,
        wording.duration(candidate.sim_ms),
        f"{ranking.tflops(candidate):.4g}",
        f"{default.sim_ms / candidate.sim_ms:.2f}x" if default else "",
    ]


def _failures(named: list[tuple[str, Ranking]]) -> list[Table]:
    rows = [
        [name, solution.label, message]
        for name, ranking in named
        for solution, message in ranking.failures
    ]
    shown = rows[:MAX_FAILURES]
    caption = "Solutions that failed and were passed over"
    table = Table(["problem", "solution", "reason"], shown, caption, omitted=len(rows) - len(shown))
    return [table] if rows else []


def _broken_rules(view: SweepView) -> list[Table]:
    reasons = Counter(row["error"] for row in view.rows if row["status"] == Status.INVALID)
    rows = [[f"{points:,}", reason] for reason, points in reasons.most_common(MAX_FAILURES)]
    omitted = len(reasons) - len(rows)
    table = Table(["points", "reason"], rows, "Combinations that break a rule", omitted=omitted)
    return [table] if rows else []


def _full_ranking(name: str, ranking: Ranking, limit: int) -> Table:
    rows = [
        [str(place), *_cells(ranking, candidate)]
        for place, candidate in enumerate(ranking.candidates[:limit], start=1)
    ]
    header = ["rank", "solution", "time", "TFLOP/s", "over default"]
    omitted = len(ranking.candidates) - len(rows)
    return Table(header, rows, f"All solutions for {name}", folded=True, omitted=omitted)
