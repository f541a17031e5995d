"""The `ui` command: MLflow's UI on loopback, with a link straight to the runs."""

import argparse
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress

from orchestrator.errors import EXIT_OK, BadInput, SweepError
from orchestrator.ray_runtime import LOOPBACK
from orchestrator.tracking.client import open_client
from orchestrator.tracking.uri import database_file, resolve_uri, without_password

DEFAULT_PORT = 5000
OVERRIDES = {"mlflow.tracking_uri": "", "mlflow.experiment": "wavesweep"}


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="python -m orchestrator ui", description="Browse the sweeps in MLflow until Ctrl-C."
    )
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help=" or ".join(OVERRIDES))
    parser.add_argument("--port", type=int, help=f"default: {DEFAULT_PORT}, or any free one")
    options = parser.parse_intermixed_args(arguments)
    chosen = OVERRIDES | dict(text.partition("=")[::2] for text in options.overrides)
    if unknown := chosen.keys() - OVERRIDES.keys():
        parser.error(f"unknown key '{min(unknown)}'; ui takes {' and '.join(OVERRIDES)}")
    uri = resolve_uri(chosen["mlflow.tracking_uri"] or None)
    database = database_file(uri)
    if chosen["mlflow.tracking_uri"] and database and not database.exists():
        raise BadInput(f"there is no MLflow store at {database}")
    try:
        _, experiment_id = open_client(uri, chosen["mlflow.experiment"])
    except Exception as error:
        raise SweepError(without_password(f"cannot open MLflow at {uri}: {error}")) from error
    page = f"/#/experiments/{experiment_id}/runs?workflowType=machine_learning"
    if uri.startswith(("http://", "https://")):
        print(f"The runs are at {without_password(uri).rstrip('/')}{page}")
    else:
        _serve(uri, _free_port(options.port), page)
    return EXIT_OK


def _free_port(wanted: int | None) -> int:
    for port in [DEFAULT_PORT, 0] if wanted is None else [wanted]:
        with suppress(OSError, OverflowError), socket.create_server((LOOPBACK, port)) as probe:
            return probe.getsockname()[1]
    raise BadInput(f"port {wanted} is not free")


def _serve(uri: str, port: int, page: str) -> None:
    command = [sys.executable, "-m", "mlflow", "ui", "--backend-store-uri", uri, "--workers", "1"]
    command += ["--host", LOOPBACK, "--port", str(port)]
    environment = os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    signal.signal(signal.SIGHUP, signal.default_int_handler)
    with tempfile.TemporaryFile("w+") as log:
        server = subprocess.Popen(command, env=environment, stdout=log, stderr=log, process_group=0)
        try:
            while server.poll() is None and not _is_listening(port):
                time.sleep(0.1)
            if server.poll() is None:
                print(f"The runs are at http://{LOOPBACK}:{port}{page}\nCtrl-C stops.", flush=True)
            server.wait()
            log.seek(0)
            raise SweepError(f"MLflow's server stopped:\n{without_password(log.read()[-2000:])}")
        except KeyboardInterrupt:
            os.killpg(server.pid, signal.SIGTERM)
            server.wait()


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0
