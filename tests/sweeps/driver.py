"""Running `python -m orchestrator` as a user does, on the toy benchmark."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import psutil

from orchestrator.results.table import read_results
from orchestrator.tracking.client import open_client

ROOT = Path(__file__).parents[2]
# The first sweep on a machine compiles the engine.
PATIENCE_S = 400


def wait_until(condition, process=None):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline
        assert process is None or process.poll() is None
        time.sleep(0.05)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def is_running(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


class Driver:
    def __init__(self, folder):
        self.folder = folder
        self.output = folder / "out"
        self.uri = f"sqlite:///{folder}/mlflow.db"
        self.environment = os.environ | {"PYTHONPATH": str(ROOT)}
        self.environment.pop("GITHUB_STEP_SUMMARY", None)
        self.started = []
        shutil.copy(Path(__file__).with_name("toy.py"), folder)

    def write_sweep(self, *cases):
        cases = [{"benchmark": "toy.py", "notes": str(self.folder)} | case for case in cases]
        (self.folder / "mine.yaml").write_text(json.dumps({"cases": cases}))

    def start(self, *overrides, output=None):
        command = [sys.executable, "-m", "orchestrator", "+sweep=mine", "output_dir=out"]
        command += ["workers=2", f"mlflow.tracking_uri={self.uri}", *overrides]
        self._log = self.folder / f"terminal-{len(self.started)}"
        with open(output or self._log, "w") as log:
            process = subprocess.Popen(
                command,
                cwd=self.folder,
                env=self.environment,
                stdout=log,
                stderr=log,
                process_group=0,
            )
        self.started.append(process)
        return process

    def run(self, *overrides):
        return self.start(*overrides).wait(PATIENCE_S)

    def stop(self):
        for process in self.started:
            process.terminate()
            process.wait(PATIENCE_S)

    @property
    def printed(self):
        return self._log.read_text()

    def await_point(self, x, process):
        """Waits until a `wait` point runs. Returns its raylet's id and the file that it runs."""
        note = self.folder / f"waiting-{x}"
        wait_until(lambda: note.exists() and note.read_text(), process)
        raylet, file = note.read_text().split(" ", 1)
        note.unlink()
        return int(raylet), Path(file)

    def threads(self, x, process):
        """How many a launch of a waiting point would take now."""
        note = self.folder / f"threads-{x}"
        note.unlink(missing_ok=True)
        wait_until(note.exists, process)
        return int(note.read_text())

    def release(self, x):
        (self.folder / f"go-{x}").touch()

    def completed(self):
        note = self.folder / "completed.log"
        return sorted(map(int, note.read_text().split())) if note.exists() else []

    def rows(self):
        return read_results(self.output).rows()

    def times(self):
        return {row["x"]: row["sim_ms"] for row in self.rows()}

    def runs(self):
        """The parent runs and the child runs."""
        client, experiment = open_client(self.uri, "wavesweep")
        runs = client.search_runs([experiment])
        children = [run for run in runs if "mlflow.parentRunId" in run.data.tags]
        return [run for run in runs if run not in children], children
