"""Serving the HIP calls of any number of programs, each thread of which has a socket."""

import os
import socket
import threading
from typing import Any

from engine.runtime.hip.connection import SOCKET_VARIABLE
from engine.runtime.hip.library import NAME, library_folder
from engine.runtime.ledger import Ledger
from engine.runtime.settings import Settings
from engine.support.listener import Listener


class Server:
    """Listens from when it is made. The simulator is loaded when the first program calls."""

    def __init__(self, settings: Settings, ledger: Ledger) -> None:
        self._arguments = (settings, ledger)
        self._folder = library_folder()
        self._programs: Any = None
        self._lock = threading.Lock()
        self._listener = Listener(self._admit)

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
        return joined | {SOCKET_VARIABLE: self._listener.name}

    def close(self) -> None:
        """A program that is still running fails at its next call."""
        self._listener.close()
        if self._programs:
            self._programs.end()

    def _admit(self, line: socket.socket, pid: int) -> None:
        with self._lock:
            if self._programs is None:
                from engine.runtime.hip.programs import Programs

                self._programs = Programs(*self._arguments)
        self._programs.serve(line, pid)
