"""Keeping in our cache what numba compiles by itself, which is the policies.

Numba's own cache notices edits to a function's own file only, fails on a damaged file or a full
disk, and before it reads imports all that it can compile, which is a third of our start-up.
"""

import pickle
import sys
from collections.abc import Callable
from typing import Any

import llvmlite
import numba
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps

from engine.support import disk_cache

_SECTION = "numba"


class NumbaCache(NullCache):
    """`sources` is a digest of all the code that goes into the function."""

    def __init__(self, function: Callable[..., Any], sources: str) -> None:
        self._identity = (
            sources,
            f"{function.__module__} {function.__qualname__} {function.__code__.co_firstlineno}",
            f"{sys.version} {numba.__version__} {llvmlite.__version__}",
            str(numba.config.BOUNDSCHECK),  # type: ignore[attr-defined]
        )

    def load_overload(self, signature: Any, context: Any) -> Any:
        data = disk_cache.read(_SECTION, self._key(signature, context))
        return data and CompileResult._rebuild(context, *pickle.loads(data))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if not compiled.library.has_dynamic_globals:  # addresses of this process
            key = self._key(signature, compiled.target_context)
            disk_cache.write(dumps(compiled._reduce()), _SECTION, key)

    def _key(self, signature: Any, context: Any) -> str:
        return disk_cache.digest(*self._identity, f"{signature} {context.codegen().magic_tuple()}")
