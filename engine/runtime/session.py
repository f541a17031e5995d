"""The simulated GPU as a command finds it, under `wavesweep exec` or as a sweep's benchmark."""

import os
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

from engine.loader.hipcc_options import ARCH_VARIABLE
from engine.runtime.hip.library import library_folder
from engine.runtime.hip.server import Server
from engine.runtime.ledger import Ledger
from engine.runtime.settings import Settings
from engine.runtime.triton.link import Collector
from engine.support.disk_cache import cache_folder, digest
from engine.support.files import replacing


class Session:
    """Serves a command's programs from when it is made. What they do goes into the ledger."""

    def __init__(
        self,
        ledger: Ledger,
        padding: int = 0,
        check: bool = False,
        accept: Sequence[str] = (),
        profiles: bool = False,
        timeline: bool = False,
        threads: int | None = None,
    ) -> None:
        self._arch = ledger.gpu.arch
        settings = Settings(
            ledger.gpu, ledger.fidelity, padding, check, tuple(accept), profiles, timeline, threads
        )
        if check:
            ledger.add_findings([])
        self._servers = Server(settings, ledger), Collector(settings, ledger)

    def environment(self) -> dict[str, str]:
        """All of the command's variables."""
        variables = build_environment(self._arch)
        for server in self._servers:
            variables |= server.environment()
        return variables

    def close(self) -> None:
        for server in self._servers:
            server.close()


def build_environment(arch: str) -> dict[str, str]:
    """This process's variables, with a `hipcc` and a libamdhip64 for a machine that has none."""
    libraries = [*filter(None, [os.environ.get("LIBRARY_PATH")]), str(library_folder())]
    return os.environ | {
        ARCH_VARIABLE: arch,
        "PATH": search_path(),
        "LIBRARY_PATH": os.pathsep.join(libraries),
    }


def search_path() -> str:
    return os.pathsep.join([*os.get_exec_path(), str(launcher_folder("hipcc", "hipcc"))])


def launcher_folder(name: str, subcommand: str = "") -> Path:
    """It holds a program of that name, which runs this copy of the engine."""
    root, python = shlex.quote(str(Path(__file__).parents[2])), shlex.quote(sys.executable)
    script = f'#!/bin/sh\nPYTHONPATH={root} exec {python} -P -m engine {subcommand} "$@"\n'
    folder = cache_folder("hipcc", digest(name, script))
    with replacing(folder / name) as partial_file:
        partial_file.write_bytes(os.fsencode(script))
        partial_file.chmod(0o755)
    return folder
