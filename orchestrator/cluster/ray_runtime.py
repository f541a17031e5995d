"""Starting an embedded Ray that stays on loopback, or joining a cluster."""

import importlib
import io
import logging
import operator
import os
import secrets
import signal
import socket
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout, suppress
from importlib.metadata import version
from typing import Any
from unittest import mock
from urllib.parse import urlsplit

import psutil

from engine.support.cores import usable_cores
from engine.support.imports import without
from orchestrator.errors import BadInput, PoolError
from orchestrator.terminal import say

LOOPBACK = "127.0.0.1"
CONNECT_TIMEOUT_S = 5
NODE_POLL_S = 0.02
START_ATTEMPTS = 3
# Ray adds up to 68 bytes to its folder's path, and the path of a socket may have 103.
MAX_TEMP_ROOT_LENGTH = 12

QUIET_ENVIRONMENT = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # Under `uv run`, Ray would copy the working directory and build a new environment in it.
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
}
EMBEDDED_ENVIRONMENT = {
    # Despite its name, this is what stops Ray from swapping loopback for the LAN address.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_AUTH_MODE": "token",
    # Without a dashboard, nothing reads these.
    "RAY_enable_metrics_collection": "0",
    "RAY_task_events_report_interval_ms": "0",
    # At Ray's default of 15, other jobs on the machine would starve points into their timeouts.
    "RAY_worker_niceness": "0",
    # An actor has one core, and idle BLAS threads would spin on the others.
    "OPENBLAS_NUM_THREADS": "1",
}


@contextmanager
def connected(
    address: str | None, cpus: int | None, must_stop: Callable[[], bool]
) -> Iterator[None]:
    """Connects this process to the cluster at `address`, or to a new Ray with `cpus` cores."""
    os.environ.update(QUIET_ENVIRONMENT)
    if not address:
        confine_to_loopback()
    with ExitStack() as cleanup:
        # Ray would print a paragraph for every dead actor, which the sweep reports in a line.
        cleanup.enter_context(redirect_stdout(io.StringIO()))
        with _keeping_sigterm_handler(), without("aiohttp", "pydantic"):
            if address:
                _join(address, cleanup)
            else:
                cleanup.enter_context(_start_patiently(cpus or usable_cores(), must_stop))
        yield


def _start_patiently(cpus: int, must_stop: Callable[[], bool]) -> ExitStack:
    """On a loaded machine, Ray can miss its own deadlines."""
    attempts = 0
    while True:
        attempts += 1
        earlier = set(psutil.Process().children())
        try:
            with ExitStack() as cleanup:
                _join(_start_embedded(cpus, cleanup), cleanup, _node_ip_address=LOOPBACK)
                return cleanup.pop_all()
        except PoolError as error:
            for child in set(psutil.Process().children()) - earlier:
                with suppress(psutil.Error):  # a node that failed half way has no owner
                    for process in (*child.children(recursive=True), child):
                        process.kill()
            if attempts == START_ATTEMPTS or must_stop():
                raise
            say(f"{str(error).splitlines()[0]} Trying again.")


def confine_to_loopback() -> None:
    """Makes any Ray that this process starts listen on loopback and contact nothing outside."""
    if "ray" not in sys.modules:
        os.environ.update(QUIET_ENVIRONMENT | EMBEDDED_ENVIRONMENT)
        os.environ["RAY_AUTH_TOKEN"] = secrets.token_hex(32)
    constants = _private("ray._private.ray_constants", "ENABLE_RAY_CLUSTER")
    if constants.ENABLE_RAY_CLUSTER:
        raise PoolError(
            "ray was imported before the sweep could confine it to loopback. "
            "Use orchestrator.run_sweep, or pass ray.address to use a Ray of your own."
        )
    # The API server queries cloud metadata even with the dashboard off.
    node = _private("ray._private.node", "Node.start_api_server")
    node.Node.start_api_server = lambda node, **options: None


