"""Running points inside an actor, with everything they print kept in a log."""

import faulthandler
import gc
import os
import pickle
import secrets
import sys
import tempfile
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import ray

import engine
import experiments
from engine.support.thread_count import join_share, set_share
from experiments.kit.command.shell import leave_janitor
from orchestrator.cluster import warming
from orchestrator.cluster.guard import Guard
from orchestrator.cluster.messages import Answer, Briefing
from orchestrator.cluster.point_log import take_log
from orchestrator.cluster.sources import load_benchmark
from orchestrator.cluster.wear import Wear
from orchestrator.point import GridPoint, Result, Status
from orchestrator.text import storable

if TYPE_CHECKING:
    from orchestrator.cluster.mirror import Mirror

_STDOUT, _STDERR = 1, 2
MAX_ERROR_LENGTH = 2000
LARGE_POINT_S = 0.5
# The stack of a stuck point is logged at this share of its time, just before it is killed.
STACK_DUMP_SHARE = 0.9


class Worker:
    def __init__(self) -> None:
        folder = os.environ.get("RAY_TMPDIR") or tempfile.gettempdir()
        self.log_path = Path(folder, f"wavesweep-point-{secrets.token_hex(16)}.log")
        self.share_path = str(self.log_path.with_suffix(".threads"))
        leave_janitor('rm -f -- "$1"', self.share_path)  # an actor ends by being killed
        join_share(self.share_path)
        self._wear = Wear()
        self._mirror: Mirror | None = None

    def warm_up(self, briefing: Briefing) -> None:
        warming.warm_up(briefing.code_digest)
        self._mirror_name = briefing.mirror_name
        self._guard = Guard(briefing)

    def run(self, point: GridPoint, timeout_s: float | None, courier: Any, threads: int) -> Answer:
        """With a courier it runs in the mirror. The log outlives only a crash or a kill."""
        set_share(self.share_path, threads)
        log = os.open(self.log_path, os.O_WRONLY | os.O_CREAT | os.O_EXCL | os.O_APPEND, 0o600)
        # At the level of descriptors, to catch compiled code and the last words of a crash.
        os.dup2(log, _STDOUT)
        os.dup2(log, _STDERR)
        os.close(log)
        faulthandler.enable(_STDERR, all_threads=False)
        if timeout_s is not None:
            faulthandler.dump_traceback_later(STACK_DUMP_SHARE * timeout_s, file=_STDERR)
        self._guard.begin_point()
        started, benchmark = time.perf_counter(), None
        try:
            with self._place(point, courier) as name:
                benchmark = load_benchmark(name)
                outcome = experiments.run_point(
                    benchmark, point.params, point.gpu, point.fidelity, point.check, point.accept
                )
            result = _success(outcome, time.perf_counter() - started, point.check)
            _flush()
            self.log_path.unlink()
        except BaseException as error:
            result = self._failure(error, time.perf_counter() - started)
        faulthandler.cancel_dump_traceback_later()
        if time.perf_counter() - started > LARGE_POINT_S:
            gc.collect()  # the scheduler counts on its buffers being gone
        answer = Answer(result, saw_other_code=self._guard.saw_other_code())
        if benchmark and benchmark.watch and (report := benchmark.watch.take()):
            answer.report = report
            if courier and self._mirror:
                answer.report, answer.local_files = self._mirror.settle(report)
        answer.is_worn = self._wear.is_excessive()
        return answer

    @contextmanager
    def _place(self, point: GridPoint, courier: Any) -> Iterator[str]:
        """Yields what the benchmark is found by."""
        if not (point.file and courier):
            yield point.file or point.benchmark
            return
        from orchestrator.cluster.mirror import Mirror

        self._mirror = self._mirror or Mirror(self._mirror_name, partial(_ask, courier))
        self._mirror.ask = partial(_ask, courier)
        with self._mirror.entered(point.benchmark, point.file) as file:
            yield file

    def _failure(self, error: BaseException, wall_s: float) -> Result:
        _flush()
        log = self._readable(
            take_log(str(self.log_path)) + "".join(traceback.format_exception(error))
        )
        try:
            message = self._readable(str(error))[:MAX_ERROR_LENGTH]
        except Exception:
            message = "its message cannot be shown"
        if isinstance(error, experiments.InvalidPoint):
            return Result(Status.INVALID, message, wall_s=wall_s)
        if isinstance(error, experiments.WrongResult):
            return Result(Status.WRONG_RESULT, message, verified=False, wall_s=wall_s, log=log)
        if isinstance(error, engine.CheckError):
            return Result(Status.FLAGGED, message, wall_s=wall_s, log=log, checked=False)
        return Result(Status.ERROR, f"{type(error).__name__}: {message}", wall_s=wall_s, log=log)

    def _readable(self, text: str) -> str:
        """With the paths that the user knows."""
        return storable(text.replace(self._mirror.root, "") if self._mirror else text)


def _success(outcome: experiments.Outcome, wall_s: float, is_checked: bool) -> Result:
    return Result(
        Status.OK,
        checked=is_checked or None,
        fidelity=outcome.fidelity,
        verified=outcome.verified,
        sim_ms=outcome.sim_ms,
        sampling_error=outcome.sampling_error and float(outcome.sampling_error),
        instructions=int(outcome.instructions),
        wall_s=wall_s,
        counters={name: np.asarray(value).item() for name, value in outcome.counters.items()},
    )


def _ask(courier: Any, *question: Any) -> Any:
    answer = pickle.loads(ray.get(courier.ask.remote(pickle.dumps(question))))
    if isinstance(answer, OSError):
        raise answer
    return answer


def _flush() -> None:
    with suppress(ValueError, OSError):  # the point has closed it
        sys.stdout.flush()
