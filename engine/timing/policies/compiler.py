"""Making a policy's file into functions that the compiled model calls by address."""

import functools
import linecache
import sys
import types
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core.ccallback import CFunc
from numba.core.errors import NumbaError
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys

from engine.errors import ConfigError
from engine.gpu import GPU_POLICIES, GpuConfig
from engine.support.disk_cache import digest
from engine.support.native import pointer_viewer
from engine.support.numba_cache import NumbaCache
from engine.support.sources import digest_of_sources
from engine.timing.records import READY_WAVE

_marks_at, _waves_at = map(pointer_viewer, (np.dtype(np.int16), READY_WAVE))
carray: Any = numba.carray
function: Any = None  # each copy of a caller has a policy's own in its place


def _touch(marks: int, ways: int, way: int, line: int, is_hit: int, is_streaming: int) -> int:
    try:
        function(carray(_marks_at(marks), ways), way, line, is_hit != 0, is_streaming != 0)
    except Exception:
        return -1
    return 0


def _victim(marks: int, ways: int, line: int) -> int:
    try:
        return int(function(carray(_marks_at(marks), ways), line))
    except Exception:
        return -1


def _choose(waves: int, count: int) -> int:
    try:
        return int(function(carray(_waves_at(waves), count)))
    except Exception:
        return -1


_CALLERS: dict[str, Callable[..., int]] = {"touch": _touch, "victim": _victim, "choose": _choose}


def addresses_of(gpu: GpuConfig, name: str) -> list[int]:
    """Those of the functions of one of GPU_POLICIES. They return -1 in place of an exception."""
    chosen, functions = getattr(gpu, name), GPU_POLICIES[name].functions
    if chosen in GPU_POLICIES[name].shipped:
        path = Path(__file__).with_name(f"{chosen}.py")
        source = path.read_text(encoding="utf-8")
    elif chosen.source is None:
        raise ConfigError(f"gpu.{name}: cannot read {chosen.path}, which the stored GPU names")
    else:
        path, source = chosen.path, chosen.source
    try:
        return [_compiled(source, str(path), each).address for each in functions]
    except Exception as error:
        reason = str(error) if isinstance(error, NumbaError) else repr(error)
        raise ConfigError(f"gpu.{name}: numba cannot compile {chosen}: {reason}") from None


@functools.cache
def _module(source: str, path: str) -> types.ModuleType:
    """Every function in it is compiled, and checks its indices, whether it is decorated or not."""
    module = types.ModuleType(f"wavesweep_policy_{digest(source)}")
    sys.modules[module.__name__] = module
    linecache.cache[path] = (len(source), None, source.splitlines(keepends=True), path)
    exec(compile(source, path, "exec"), vars(module))
    for name, value in list(vars(module).items()):
        plain = getattr(value, "py_func", value)
        if isinstance(plain, types.FunctionType) and plain.__module__ == module.__name__:
            setattr(module, name, numba.njit(boundscheck=True)(plain))
    return module


@functools.cache
def _compiled(source: str, path: str, name: str) -> Any:
    module, code = _module(source, path), _CALLERS[name].__code__
    caller = types.FunctionType(code, globals() | {"function": getattr(module, name)})
    caller.__qualname__ = f"{module.__name__}_{name}"  # machine code is found by its name
    signature = ((numba.int64,) * code.co_argcount, numba.int64)
    compiled: Any = CFunc(caller, signature, locals={}, options={})
    compiled._cache = NumbaCache(caller, digest_of_sources(Path(__file__)))
    rtsys.initialize(cpu_target.target_context)  # code from the cache may allocate arrays
    compiled.compile()
    return compiled
