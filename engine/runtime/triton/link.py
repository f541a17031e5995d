"""The line between `wavesweep exec` and each Python under it. Settings go down; launches go up."""

import contextlib
import dataclasses
import os
import socket
import threading
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from engine.profile.timeline import Span
from engine.runtime.ledger import Ledger
from engine.runtime.settings import Settings
from engine.support.listener import Listener

SOCKET_VARIABLE = "WAVESWEEP_TRITON_SOCKET"  # startup/sitecustomize.py reads it too


class Collector:
    """The end in `exec`, which enters what it hears in the ledger."""

    def __init__(self, settings: Settings, ledger: Ledger) -> None:
        self._settings, self._ledger = settings, ledger
        self._readers: dict[socket.socket, threading.Thread] = {}
        self._listener = Listener(self._read)

    def environment(self) -> dict[str, str]:
        """The variables to set for a command whose Pythons are to call."""
        folders = [str(Path(__file__).with_name("startup")), os.environ.get("PYTHONPATH")]
        path = os.pathsep.join(filter(None, folders))
        return {"PYTHONPATH": path, SOCKET_VARIABLE: self._listener.name}

    def close(self) -> None:
        """Returns when all that was sent so far is in the ledger."""
        self._listener.close()
        for line, reader in list(self._readers.items()):
            with contextlib.suppress(OSError):
                line.shutdown(socket.SHUT_RD)
            reader.join()

    def _read(self, line: socket.socket, pid: int) -> None:
        self._readers[line] = threading.current_thread()
        ledger, origin_us = self._ledger, self._ledger.end_us
        with line, Connection(os.dup(line.fileno())) as messages:
            with contextlib.suppress(EOFError, OSError):
                messages.send(self._settings)
                while True:
                    match messages.recv():
                        case "add", dispatch:  # its timestamps follow the last program's
                            end_us = origin_us + dispatch.end_us
                            ledger.add(dataclasses.replace(dispatch, end_us=end_us))
                        case "record", Span() as span:
                            end_us = origin_us + span.end_us
                            ledger.record(dataclasses.replace(span, end_us=end_us, process=pid))
                        case "running", *progress:
                            ledger.running = tuple(progress)
                        case method, *arguments:
                            getattr(ledger, method)(*arguments)
            del self._readers[line]


class Link:
    """The end in a program. One that outlives `exec` goes on, unheard."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._connect()

    def tell(self, *message: Any) -> None:
        """A method of the ledger, and its arguments."""
        with contextlib.suppress(EOFError, OSError):
            if self._pid != os.getpid():
                self._connect()
            with self._lock:
                self._messages.send(message)

    def _connect(self) -> None:
        with socket.socket(socket.AF_UNIX) as line:
            line.setblocking(True)  # whatever default the program has set
            line.connect(f"\0{self._name}")
            self._messages = Connection(line.detach())
        self._pid, self._lock = os.getpid(), threading.Lock()
        self.settings: Settings = self._messages.recv()
