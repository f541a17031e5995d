"""Whole sweeps on an embedded Ray. Starting one is slow, so each test covers much."""

import ipaddress
import os
import re
import shutil
import signal
import subprocess
import sys
from collections import Counter
from contextlib import nullcontext, suppress
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest

from orchestrator.cluster import ray_runtime
from orchestrator.errors import PoolError
from orchestrator.sweep.early_stop import FIRST_FAILURES, PROBES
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
    assert Path(raylet.environ()["RAY_TMPDIR"]).parent.stat().st_mode & 0o777 == 0o700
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
        {"x": 10, "mode": "odd_name"},
        {"x": 11, "mode": "exit"},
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
        10: "error",
        11: "error",
    }
    assert statuses == dict.fromkeys([0, 1, 2, 4, 20, 21], "ok") | failures
    assert all(row["sim_ms"] == (None if row["missing"] else x + 1) for x, row in rows.items())
    assert "largest node" in rows[9]["error"]
    assert rows[10]["error"] == r"ValueError: cannot use caf\udce9\x00.bin"
    assert "toy.py exited: why it stopped" in rows[11]["error"]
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


def test_a_sweep_outlives_its_pipe_replaces_a_leaking_actor_and_stops_well_on_hangup(driver):
    driver.write_sweep(
        {"x": [0, 1, 2, 3], "mode": "leak"}, {"x": 4, "mode": "raise"}, {"x": 5, "mode": "wait"}
    )
    reader, writer = os.pipe()
    os.close(reader)
    process = driver.start("workers=1", output=writer)
    raylet = psutil.Process(driver.await_point(5, process)[0])
    folder, processes = raylet.environ()["RAY_TMPDIR"], psutil.Process(process.pid).children(True)
    os.killpg(process.pid, signal.SIGHUP)
    assert process.wait(PATIENCE_S) == 130
    assert driver.times() == {0: 1, 1: 2, 2: 3, 3: 1, 4: None, 5: None}
    wait_until(lambda: not any(map(is_running, processes)))
    assert not os.path.exists(folder)
    assert driver.runs()[0][0].info.status == "KILLED"


@pytest.mark.parametrize(("failures", "starts"), [(2, True), (3, False)])
def test_a_ray_that_does_not_start_is_tried_again(monkeypatch, failures, starts):
    leftovers = []

    def start(cpus, cleanup):
        if len(leftovers) < failures:
            leftovers.append(subprocess.Popen(["sleep", "100"]))
            raise PoolError("Ray did not start: timed out")

    monkeypatch.setattr(ray_runtime, "_start_embedded", start)
    monkeypatch.setattr(ray_runtime, "_join", lambda *arguments, **options: None)
    with nullcontext() if starts else pytest.raises(PoolError, match="did not start"):
        ray_runtime._start_patiently(1, lambda: False).close()
    assert [process.wait(10) for process in leftovers] == [-signal.SIGKILL] * failures


def test_a_budget_and_an_mlflow_server_that_is_down_lose_nothing(driver):
    port = free_port()
    store, driver.uri = driver.uri, f"http://127.0.0.1:{port}"
    driver.write_sweep({"x": [0, 1, 2]})
    assert driver.run("budget_s=0") == 1
    assert {row["status"] for row in driver.rows()} == {"skipped"}
    assert "budget_s" in driver.rows()[0]["error"]

    assert driver.run() == 0
    assert "not up to date" in driver.printed
    open_client(store, "wavesweep")
    command = [sys.executable, "-m", "orchestrator", "ui", f"mlflow.tracking_uri={store}"]
    options = {"env": driver.environment, "stdout": subprocess.PIPE, "text": True}
    driver.started.append(ui := subprocess.Popen([*command, f"--port={port}"], **options))
    closed = driver.uri
    driver.uri, key = re.search(
        rf"({closed}/key-(\w+))/#/experiments/", ui.stdout.readline()
    ).groups()
    assert_only_the_link_leads_in(ui, closed, driver.uri)

    assert driver.run() == 0
    assert "not up to date" not in driver.printed
    assert key not in driver.printed + (driver.output / "config.yaml").read_text()
    assert driver.completed() == [0, 1, 2]
    (parent,), children = driver.runs()
    assert parent.info.status == "FINISHED"
    assert sorted(child.data.metrics["sim_ms"] for child in children) == [1, 2, 3]


def assert_only_the_link_leads_in(ui, closed, link):
    def status(url, body=None):
        connection = HTTPConnection(urlsplit(url).netloc)
        connection.request("POST" if body else "GET", urlsplit(url).path, body)
        return connection.getresponse().status

    assert status(f"{link}/") == 200
    for wrong in (closed, link[:-1], f"{link}0"):
        deletion = f"{wrong}/api/2.0/mlflow/experiments/delete"
        assert status(f"{wrong}/") == status(deletion, '{"experiment_id": "1"}') == 403
    servers = psutil.Process(ui.pid).children(recursive=True)
    assert servers and not any(server.net_connections("inet") for server in servers)
    assert not any("mlflow.db" in str(server.cmdline()) for server in servers)


def test_a_password_leaves_the_command_line_but_reaches_the_command(driver):
    script = "from orchestrator.passwords import *; import psutil; hide_passwords_in_arguments()\n"
    script += (
        "print(psutil.Process().cmdline()[-1], sys.argv[1], 'secret'[::-1] in str(os.environ))"
    )
    typed = "mlflow.tracking_uri=postgresql://me:terces@127.0.0.1/db?password=terces"
    printed = subprocess.check_output(
        [sys.executable, "-c", script, typed], env=driver.environment, text=True
    )
    assert printed.split() == [typed.replace("terces", "***"), typed, "False"]


def test_mlflow_contacts_nothing_outside(tmp_path):
    open_client(f"sqlite:///{tmp_path}/mlflow.db", "wavesweep")
    from mlflow.telemetry import get_telemetry_client

    assert get_telemetry_client() is None
    assert (
        os.environ["MLFLOW_MODEL_CATALOG_URI"]
        == QUIET_ENVIRONMENT["MLFLOW_MODEL_CATALOG_URI"]
        == ""
    )
