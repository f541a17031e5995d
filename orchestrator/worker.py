"""Running points inside an actor, with everything they print kept in a log."""

import faulthandler
import gc
import os
import sys
import time
import traceback
from pathlib import Path
from typing import Any

import numpy as np
import ray
from filelock import FileLock

import engine
import experiments
from engine.disk_cache import cache_folder, digest
from orchestrator.actor import read_log
from orchestrator.point import Point, Result, Status
from orchestrator.sources import code_digest, load_benchmark

WARM_UP_KERNEL = """
#include <hip/hip_runtime.h>
extern "C" __global__ void warm_up(float* x) { x[threadIdx.x] += 1.0f; }
"""
MAX_ERROR_LENGTH = 2000
LARGE_POINT_S = 0.5
# The stack of a stuck point is logged at this share of its time, just before it is killed.
STACK_DUMP_SHARE = 0.9


class Worker:
    def __init__(self, root: Path) -> None:
        self._root = root
        node: Any = ray._private.worker._global_node
        self.log_path = Path(node.get_logs_dir_path(), f"wavesweep-point-{os.getpid()}.log")
        self._log = os.open(self.log_path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
        # At the level of descriptors, to catch compiled code and the last words of a crash.
        os.dup2(self._log, 1)
        os.dup2(self._log, 2)
        faulthandler.enable(self._log, all_threads=False)

    def warm_up(self) -> None:
        """Loads the compiled engine. If there is none, one actor of the node compiles it."""
        compiled = cache_folder("warm") / digest(code_digest(), str(self._root), sys.version)
        with FileLock(compiled.with_suffix(".lock")):
            if not compiled.exists():
                _launch_once()
                compiled.touch()
        # Loading makes many lasting objects, which would slow every collection.
        gc.disable()
        _launch_once()
        gc.freeze()
        gc.enable()

    def run(self, point: Point, timeout_s: float | None) -> Result:
        os.ftruncate(self._log, 0)
        if timeout_s is not None:
            faulthandler.dump_traceback_later(STACK_DUMP_SHARE * timeout_s, file=self._log)
        started = time.perf_counter()
        try:
            name = self._root / point.file if point.file else point.benchmark
            benchmark = load_benchmark(name)
            outcome = experiments.run_point(benchmark, point.params, point.gpu, point.fidelity)
        except Exception as error:
            return self._failure(error, time.perf_counter() - started)
        finally:
            faulthandler.cancel_dump_traceback_later()
            sys.stdout.flush()
            if time.perf_counter() - started > LARGE_POINT_S:
                gc.collect()  # the scheduler counts on its buffers being gone
        return Result(
            Status.OK,
            fidelity=outcome.fidelity,
            verified=outcome.verified,
            sim_ms=outcome.sim_ms,
            instructions=int(outcome.instructions),
            wall_s=time.perf_counter() - started,
            counters={name: np.asarray(value).item() for name, value in outcome.counters.items()},
        )

    def _failure(self, error: Exception, wall_s: float) -> Result:
        sys.stdout.flush()
        log = read_log(str(self.log_path)) + "".join(traceback.format_exception(error))
        message = str(error)[:MAX_ERROR_LENGTH]
        if isinstance(error, experiments.InvalidPoint):
            return Result(Status.INVALID, message, wall_s=wall_s)
        if isinstance(error, experiments.WrongResult):
            return Result(Status.WRONG_RESULT, message, verified=False, wall_s=wall_s, log=log)
        return Result(Status.ERROR, f"{type(error).__name__}: {message}", wall_s=wall_s, log=log)


def _launch_once() -> None:
    for fidelity in ("functional", "full", "sampled"):
        gpu = engine.Device("mi300a", fidelity=fidelity)
        kernel = gpu.compile(WARM_UP_KERNEL)["warm_up"]
        kernel.launch(grid=(1,), block=(64,), args=[gpu.zeros(64, np.float32)])
