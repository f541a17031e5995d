"""The tuner's decisions, on made-up times and a pool whose verdicts the test dictates."""

import pytest

from experiments.gemm.library import read_library
from orchestrator.commands.sweep import make_plan
from orchestrator.config.settings import load_settings
from orchestrator.errors import BadInput
from orchestrator.point import Result, Status
from orchestrator.report import write_report
from orchestrator.sweep.grid import plan
from orchestrator.sweep.ledger import Ledger
from orchestrator.tuning.ranking import rank
from orchestrator.tuning.winners import Tuner

SWEEP = [
    "grid.benchmark=gemm",
    "grid.M=[64,128]",
    "grid.N=64",
    "grid.K=64",
    "grid.noCheck=true",
    "grid.wgts=[64x64x64,64x64x16,64x64x8,48x64x8]",
    "allow_invalid=true",
    "tune=true",
]
TIMES_MS = {"64x64x64": 8.0, "64x64x16": 4.0, "64x64x8": 1.0}
PASSED = Result(Status.OK, verified=True)


class ScriptedPool:
    def __init__(self, verdicts):
        self.verdicts, self.queue, self.ran = verdicts, [], []

    def submit(self, tasks):
        self.queue += tasks

    @property
    def busy(self):
        return bool(self.queue)

    def poll(self):
        task = self.queue.pop()
        assert task.point.fidelity == "functional" and not task.point.params["noCheck"]
        self.ran.append((task.point.params["M"], task.point.params["wgts"]))
        return [(task, self.verdicts.get(self.ran[-1], PASSED))]


@pytest.fixture
def ledger():
    grid, truth = plan(load_settings(SWEEP))
    ledger = Ledger(grid, truth)
    for index, point in enumerate(grid.points):
        if index not in grid.invalid:
            time_ms = TIMES_MS[point.params["wgts"]]
            ledger.record(index, Result(Status.OK, fidelity="full", sim_ms=time_ms))
    return ledger


def tune(ledger, folder, verdicts):
    """Returns what was validated, and whether every problem got a winner."""
    tuner, pool = Tuner(), ScriptedPool(verdicts)
    list(tuner.revise(ledger, pool, must_stop=lambda: False))
    return sorted(pool.ran), tuner.write(ledger, folder)


def winners(folder):
    library = read_library(folder / "library.msgpack")
    assert read_library(folder / "library.yaml") == library
    rows = library.tables[0].rows
    return {row.size[0]: library.entries[row.solution].kernel.solution.wgts for row in rows}


def test_only_the_fastest_are_validated_and_only_once(ledger, tmp_path):
    assert tune(ledger, tmp_path, {}) == ([(64, "64x64x8"), (128, "64x64x8")], True)
    assert tune(ledger, tmp_path, {}) == ([], True)
    assert winners(tmp_path) == {64: "64x64x8", 128: "64x64x8"}


@pytest.mark.parametrize("status", [Status.WRONG_RESULT, Status.ERROR])
def test_a_winner_that_fails_is_replaced_and_reported(status, ledger, tmp_path):
    _, is_complete = tune(ledger, tmp_path, {(128, "64x64x8"): Result(status, "tile 3 is off")})
    assert is_complete
    assert winners(tmp_path) == {64: "64x64x8", 128: "64x64x16"}
    assert ledger.statuses.count(status) == 1

    settings = load_settings(SWEEP)
    metadata = {"config": settings.resolved, "gpu": settings.gpu.to_dict()}
    results = ledger.results(metadata)
    write_report(results, tmp_path, Tuner().sections(results))
    summary = (tmp_path / "summary.md").read_text()
    assert "4.00 times as fast as the default solution" in summary
    assert "| M=128, N=64, K=64 | wgts=64x64x16 | 4 ms |" in summary
    assert "fastest at 1 ms, but failed validation: tile 3 is off" in summary
    assert "1 point missing" in summary and "2 invalid as the sweep allows" in summary
    assert "| 2 | gemm: wgts=48x64x8" in summary
    assert "All solutions for M=64, N=64, K=64" in (tmp_path / "report.html").read_text()


def test_a_validation_without_a_verdict_keeps_the_time_and_writes_no_kernel(ledger, tmp_path):
    ran, is_complete = tune(ledger, tmp_path, {(64, "64x64x8"): Result(Status.TIMEOUT, "slow")})
    assert (len(ran), is_complete) == (2, False)
    assert winners(tmp_path) == {128: "64x64x8"}
    assert tune(ledger, tmp_path, {}) == ([(64, "64x64x8")], True)


def test_nothing_unvalidated_is_written(ledger, tmp_path):
    assert not Tuner().write(ledger, tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "override", ["fidelity=functional", "gpu.clock_mhz=[1700,2100]", "grid.benchmark=cache_latency"]
)
def test_a_sweep_that_cannot_give_a_library_is_refused(override):
    with pytest.raises(BadInput, match="tune=false"):
        make_plan(["+sweep=gemm", override], [])


def test_the_shipped_sweep_is_wide_and_holds_the_default_solution():
    grid, truth = plan(load_settings(["+sweep=gemm"]))
    assert len(grid.points) - len(grid.invalid) >= 200
    ledger = Ledger(grid, truth)
    for index in set(range(len(grid.points))) - set(grid.invalid):
        ledger.record(index, Result(Status.OK, sim_ms=1.0))
    rankings = rank(map(ledger.row, range(len(grid.points))), "gfx942")
    assert len(rankings) >= 6
    assert all(ranking.default for ranking in rankings)
