"""Serving the HIP calls of any number of programs, each thread of which has a socket."""

import contextlib
import os
import secrets
import socket
import struct
import threading
from collections.abc import Callable
from typing import Any

from engine.gpu import GpuConfig
from engine.runtime.hip.connection import SOCKET_VARIABLE
from engine.runtime.hip.library import NAME, library_folder
from engine.runtime.ledger import Ledger

_CREDENTIALS = struct.Struct("3i")


class Server:
    """Listens from when it is made. The simulator is loaded when the first program calls."""

    def __init__(self, gpu: GpuConfig, fidelity: str, padding: int, ledger: Ledger) -> None:
        self._arguments = (gpu, fidelity, padding, ledger)
        self._folder = library_folder()
        self._name = f"wavesweep-{secrets.token_hex(12)}"
        self._listener = socket.socket(socket.AF_UNIX)
        self._listener.bind(f"\0{self._name}")
        self._listener.listen(socket.SOMAXCONN)
        self._programs: Any = None
        _in_background(self._accept)

    def environment(self) -> dict[str, str]:
        """The variables to set for a command whose programs are to find this server."""
        # Preloading puts our clocks ahead of the C library's. Only the search path may hold spaces.
        ours = {
            "LD_PRELOAD": NAME,
            "LD_LIBRARY_PATH": str(self._folder),
            "ASAN_OPTIONS": "verify_asan_link_order=0",
        }
        if " " not in str(self._folder):
            ours["LD_PRELOAD"] = str(self._folder / NAME)
        joined = {
            name: ":".join(filter(None, [value, os.environ.get(name)]))
            for name, value in ours.items()
        }
        return joined | {SOCKET_VARIABLE: self._name}

    def close(self) -> None:
        """A program that is still running fails at its next call."""
        self._listener.shutdown(socket.SHUT_RDWR)
        if self._programs:
            self._programs.end()

    def _accept(self) -> None:
        with self._listener, contextlib.suppress(OSError):
            while True:
                line, _ = self._listener.accept()
                peer = line.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, _CREDENTIALS.size)
                pid, user, _ = _CREDENTIALS.unpack(peer)
                if user != os.geteuid():
                    line.close()
                    continue
                if self._programs is None:
                    from engine.runtime.hip.programs import Programs

                    self._programs = Programs(*self._arguments)
                _in_background(self._programs.serve, line, pid)


def _in_background(function: Callable[..., None], *arguments: object) -> None:
    threading.Thread(target=function, args=arguments, daemon=True).start()