def _private(module_name: str, attribute: str) -> Any:
    """A module of Ray's that holds a hook without which Ray would not stay on loopback."""
    try:
        module = importlib.import_module(module_name)
        operator.attrgetter(attribute)(module)
    except (ImportError, AttributeError):
        raise PoolError(
            f"Ray {version('ray')} has no {module_name}.{attribute}, so it cannot be kept on "
            "loopback. Install a version that wavesweep supports, or pass ray.address."
        ) from None
    return module


def check_reachable(address: str) -> None:
    """Refuses a wrong address at once, where Ray would retry for minutes."""
    if address == "auto":
        return
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        if parts.hostname is None or parts.port is None:
            raise ValueError("expected HOST:PORT or auto")
        socket.create_connection((parts.hostname, parts.port), CONNECT_TIMEOUT_S).close()
    except (OSError, ValueError) as error:
        raise BadInput(f"ray.address: no Ray cluster at {address}: {error}") from error


def private_folder() -> tempfile.TemporaryDirectory[str]:
    """Its path is short enough for sockets."""
    root = tempfile.gettempdir()
    root = root if len(root) <= MAX_TEMP_ROOT_LENGTH else "/tmp"
    return tempfile.TemporaryDirectory(prefix="wavesweep-", dir=root, ignore_cleanup_errors=True)


@contextmanager
def _keeping_sigterm_handler() -> Iterator[None]:
    """ray.init installs a handler that exits on the spot."""
    handler = signal.getsignal(signal.SIGTERM)
    try:
        yield
    except SystemExit:
        signal.signal(signal.SIGTERM, handler)
        signal.raise_signal(signal.SIGTERM)
        raise PoolError("Ray was terminated while it started") from None
    finally:
        signal.signal(signal.SIGTERM, handler)


def _start_embedded(cpus: int, cleanup: ExitStack) -> str:
    """Returns its address. Unlike ray.init, a Cluster can leave out the autoscaler and the log
    forwarder, which have nothing to do here and cost seconds to start and stop."""
    from ray.cluster_utils import Cluster

    # Ray opens its folder to everybody, so that lies within a private one.
    folder = os.path.join(cleanup.enter_context(private_folder()), "r")
    os.mkdir(folder)
    cleanup.enter_context(mock.patch.dict(os.environ, RAY_TMPDIR=folder))
    cluster = Cluster()
    cleanup.callback(cluster.shutdown)
    # Ray's processes inherit this. When the terminal goes, the driver stops them in good order.
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGHUP])
    try:
        cleanup.enter_context(_noticing_the_node_promptly())
        cluster.add_node(
            num_cpus=cpus,
            num_gpus=0,
            resources={"TPU": 0},  # counting them queries cloud metadata
            object_store_memory=100 * 2**20,
            node_ip_address=LOOPBACK,
            include_dashboard=False,
            include_log_monitor=False,
            no_monitor=True,
        )
    except Exception as error:
        raise PoolError(f"Ray did not start: {error}") from error
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    return cluster.address


@contextmanager
def _noticing_the_node_promptly() -> Iterator[None]:
    """Ray looks for a new node once a second. Should this hook fail, it just goes on doing so."""
    services = importlib.import_module("ray._private.services")

    def get_node(address: str, *more: Any, **options: Any) -> Any:
        with suppress(Exception):
            client = importlib.import_module("ray._raylet").GcsClient(address=address)
            deadline = time.monotonic() + CONNECT_TIMEOUT_S
            while not client.get_all_node_info(CONNECT_TIMEOUT_S) and time.monotonic() < deadline:
                time.sleep(NODE_POLL_S)
        return own(address, *more, **options)

    own: Any = getattr(services, "get_node", None)
    with mock.patch.object(services, "get_node", get_node, create=True):
        yield


def _join(address: str, cleanup: ExitStack, **own: Any) -> None:
    import ray

    cleanup.callback(ray.shutdown)
    try:
        ray.init(address=address, log_to_driver=False, logging_level=logging.ERROR, **own)
        ray.put(None)  # sets up serialising, which would import pydantic later
    except Exception as error:
        raise PoolError(f"cannot join the Ray cluster at {address}: {error}") from error
