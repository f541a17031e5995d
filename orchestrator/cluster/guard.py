"""Checking in an actor that points use the code and the compiler that the sweep began with."""

import importlib.util
import os
import sys
from contextlib import suppress
from typing import Any

from engine.errors import CompileError
from engine.loader import compile_cache
from engine.loader.toolchain import COMPILE_EVENT
from experiments.kit import hooks
from experiments.kit.watch import Kind, signature
from orchestrator.cluster.messages import Briefing
from orchestrator.cluster.sources import COMPILER_VARIABLE, compiler_identity


class Guard:
    def __init__(self, briefing: Briefing) -> None:
        self._briefing = briefing
        self._opened: list[Any] = list(briefing.signatures)  # whatever the actor has imported
        self._setting = briefing.compiler_setting or os.environ.get(COMPILER_VARIABLE, "")
        if self._setting:  # a script can stay the same while the compiler that it starts changes
            compile_cache.scope = briefing.compiler
        sys.addaudithook(self._hear)

    def begin_point(self) -> None:
        if os.environ.get(COMPILER_VARIABLE, "") != self._setting:
            os.environ[COMPILER_VARIABLE] = self._setting

    def saw_other_code(self) -> bool:
        """Since the last call."""
        opened, self._opened = self._opened, []
        signatures = self._briefing.signatures
        paths = signatures.keys() & set(map(_source_of, opened))
        return any(signature(path) != signatures[path] for path in paths)

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            self._opened.append(arguments[0])
        elif event == "subprocess.Popen":  # it may be our own hipcc
            self._opened += self._briefing.signatures
        elif event == COMPILE_EVENT:
            watch = hooks.current_watch()
            with hooks.unwatched():
                if watch and os.environ.get(COMPILER_VARIABLE, "") != self._setting:
                    watch.notice(Kind.FILE, os.path.abspath(arguments[0]))  # the benchmark's choice
                elif (own := compiler_identity()) != self._briefing.compiler:
                    raise CompileError(
                        f"the sweep's compiler is {self._briefing.compiler}, and this worker has "
                        f"{own}. Give the driver a {COMPILER_VARIABLE} that all nodes have."
                    )


def _source_of(opened: Any) -> str | None:
    path = hooks.absolute(opened)
    if path and path.endswith(".pyc"):
        with suppress(ValueError):
            return importlib.util.source_from_cache(path)
    return path
