"""Resuming a folder. With no budget to run anything, these sweeps start no Ray."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from orchestrator.commands.main import main
from orchestrator.config.settings import load_settings
from orchestrator.errors import SweepError
from orchestrator.point import Result, Status
from orchestrator.results.store import JOURNAL_FILE, open_store
from orchestrator.results.table import read_results
from orchestrator.sweep.grid import plan
from orchestrator.sweep.ledger import Ledger
from orchestrator.tracking.client import open_client


@pytest.fixture
def killed(driver, monkeypatch):
    """The overrides of a sweep that was killed while it wrote its third result."""
    monkeypatch.delenv("GITHUB_STEP_SUMMARY", raising=False)
    overrides = [f"grid.benchmark={driver.folder / 'toy.py'}", "grid.x=[0,1,2]", "budget_s=0"]
    overrides += [f"output_dir={driver.output}", f"mlflow.tracking_uri={driver.uri}"]
    ledger = Ledger(*plan(load_settings(overrides)))
    with open_store(driver.output, "toy") as store:
        store.save_table(ledger.results({"identity": store.identity}))
        for x in (0, 1):
            result = Result(Status.OK, sim_ms=x + 1, counters={"cycles": 5, "size": 6})
            store.append(ledger.fingerprints[x], result)
    with (driver.output / JOURNAL_FILE).open("a") as journal:
        journal.write('{"fingerprint": "cut sh')
    return overrides


def test_results_are_reused_until_their_code_changes_and_then_kept_aside(driver, killed):
    assert main([*killed, "grid.x=[0,1,2,3]"]) == 1
    assert driver.times() == {0: 1, 1: 2, 2: None, 3: None}
    assert [driver.rows()[0][name] for name in ("cycles", "counter.size", "size")] == [5, 6, 0]
    assert not (driver.output / "earlier").exists()

    with (driver.folder / "toy.py").open("a") as file:
        file.write("# edited\n")
    command = [sys.executable, "-m", "orchestrator", *killed]
    assert subprocess.run(command, env=driver.environment).returncode == 1
    assert set(driver.times().values()) == {None}
    kept = read_results(driver.output / "earlier" / "1")
    assert kept.table["sim_ms"].to_pylist() == [1, 2, None, None]
    parents, children = driver.runs()
    assert (len(parents), len(children)) == (2, 4 + 3)


def test_a_large_sweep_logs_its_table_only(driver, killed, capsys):
    assert main([*killed, "grid.x=[0,1]", "mlflow.max_point_runs=1"]) == 0
    assert "in place of a run for each point" in capsys.readouterr().err
    (parent,), children = driver.runs()
    assert (parent.data.metrics["ok_points"], children) == (2, [])


def test_a_folder_with_other_files_is_left_alone(driver, capsys):
    (driver.folder / "summary.md").write_text("mine")
    assert main(["+sweep=smoke", f"output_dir={driver.folder}"]) == 2
    assert "would overwrite its summary.md" in capsys.readouterr().err
    assert (driver.folder / "summary.md").read_text() == "mine"


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_full_disk_is_a_clear_error(driver, killed):
    (driver.output / JOURNAL_FILE).unlink()
    (driver.output / JOURNAL_FILE).symlink_to("/dev/full")
    with open_store(driver.output, "toy") as store, pytest.raises(SweepError, match="No space"):
        store.append("any", Result(Status.OK))
    assert len(driver.rows()) == 3


def test_two_sweeps_may_create_a_store_at_once(driver):
    script = (
        f"from orchestrator.tracking.client import *; print(open_client({driver.uri!r}, 'e')[1])"
    )
    with ThreadPoolExecutor() as threads:
        commands = [[sys.executable, "-c", script]] * 2
        ids = threads.map(
            lambda each: subprocess.check_output(each, env=driver.environment), commands
        )
    assert {int(each) for each in ids} == {int(open_client(driver.uri, "e")[1])}
