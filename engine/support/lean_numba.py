"""Compiling functions that only other compiled functions call.

Numba would optimise each and make machine code for it, and then again for each of its callers, and
for each constant that it is called with. Here they stay LLVM IR until an entry point links them.
"""

import copy
from collections.abc import Callable
from typing import Any

from numba import types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.registry import CPUDispatcher


class _Unfinished(JITCodeLibrary):
    @property
    def codegen(self) -> Any:
        """There is no machine code in which to note an environment."""
        codegen = copy.copy(self._codegen)
        codegen.set_env = lambda name, environment: None  # type: ignore[attr-defined]
        return codegen

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _Compiler(Compiler):
    def compile_extra(self, function: Callable[..., Any]) -> Any:
        self.state.library = _Unfinished(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


class _Dispatcher(CPUDispatcher):
    def get_call_template(self, arguments: Any, keywords: Any) -> Any:
        return super().get_call_template([types.unliteral(each) for each in arguments], keywords)


def callee(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    options |= dict(nopython=True, no_cpython_wrapper=True, no_cfunc_wrapper=True, no_rewrites=True)
    return lambda function: _Dispatcher(function, {}, options, pipeline_class=_Compiler)
