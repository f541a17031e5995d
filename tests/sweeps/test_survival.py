"""Whole sweeps on an embedded Ray. Starting one is slow, so each test covers much."""

import ipaddress
import os
import shutil
import signal
import subprocess
import sys
from collections import Counter
from contextlib import suppress

import psutil
import pytest

from orchestrator.early_stop import FIRST_FAILURES, PROBES
from orchestrator.tracking.client import QUIET_ENVIRONMENT, open_client
from tests.sweeps.driver import PATIENCE_S, free_port, is_running, wait_until


def assert_confined(driver_process):
    processes = [psutil.Process(driver_process.pid)]
    processes += processes[0].children(recursive=True)
    links, commands = [], []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            links += process.net_connections("inet")
            commands.append(" ".join(process.cmdline()))
    assert any(link.status == psutil.CONN_LISTEN for link in links)
    for address in {end.ip for link in links for end in (link.laddr, link.raddr) if end}:
        assert ipaddress.ip_address(address.removeprefix("::ffff:")).is_loopback
    assert not any("dashboard.py" in command for command in commands)  # it reads cloud metadata
    (raylet,) = [
        process for process in processes if is_running(process) and process.name() == "raylet"
    ]
    assert raylet.environ()["RAY_USAGE_STATS_ENABLED"] == "0"
    assert raylet.environ()["RAY_AUTH_MODE"] == "token"
    assert "TPU" not in " ".join(raylet.cmdline()).replace("TPU,0", "")
    return processes


def test_every_kind_of_failure_is_a_flagged_row_while_the_others_finish(driver):
    for name in ("broken.py", "mixed.py"):
        shutil.copy(driver.folder / "toy.py", driver.folder / name)
    driver.write_sweep(
        {"x": [0, 1, 20, 21]},
        {"x": 2, "mode": "wait"},
        {"x": 3, "mode": "hang"},
        {"x": 4, "mode": "crash_once"},
        {"x": 5, "mode": "crash"},
        {"x": 6, "mode": "raise"},
        {"x": 7, "mode": "wrong"},
        {"x": 8, "most": 1},
        {"x": 9, "size": "1000GiB"},
        {"benchmark": "mixed.py", "x": list(range(100, 106)), "mode": "raise"},
        {"benchmark": "mixed.py", "x": list(range(106, 112))},
        {"benchmark": "broken.py", "x": list(range(30, 60)), "mode": "raise"},
    )
    process = driver.start("timeout_s=4", "gpu.hbm_bytes=1024GiB")
    driver.await_point(2, process)
    processes = assert_confined(process)
    driver.release(2)
    assert process.wait(PATIENCE_S) == 1, driver.printed
    wait_until(lambda: not any(map(is_running, processes)))

    rows = {row["x"]: row for row in driver.rows()}
    statuses = {x: row["status"] for x, row in rows.items() if x < 30}
    failures = {
        3: "timeout",
        5: "crashed",
        6: "error",
        7: "wrong_result",
        8: "invalid",
        9: "skipped",
    }
    assert statuses == dict.fromkeys([0, 1, 2, 4, 20, 21], "ok") | failures
    assert all(row["sim_ms"] == (None if row["missing"] else x + 1) for x, row in rows.items())
    assert "largest node" in rows[9]["error"]
    assert "no good at 6" in driver.printed

    logs = {
        x: (driver.output / "logs" / f"{rows[x]['point_id']}.log").read_text() for x in (3, 5, 6)
    }
    assert 'toy.py", line' in logs[3]
    assert "last words" in logs[5]
    assert "output of point 6" in logs[6] and "output of point 0" not in logs[6]

    broken = Counter(row["status"] for row in rows.values() if row["benchmark"] == "broken")
    assert FIRST_FAILURES + PROBES <= broken["error"] < broken["skipped"]
    assert "all failed alike" in driver.printed
    assert [rows[x]["status"] for x in range(100, 112)] == ["error"] * 6 + ["ok"] * 6

    (parent,), children = driver.runs()
    assert parent.info.status == "FAILED"
    assert parent.data.metrics["ok_points"] == 12
    assert len(children) == len(rows)
    for child in children:
        row = rows[int(child.data.params["x"])]
        assert child.info.status == ("FAILED" if row["missing"] else "FINISHED")
        assert child.data.tags.get("error") == row["error"]
        assert child.data.metrics.get("sim_ms") == row["sim_ms"]


