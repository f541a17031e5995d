"""The `ui` command: MLflow's UI on loopback, with a private link straight to the runs."""

import argparse
import os
import shlex
import signal
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from typing import Any

from orchestrator.cluster.ray_runtime import LOOPBACK, private_folder
from orchestrator.config.overrides import split_override
from orchestrator.errors import EXIT_OK, BadInput, SweepError
from orchestrator.passwords import without_password
from orchestrator.terminal import stopping_with
from orchestrator.tracking.client import open_client
from orchestrator.tracking.doorway import Doorway
from orchestrator.tracking.uri import data_folder, database_file, resolve_uri
from orchestrator.tracking.views import sweeps_page

DEFAULT_PORT = 5000
OVERRIDES = {"mlflow.tracking_uri": "", "mlflow.experiment": ""}


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="wavesweep ui", description="Browse the sweeps in MLflow until Ctrl-C."
    )
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help=" or ".join(OVERRIDES))
    parser.add_argument("--port", type=int, help=f"default: {DEFAULT_PORT}, or any free one")
    options = parser.parse_intermixed_args(arguments)
    chosen = OVERRIDES | dict(map(split_override, options.overrides))
    if unknown := chosen.keys() - OVERRIDES.keys():
        parser.error(f"unknown key '{min(unknown)}'; ui takes {' and '.join(OVERRIDES)}")
    uri = resolve_uri(chosen["mlflow.tracking_uri"] or None)
    database = database_file(uri)
    if chosen["mlflow.tracking_uri"] and database and not database.exists():
        raise BadInput(f"there is no MLflow store at {database}")
    try:
        client, experiment_id = open_client(uri, chosen["mlflow.experiment"])
        page = f"/{sweeps_page(client, experiment_id)}"
    except Exception as error:
        raise SweepError(without_password(f"cannot open MLflow at {uri}: {error}")) from error
    if uri.startswith(("http://", "https://")):
        print(f"The runs are at {without_password(uri).rstrip('/')}{page}")
    else:
        with private_folder() as folder, _open_doorway(options.port, f"{folder}/mlflow") as doorway:
            _serve(uri, doorway, page)
    return EXIT_OK


def _open_doorway(wanted: int | None, socket_path: str) -> Doorway:
    for port in [DEFAULT_PORT, 0] if wanted is None else [wanted]:
        with suppress(OSError, OverflowError):
            return Doorway((LOOPBACK, port), socket_path)
    raise BadInput(f"port {wanted} is not free")


def _serve(uri: str, doorway: Doorway, page: str) -> None:
    command = [sys.executable, "-P", "-m", "mlflow", "ui", "--workers", "1"]
    command += ["--uvicorn-opts", shlex.join(["--uds", doorway.socket_path])]
    environment = os.environ | {
        "MLFLOW_BACKEND_STORE_URI": uri,  # anyone can read a command line
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    }
    with (
        tempfile.TemporaryFile("w+", errors="replace") as log,
        stopping_with(signal.default_int_handler),
    ):
        options: dict[str, Any] = {"cwd": data_folder(), "stdout": log, "stderr": log}
        server = subprocess.Popen(command, env=environment, process_group=0, **options)
        try:
            while server.poll() is None and not _is_listening(doorway):
                time.sleep(0.1)
            if server.poll() is None:
                threading.Thread(target=doorway.serve_forever, daemon=True).start()
                link = f"http://{LOOPBACK}:{doorway.server_port}{doorway.prefix}{page}"
                print(f"The runs are at {link}")
                print("The link is the key, so keep it to yourself. Ctrl-C stops.", flush=True)
            server.wait()
            log.seek(0)
            raise SweepError(f"MLflow's server stopped:\n{without_password(log.read())[-2000:]}")
        except KeyboardInterrupt:
            pass
        finally:
            with suppress(ProcessLookupError):
                os.killpg(server.pid, signal.SIGTERM)
            server.wait()


def _is_listening(doorway: Doorway) -> bool:
    try:
        doorway.connect().close()
    except OSError:
        return False
    return True
