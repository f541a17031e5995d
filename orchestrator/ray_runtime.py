"""Starting an embedded Ray that stays on loopback, or joining a cluster."""

import logging
import os
import secrets
import signal
import socket
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from urllib.parse import urlsplit

from orchestrator.errors import BadInput, PoolError

LOOPBACK = "127.0.0.1"
CONNECT_TIMEOUT_S = 5
# Ray adds up to 64 bytes to its folder's path, and the path of a socket may have 103.
MAX_TEMP_ROOT_LENGTH = 18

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
def connected(address: str | None, cpus: int | None) -> Iterator[None]:
    """Connects this process to the cluster at `address`, or to a new Ray with `cpus` cores."""
    os.environ.update(QUIET_ENVIRONMENT)
    if not address:
        confine_to_loopback()
    import ray

    # Ray would print a paragraph for every dead actor, which the sweep reports in a line.
    ray._private.worker.print_to_stdstream = lambda data, ignore_prefix: None
    with ExitStack() as cleanup:
        folder = "" if address else cleanup.enter_context(_session_folder())
        cleanup.callback(ray.shutdown)
        with _keeping_sigterm_handler():
            if address:
                _join(address)
            else:
                _start_embedded(cpus or _usable_cores(), folder)
        yield


def confine_to_loopback() -> None:
    """Makes any Ray that this process starts listen on loopback and contact nothing outside."""
    if "ray" not in sys.modules:
        os.environ.update(QUIET_ENVIRONMENT | EMBEDDED_ENVIRONMENT)
        os.environ["RAY_AUTH_TOKEN"] = secrets.token_hex(32)
    from ray._private import ray_constants
    from ray._private.node import Node

    if ray_constants.ENABLE_RAY_CLUSTER:
        raise PoolError(
            "ray was imported before the sweep could confine it to loopback. "
            "Import it later, or pass ray.address to use a Ray of your own."
        )
    # The API server queries cloud metadata even with the dashboard off. The autoscaler and the
    # log forwarder have nothing to do here, and cost seconds to start and stop.
    for starter in ("start_api_server", "start_monitor", "start_log_monitor"):
        setattr(Node, starter, lambda node, **options: None)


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


def _session_folder() -> tempfile.TemporaryDirectory[str]:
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


def _usable_cores() -> int:
    """Ray heeds a container's quota, but not the affinity that taskset or Slurm sets."""
    from ray._private.utils import get_num_cpus

    cores = int(get_num_cpus())
    return min(cores, len(os.sched_getaffinity(0))) if sys.platform == "linux" else cores


def _start_embedded(cpus: int, folder: str) -> None:
    import ray
    from ray._private.node import Node

    start_processes = Node.start_ray_processes

    def start_and_await_node(node: Node) -> None:
        """Ray itself would look for the new node only once a second."""
        start_processes(node)
        deadline = time.monotonic() + CONNECT_TIMEOUT_S
        while not node.get_gcs_client().get_all_node_info() and time.monotonic() < deadline:
            time.sleep(0.02)

    try:
        Node.start_ray_processes = start_and_await_node  # type: ignore[method-assign,assignment]
        ray.init(
            address="local",
            num_cpus=cpus,
            num_gpus=0,
            resources={"TPU": 0},  # counting them queries cloud metadata
            object_store_memory=100 * 2**20,
            include_dashboard=False,
            log_to_driver=False,
            logging_level=logging.ERROR,
            _node_ip_address=LOOPBACK,
            _temp_dir=folder,
        )
    except Exception as error:
        raise PoolError(f"Ray did not start: {error}") from error
    finally:
        Node.start_ray_processes = start_processes  # type: ignore[method-assign]


def _join(address: str) -> None:
    import ray

    try:
        ray.init(address=address, log_to_driver=False, logging_level=logging.ERROR)
    except Exception as error:
        raise PoolError(f"cannot join the Ray cluster at {address}: {error}") from error
