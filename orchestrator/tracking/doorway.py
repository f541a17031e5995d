"""A port on loopback that passes on only those requests whose path starts with a secret.

MLflow's server, which has no login, listens behind it on a socket in a private folder. A cookie
would not do: browsers send it to every port of the host, and so to other users' servers.
"""

import hmac
import secrets
import shutil
import socket
from contextlib import closing, suppress
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from orchestrator.passwords import KEY_PREFIX

_OWN_HEADERS = ("connection", "transfer-encoding", "referrer-policy")


class Doorway(ThreadingHTTPServer):
    request_queue_size = 128  # the page loads its scripts all at once

    def __init__(self, address: tuple[str, int], socket_path: str) -> None:
        super().__init__(address, _Handler)
        self.socket_path = socket_path
        self.prefix = f"/{KEY_PREFIX}{secrets.token_hex(16)}"

    def server_bind(self) -> None:
        """Without the look-up of the host's name that its parent makes."""
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self.socket.bind(self.server_address)
        self.server_port = self.socket.getsockname()[1]

    def connect(self) -> HTTPConnection:
        connection = HTTPConnection("localhost")
        connection.sock = socket.socket(socket.AF_UNIX)
        try:
            connection.sock.connect(self.socket_path)
        except OSError:
            connection.close()
            raise
        return connection


class _Handler(BaseHTTPRequestHandler):
    server: Doorway

    def _pass_on(self) -> None:
        prefix = self.server.prefix
        if not hmac.compare_digest(self.path[: len(prefix) + 1].encode(), f"{prefix}/".encode()):
            self.send_error(HTTPStatus.FORBIDDEN, "Open the link that `wavesweep ui` printed")
            return
        with suppress(OSError, HTTPException, ValueError), closing(self.server.connect()) as mlflow:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            headers = {
                name: value
                for name, value in self.headers.items()
                if name.lower() not in _OWN_HEADERS
            }
            mlflow.request(self.command, self.path.removeprefix(prefix), body, headers)
            response = mlflow.getresponse()
            self.send_response_only(response.status, response.reason)
            for name, value in response.getheaders():
                if name.lower() not in _OWN_HEADERS:
                    self.send_header(name, value)
            self.send_header("Referrer-Policy", "same-origin")
            self.end_headers()
            shutil.copyfileobj(response, self.wfile)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = _pass_on

    def log_message(self, *_: Any) -> None:
        pass
