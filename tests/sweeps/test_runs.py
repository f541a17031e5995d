import os

import pytest

from orchestrator.tracking import views
from orchestrator.tracking.client import open_client
from orchestrator.tracking.runs import SweepRuns
from orchestrator.tracking.uri import artifact_folder, data_folder, resolve_uri

ROW = {"point_id": "p", "status": "ok", "missing": False, "sim_ms": 1.5, "rel_error": -0.25}
FAILED_ROW = {"point_id": "p", "status": "error", "missing": True, "error": "it's 100% <bad>"}


@pytest.fixture
def open_runs(driver):
    sweep = {"uri": driver.uri, "experiment": "wavesweep", "sweep_id": "s", "generation": 1}
    return lambda **params: SweepRuns(sweep | {"name": "toy", "tags": {}, "params": params})


def test_a_point_is_a_child_run_with_its_finite_figures(driver, open_runs):
    backing = {"sampling_error": 0.02, "calibrated": False}
    open_runs().log_point("toy x=1", {"x": 1}, ROW | {"cycles": float("inf")} | backing)
    (parent,), (child,) = driver.runs()
    assert child.data.tags["mlflow.parentRunId"] == parent.info.run_id
    assert (child.info.status, child.data.params) == ("FINISHED", {"x": "1"})
    assert child.data.metrics == {
        "sim_ms": 1.5,
        "rel_error": -0.25,
        "abs_error": 0.25,
        "sampling_error": 0.02,
    }
    assert child.data.tags["calibrated"] == "False"


def test_the_users_own_mlflow_settings_win(driver, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", driver.uri)
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "mine")
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_TIMEOUT", "77")
    client, experiment = open_client(None, None)
    assert (client.tracking_uri, client.get_experiment(experiment).name) == (driver.uri, "mine")
    assert os.environ["MLFLOW_HTTP_REQUEST_TIMEOUT"] == "77"
    assert client.get_experiment(open_client(None, "typed")[1]).name == "typed"
    assert resolve_uri("http://127.0.0.1:1") == "http://127.0.0.1:1"


def test_a_run_opened_ahead_gets_its_result_or_is_closed(driver, open_runs):
    runs = open_runs()
    for point in "pq":
        runs.expect_point(point, {"x": 1}, point)
    runs.log_point("p", {"x": 1}, ROW)
    runs.finish("KILLED", {}, [])
    children = {run.info.run_name: (run.info.status, run.data.params) for run in driver.runs()[1]}
    assert children == {"p": ("FINISHED", {"x": "1"}), "q": ("KILLED", {"x": "1"})}


def test_a_run_lasts_as_long_as_its_simulation(driver, open_runs):
    runs = open_runs()
    runs.expect_point("p", {}, "p")
    for point in "pq":
        runs.log_point(point, {}, ROW | {"point_id": point, "wall_s": 12.5})
    assert [run.info.end_time - run.info.start_time for run in driver.runs()[1]] == [12500] * 2


def test_only_recent_sweeps_keep_a_view_and_older_ones_a_link(driver, monkeypatch):
    monkeypatch.setattr(views, "MAX_POINT_VIEWS", 2)
    sweep = {"uri": driver.uri, "experiment": "wavesweep", "generation": 1, "tags": {}}
    sweep |= {"params": {}, "points": {"parameters": [], "metrics": [], "name_length": 9}}
    for name in "abc":
        SweepRuns(sweep | {"name": name, "sweep_id": name})
    notes = {run.info.run_name: run.data.tags[views.NOTE_TAG] for run in driver.runs()[0]}
    assert ["viewStateShareKey" in notes[name] for name in "abc"] == [False, True, True]
    assert "searchFilter" in notes["a"]
    client, experiment = open_client(driver.uri, "wavesweep")
    assert sum("ViewState" in tag for tag in client.get_experiment(experiment).tags) == 3


def test_a_retried_point_keeps_its_run(driver, open_runs):
    open_runs(timeout_s=1).log_point("toy", {"x": 1}, FAILED_ROW)
    assert driver.runs()[1][0].data.tags["error"] == FAILED_ROW["error"]
    open_runs(timeout_s=9).log_point("toy", {"x": 1}, ROW)
    (parent,), (child,) = driver.runs()
    assert (child.info.status, child.data.metrics["sim_ms"]) == ("FINISHED", 1.5)
    assert "error" not in child.data.tags
    assert parent.data.tags["resumed.timeout_s"] == "9"


def test_a_database_server_keeps_its_artifacts_out_of_the_current_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    stores = ["postgresql://me:a@db/x", "postgresql://me:b@db/x", "postgresql+psycopg://me@db/y"]
    first, same, other = map(artifact_folder, stores)
    assert first == same != other and first.parent == data_folder() / "artifacts"
    assert artifact_folder("http://127.0.0.1:1") is None
