"""The `wavesweep` command and `run_sweep`, from a folder whose files share our names."""

import subprocess
import sys
from pathlib import Path

import pytest

import orchestrator
from orchestrator.cluster import ray_runtime
from orchestrator.errors import PoolError

WAVESWEEP = Path(sys.executable).with_name("wavesweep")


@pytest.fixture
def crowded(driver):
    (driver.folder / "experiments").mkdir()
    for name in ("engine.py", "experiments/__init__.py"):
        (driver.folder / name).write_text("raise SystemExit('not ours')")

    def run(*command):
        done = subprocess.run(
            command, cwd=driver.folder, env=driver.environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def test_every_command_in_the_help_has_a_help_of_its_own(crowded):
    listed = crowded(WAVESWEEP, "--help").partition("First steps")[0]
    names = [line.split()[0] for line in listed.splitlines() if line.startswith("  ")]
    assert {
        *["sweep", "list", "report", "compare", "ui", "calibrate", "info", "disasm", "run", "gemm"]
    } <= set(names)
    for name in names:
        assert f"usage: wavesweep {name}" in crowded(WAVESWEEP, name, "--help")


def test_the_example_runs_beside_a_users_own_engine(crowded, driver):
    assert "fp32_throughput" in crowded(WAVESWEEP, "list")
    example = ["grid.benchmark=examples/saxpy/saxpy.py", f"mlflow.tracking_uri={driver.uri}"]
    assert "1 of 1 point ok" in crowded(sys.executable, "-m", "orchestrator", *example)
    assert "examples/saxpy/saxpy.hip" in crowded(WAVESWEEP, "examples")


def test_run_sweep_works_twice_after_ray_was_imported(driver, monkeypatch, capsys):
    import ray  # noqa: F401

    monkeypatch.chdir(driver.folder)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", driver.uri)
    monkeypatch.delenv("GITHUB_STEP_SUMMARY", raising=False)
    driver.write_sweep({"x": [1, 2]})
    first = orchestrator.run_sweep("mine", "gpu=mi300x", "output_dir=out")
    second = orchestrator.run_sweep("grid.benchmark=toy.py", "grid.mode=[ok,raise]")
    assert (first.table["sim_ms"].to_pylist(), first.passed) == ([2, 3], True)
    assert (first.folder, first.metadata["gpu"]["name"]) == (driver.output, "mi300x")
    assert (second.table["status"].to_pylist(), second.passed) == (["ok", "error"], False)
    assert "2 of 2 points ok" in capsys.readouterr().out
    assert len(driver.runs()[0]) == 2
    with pytest.raises(orchestrator.BadInput, match="did you mean 'smoke'"):
        orchestrator.run_sweep("smok")


@pytest.mark.parametrize("hook", ["ray_constants.ENABLE_RAY_CLUSTER", "node.Node.start_api_server"])
def test_a_ray_that_cannot_be_kept_on_loopback_is_not_started(hook, monkeypatch):
    monkeypatch.setattr("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False)
    monkeypatch.delattr(f"ray._private.{hook}")
    with pytest.raises(PoolError, match="cannot be kept on loopback"):
        ray_runtime.confine_to_loopback()
