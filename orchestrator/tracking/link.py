"""The driver's end of the logging process. No call here blocks or raises, until `finish`."""

import json
import queue
import subprocess
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from orchestrator.config.dotted_keys import flatten
from orchestrator.config.settings import Settings
from orchestrator.passwords import without_password
from orchestrator.processes import start_module
from orchestrator.terminal import say
from orchestrator.tracking.uri import resolve_uri

SILENCE_TIMEOUT_S = 60
INTERRUPTED_TIMEOUT_S = 5


class LoggerLink:
    """Opens a parent run with the settings, and any further `params`.

    `points` has the `parameters`, `metrics` and `name_length` for the list of its child runs.
    """

    def __init__(
        self,
        settings: Settings,
        folder: Path,
        identity: Mapping[str, Any],
        name: str,
        points: Mapping[str, Any] | None,
        params: Mapping[str, Any] | None = None,
    ) -> None:
        uri = resolve_uri(settings.tracking_uri)
        logged = flatten(settings.resolved | {"designs": {}}) | dict(params or {})
        sweep = dict(identity) | {
            "uri": uri,
            "experiment": settings.experiment,
            "name": name,
            "points": points,
            "folder": str(folder.resolve()),
            "params": {key: str(value) for key, value in logged.items()},
            "tags": {"output_dir": str(folder.resolve())},
        }
        self.uri = without_password(uri)
        self.complete = False
        """Whether everything reached MLflow."""
        self._last_answer = time.monotonic()
        self._outbox: queue.SimpleQueue[dict[str, Any] | None] = queue.SimpleQueue()
        self._process = start_module(
            "orchestrator.tracking.logger",
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # it outlives Ctrl-C and a kill, to close its runs
        )
        self._outbox.put(sweep)
        threading.Thread(target=self._send, daemon=True).start()
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

    def expect_point(self, name: str, params: dict[str, Any], point_id: str) -> None:
        self._outbox.put({"name": name, "params": params, "point_id": point_id})

    def log_point(self, name: str, params: dict[str, Any], row: dict[str, Any]) -> None:
        self._outbox.put({"name": name, "params": params, "row": row})

    def finish(
        self,
        status: str,
        metrics: dict[str, float],
        files: list[Path],
        interrupted: Callable[[], bool],
        outcome: str = "",
        summary: str = "",
    ) -> None:
        """Waits for the backlog as long as MLflow answers, but only briefly once interrupted."""
        if interrupted():
            with suppress(queue.Empty):  # a resume logs these
                while True:
                    self._outbox.get_nowait()
        paths = [str(file.resolve()) for file in files]
        words = {"outcome": outcome, "summary": summary}
        self._outbox.put({"status": status, "metrics": metrics, "files": paths} | words)
        self._last_answer = uninterrupted = time.monotonic()
        while self._listener.is_alive():
            self._listener.join(0.1)
            now = time.monotonic()
            uninterrupted = uninterrupted if interrupted() else now
            if now - self._last_answer > SILENCE_TIMEOUT_S:
                self._process.kill()
            if now - uninterrupted > INTERRUPTED_TIMEOUT_S:
                return  # the logger notices that its driver is gone, and closes the parent run
        self._process.wait()

    def _send(self) -> None:
        assert self._process.stdin
        with suppress(BrokenPipeError):
            while message := self._outbox.get():
                self._process.stdin.write(json.dumps(message).encode() + b"\n")
                self._process.stdin.flush()

    def _listen(self) -> None:
        assert self._process.stdout
        failing = False
        for line in self._process.stdout:
            answer = json.loads(line)
            self._last_answer = time.monotonic()
            self.complete = answer.get("finished", False)
            if "failure" in answer and not failing:
                say(f"MLflow at {self.uri} failed; the sweep goes on. {answer['failure']}")
            failing = "failure" in answer
