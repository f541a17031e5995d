"""The process that talks to MLflow. It reads JSON lines: the sweep, its points, then its end.

Being apart from the driver, it neither competes for its interpreter nor hangs it. It answers
with a JSON line for each step that it has logged, and for each failure.
"""

import gc
import json
import os
import sys
import time
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import Any

from filelock import FileLock

from orchestrator.passwords import without_password
from orchestrator.tracking.runs import SweepRuns
from orchestrator.tracking.uri import database_file

RETRY_INTERVAL_S = 5


class Logger:
    def __init__(self, sweep: dict[str, Any]) -> None:
        self._sweep = sweep
        self._runs: SweepRuns | None = None
        self._backlog: deque[dict[str, Any]] = deque()
        self._next_attempt = 0.0

    def handle(self, message: dict[str, Any] | None) -> None:
        """After a failure, messages wait until the next attempt. The last one always gets one."""
        if message:
            self._backlog.append(message)
        if time.monotonic() < self._next_attempt and not (message and "status" in message):
            return
        try:
            self._catch_up()
        except Exception as error:
            self._runs = None  # the failed call may have got through, so look again
            self._next_attempt = time.monotonic() + RETRY_INTERVAL_S
            _answer(failure=without_password(str(error) or repr(error)).splitlines()[0][:200])

    def abandon(self) -> None:
        if self._runs:
            self._runs.finish("KILLED", {}, [])

    def _catch_up(self) -> None:
        if self._runs is None:
            self._runs = SweepRuns(self._sweep)
        while self._backlog:
            message = self._backlog[0]
            if "status" in message:
                self._runs.finish(**message)
            elif "row" in message:
                self._runs.log_point(**message)
            else:
                self._runs.expect_point(**message)
            self._backlog.popleft()
            _answer(finished="status" in message)


def _answer(**answer: object) -> None:
    with suppress(BrokenPipeError):  # the driver was killed
        os.write(sys.stdout.fileno(), json.dumps(answer).encode() + b"\n")


def _commit_without_waiting() -> None:
    """A run takes six commits. A power cut may lose the last few, which a resume logs again."""
    from sqlalchemy import Engine, event

    event.listen(Engine, "connect", lambda link, _: link.execute("PRAGMA synchronous=normal"))


def main() -> None:
    driver = os.getppid()
    # MLflow tracks runs without these, and loads in half the time if it cannot find them.
    sys.modules.update(dict.fromkeys(["numpy", "pandas", "scipy"]))  # type: ignore[arg-type]
    gc.set_threshold(100_000)  # collections take another fifth of that time
    sweep = json.loads(sys.stdin.readline())
    if database_file(sweep["uri"]):
        _commit_without_waiting()
    # The logger of a killed driver may still be closing its runs.
    with FileLock(Path(sweep["folder"], ".mlflow.lock")):
        logger = Logger(sweep)
        logger.handle(None)
        for line in sys.stdin:
            if os.getppid() != driver or not line.endswith("\n"):
                break
            message = json.loads(line)
            logger.handle(message)
            if "status" in message:
                return
        logger.abandon()


if __name__ == "__main__":
    main()
    os._exit(0)  # unloading MLflow would keep the driver waiting
