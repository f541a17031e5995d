"""A socket at which this user's other processes on this machine can call."""

import contextlib
import os
import secrets
import socket
import struct
import threading
from collections.abc import Callable

_CREDENTIALS = struct.Struct("3i")


class Listener:
    """Calls `serve(line, pid)` for each caller, on a thread of its own. `name` is abstract."""

    def __init__(self, serve: Callable[[socket.socket, int], None]) -> None:
        self.name = f"wavesweep-{secrets.token_hex(12)}"
        self._socket = socket.socket(socket.AF_UNIX)
        self._socket.bind(f"\0{self.name}")
        self._socket.listen(socket.SOMAXCONN)
        threading.Thread(target=self._accept, args=[serve], daemon=True).start()

    def close(self) -> None:
        self._socket.shutdown(socket.SHUT_RDWR)

    def _accept(self, serve: Callable[[socket.socket, int], None]) -> None:
        with self._socket, contextlib.suppress(OSError):
            while True:
                line, _ = self._socket.accept()
                peer = line.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, _CREDENTIALS.size)
                pid, user, _ = _CREDENTIALS.unpack(peer)
                if user == os.geteuid():
                    threading.Thread(target=serve, args=[line, pid], daemon=True).start()
                else:
                    line.close()
