"""Timing a call in this process, a call in a new one, and a whole command."""

import multiprocessing
import os
import resource
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import NamedTuple, TypeVar
from unittest import mock

import psutil

from engine.support.thread_count import THREADS_VARIABLE

ROOT = Path(__file__).parents[2]
MB = 1e6
_POLL_SECONDS = 0.01

Result = TypeVar("Result")


class Cost(NamedTuple):
    wall_seconds: float
    peak_bytes: int  # resident, without child processes


def on_threads(count: int) -> AbstractContextManager[object]:
    return mock.patch.dict(os.environ, {THREADS_VARIABLE: str(count)})


def cpu_seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The least CPU time of some calls on one thread, with the compilers that they run."""
    times = []
    for _ in range(repeats):
        started = _cpu_clock()
        with on_threads(1):
            work()
        times.append(_cpu_clock() - started)
    return min(times)


def _cpu_clock() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def in_new_process(function: Callable[[], Result], **environment: str) -> Result:
    """For settings that numba and the engine read only once."""
    spawn = multiprocessing.get_context("spawn")
    with mock.patch.dict(os.environ, environment), ProcessPoolExecutor(1, spawn) as process:
        return process.submit(function).result()


@contextmanager
def empty_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


def run_module(folder: Path, *arguments: str, status: int = 0) -> Cost:
    """Run `python -m ARGUMENTS` in a folder. Any other exit status ends the measurements."""
    command = [sys.executable, "-m", *arguments]
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    with tempfile.TemporaryFile("w+") as log:
        started = time.perf_counter()
        process = psutil.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
        peak_bytes = 0
        while process.poll() is None:
            peak_bytes = max(peak_bytes, process.memory_info().rss)
            time.sleep(_POLL_SECONDS)
        seconds = time.perf_counter() - started
        if process.returncode != status:
            log.seek(0)
            sys.exit(f"{' '.join(command)} exited with {process.returncode}:\n{log.read()}")
    return Cost(seconds, peak_bytes)


def warm_seconds(folder: Path, *arguments: str, status: int = 0) -> float:
    """The wall time of the faster of two runs, of which the first fills the caches."""
    return min(run_module(folder, *arguments, status=status).wall_seconds for _ in range(2))
