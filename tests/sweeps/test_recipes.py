"""The manual's own commands, with stand-ins for Slurm and Kubernetes that start two nodes here."""

import json
import os
import re
import shlex
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
import yaml

from orchestrator.cluster import memory_limit
from tests.sweeps.dependencies import CASES, COMMANDS, UNGUARDED, values, write, write_benchmarks
from tests.sweeps.driver import PATIENCE_S, ROOT

MANUAL = (ROOT / "docs" / "cluster.md").read_text()
CONFINED_RAY = str(Path(__file__).with_name("confined_ray.py"))
STAND_INS = {
    "hostname": "echo 127.0.0.1",
    "srun": 'while [ "${1#--}" != "$1" ]; do shift; done; exec "$@"',
    "kubectl": 'while [ "$1" != -- ]; do shift; done; shift; exec "$@" $FURTHER',
    "ray": f'cd /; exec {shlex.join([sys.executable, "-P", CONFINED_RAY])} "$@"',
}


def recipe(title, language="sh"):
    return re.search(rf"## {title}\n.*?```{language}\n(.*?)```", MANUAL, re.DOTALL)[1]


def job_with_a_free_port():
    for job in range(10_000):
        with suppress(OSError), socket.create_server(("127.0.0.1", 20_000 + job)):
            return str(job)


@pytest.fixture
def shell(driver):
    for name, text in STAND_INS.items():
        write(driver.folder, f"bin/{name}", f"#!/bin/sh\n{text}\n")
        (driver.folder / "bin" / name).chmod(0o755)
    started = []

    def start(script, *arguments, **variables):
        command = ["bash", "-c", script, "recipe", *arguments]
        options = {"cwd": driver.folder, "env": environment | variables, "process_group": 0}
        started.append(subprocess.Popen(command, **options))
        return started[-1]

    with tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as folder:
        environment = {key: value for key, value in driver.environment.items() if "RAY_" not in key}
        environment |= {
            "PATH": f"{driver.folder}/bin:{Path(sys.executable).parent}:{os.environ['PATH']}",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
            "RAY_TMPDIR": folder,
        }
        yield start
        for process in started:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def test_the_recipes_run_every_kind_of_dependency_within_slurms_memory(driver, shell):
    toy = {"benchmark": "toy.py", "notes": str(driver.folder)}
    cases = [{"benchmark": write_benchmarks(driver.folder), "x": 10}, toy | {"size": "3GiB"}]
    cases.append(toy | {"mode": "wait", "x": [1, 2]})
    (driver.folder / "mine.yaml").write_text(json.dumps({"cases": cases}))
    mine = ["+sweep=mine", "output_dir=out", f"mlflow.tracking_uri={driver.uri}"]
    slurm = {"JOB_ID": job_with_a_free_port(), "JOB_NUM_NODES": "2", "MEM_PER_NODE": "2048"}
    job = shell(recipe("Slurm"), *mine, **{f"SLURM_{name}": slurm[name] for name in slurm})
    raylets = {driver.await_point(x, job)[0] for x in (1, 2)}
    assert len(raylets) == 2
    node = psutil.Process(min(raylets))
    token = {key: node.environ()[key] for key in ("RAY_AUTH_MODE", "RAY_AUTH_TOKEN")}
    assert token["RAY_AUTH_MODE"] == "token" and token["RAY_AUTH_TOKEN"] not in str(node.cmdline())
    for x in (1, 2):
        driver.release(x)
    assert job.wait(PATIENCE_S) == 1
    assert values(driver) == {name: {1} for name in CASES | COMMANDS | UNGUARDED}
    [skipped] = [row for row in driver.rows() if row["missing"]]
    assert "largest node has room for 1.3 GiB" in skipped["error"]

    # For this field KubeRay puts those two variables into each pod.
    assert yaml.safe_load(recipe("KubeRay", "yaml"))["spec"]["authOptions"] == {"mode": "token"}
    driver.write_sweep({"x": 7})
    assert shell(recipe("KubeRay"), FURTHER=" ".join(mine), **token).wait(PATIENCE_S) == 0
    assert driver.times() == {7: 8}


@pytest.mark.parametrize(
    ("variables", "membership", "files", "mebibytes"),
    [
        ({"MEM_PER_NODE": "0"}, "0::/job", {"job/memory.max": "max"}, None),
        ({"MEM_PER_CPU": "100", "CPUS_ON_NODE": "3"}, "", {}, 300),
        ({"MEM_PER_NODE": "900"}, "0::/job/step", {"job/memory.max": 500 * 2**20}, 500),
        ({}, "5:cpu:/\n4:memory:/job", {"memory/job/memory.limit_in_bytes": 2**30}, 1024),
    ],
)
def test_the_least_memory_limit_holds(
    tmp_path, monkeypatch, variables, membership, files, mebibytes
):
    for name, content in (files | {"membership": membership}).items():
        write(tmp_path, name, str(content))
    monkeypatch.setattr(os, "environ", {f"SLURM_{name}": variables[name] for name in variables})
    monkeypatch.setattr(memory_limit, "_CGROUPS", tmp_path)
    monkeypatch.setattr(memory_limit, "_MEMBERSHIP", tmp_path / "membership")
    assert memory_limit.memory_limit_bytes() == (mebibytes and mebibytes * 2**20)
