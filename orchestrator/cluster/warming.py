"""Getting a node's cache ready for points. As a program, it compiles the engine."""

import gc
import importlib
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from types import ModuleType

import engine
from engine.support.disk_cache import cache_folder, digest
from orchestrator.processes import start_module

WARM_UP_KERNEL = """
#include <hip/hip_runtime.h>
extern "C" __global__ void warm_up(float* x) { x[threadIdx.x] += 1.0f; }
"""


@contextmanager
def head_start(code_digest: str) -> Iterator[None]:
    """Compiles the engine while Ray starts, if no actor of this machine has run that code."""
    with ExitStack() as cleanup:
        with suppress(OSError):  # the actors can do without
            if not _marker(code_digest).exists():
                quiet = subprocess.DEVNULL
                child = start_module(__name__, stdin=quiet, stdout=quiet, stderr=quiet)
                cleanup.enter_context(child)
                cleanup.callback(child.kill)
        yield


def warm_up(code_digest: str) -> None:
    """Loads the engine. One actor of the node compiles what is missing, beside the head start."""
    from filelock import FileLock  # not for the driver, as it is slow to import

    gc.disable()  # loading makes many lasting objects, which would slow every collection
    _import_engine()
    with suppress(OSError):  # without a cache, each must
        marker = _marker(code_digest)
        with FileLock(marker.with_suffix(".lock")):
            if not marker.exists():
                _load_all()
            marker.touch()
    _load_all()
    gc.freeze()
    gc.enable()


def _marker(code_digest: str) -> Path:
    return cache_folder("warm") / digest(code_digest, sys.version)


def _import_engine() -> ModuleType:
    """Returns the module that knows of its entry points."""
    importlib.import_module("engine.runtime.sampled_executor")
    return importlib.import_module("engine.support.entry_points")


def _load_all() -> None:
    _launch("functional")  # first, as the head start is busy with the timing model
    _import_engine().load_declared()
    _launch("full")
    _launch("sampled")


def _launch(fidelity: str) -> None:
    gpu = engine.Device("mi300a", fidelity=fidelity)
    kernel = gpu.compile(WARM_UP_KERNEL)["warm_up"]
    kernel.launch(grid=(1,), block=(64,), args=[gpu.zeros(64, "float32")])


if __name__ == "__main__":
    gc.disable()
    _import_engine().load_declared()
    os._exit(0)  # unloading it all would take the actors' time