def test_a_sweep_survives_a_kill_and_ctrl_c(driver):
    driver.write_sweep(
        {"x": [*range(10), *range(11, 20)]}, {"x": 10, "mode": "wait"}, {"x": 20, "mode": "wait"}
    )
    first = driver.start("workers=1")
    driver.await_point(10, first)
    assert driver.run() == 2
    assert "another sweep is running" in driver.printed
    wait_until(lambda: driver.times()[9] is not None)
    orphans = psutil.Process(first.pid).children(recursive=True)
    agents = [process for process in orphans if "Agent" in process.name()]
    first.kill()
    for agent in agents:
        agent.kill()  # Ray would leave them idle for a minute
    wait_until(lambda: not any(map(is_running, orphans)))

    driver.release(10)
    second = driver.start("workers=1")
    driver.await_point(20, second)
    os.killpg(second.pid, signal.SIGINT)
    assert second.wait(PATIENCE_S) == 130
    assert "Traceback" not in driver.printed
    assert Counter(row["status"] for row in driver.rows()) == {"ok": 20, "skipped": 1}

    driver.release(20)
    assert driver.run() == 0, driver.printed
    assert driver.completed() == list(range(21))
    assert driver.times() == {x: x + 1 for x in range(21)}
    parents, children = driver.runs()
    assert (len(parents), len(children)) == (1, 21)
    assert {run.info.status for run in parents + children} == {"FINISHED"}
    client, _ = open_client(driver.uri, "wavesweep")
    artifacts = {artifact.path for artifact in client.list_artifacts(parents[0].info.run_id)}
    assert artifacts == {"report.html", "summary.md", "config.yaml", "results.parquet"}


@pytest.fixture
def start_mlflow_server(driver):
    port = free_port()
    store, driver.uri = driver.uri, f"http://127.0.0.1:{port}"
    command = [sys.executable, "-m", "orchestrator", "ui", f"mlflow.tracking_uri={store}"]

    def start():
        open_client(store, "wavesweep")
        server = subprocess.Popen(
            [*command, f"--port={port}"], env=driver.environment, stdout=subprocess.PIPE, text=True
        )
        driver.started.append(server)
        return server.stdout.readline()

    return start


def test_a_budget_and_an_mlflow_server_that_is_down_lose_nothing(driver, start_mlflow_server):
    driver.write_sweep({"x": [0, 1, 2]})
    assert driver.run("budget_s=0") == 1
    assert {row["status"] for row in driver.rows()} == {"skipped"}
    assert "budget_s" in driver.rows()[0]["error"]

    assert driver.run() == 0
    assert "not up to date" in driver.printed
    assert f"{driver.uri}/#/experiments/" in start_mlflow_server()
    assert driver.run() == 0
    assert "not up to date" not in driver.printed
    assert driver.completed() == [0, 1, 2]
    (parent,), children = driver.runs()
    assert parent.info.status == "FINISHED"
    assert sorted(child.data.metrics["sim_ms"] for child in children) == [1, 2, 3]


def test_mlflow_contacts_nothing_outside(tmp_path):
    open_client(f"sqlite:///{tmp_path}/mlflow.db", "wavesweep")
    from mlflow.telemetry import get_telemetry_client

    assert get_telemetry_client() is None
    assert (
        os.environ["MLFLOW_MODEL_CATALOG_URI"]
        == QUIET_ENVIRONMENT["MLFLOW_MODEL_CATALOG_URI"]
        == ""
    )
