"""Opening an MLflow store. MLflow is imported only here, once its environment is set."""

from __future__ import annotations

import logging
import os
import sqlite3
from contextlib import chdir, closing, nullcontext
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

import psutil
from filelock import FileLock

from engine.support import disk_cache
from engine.support.files import replacing
from orchestrator.tracking.uri import (
    SQLITE,
    artifact_folder,
    data_folder,
    database_file,
    resolve_uri,
)

if TYPE_CHECKING:
    from mlflow import MlflowClient

DEFAULT_EXPERIMENT = "wavesweep"
NETWORK_FILESYSTEMS = ("nfs", "cifs", "smb", "lustre", "gpfs", "beegfs", "ceph", "fuse", "9p")
QUIET_ENVIRONMENT = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_DISABLE_AGENT_HINT": "1",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_ALLOW_FILE_STORE": "true",
    # MLflow's own retries last for minutes, and can create a run twice.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "10",
}


def open_client(uri: str | None, experiment: str | None) -> tuple[MlflowClient, str]:
    """A client and the experiment's id. The store and the experiment are made if need be."""
    os.environ.update(QUIET_ENVIRONMENT | dict(os.environ))  # the user's own settings win
    from mlflow import MlflowClient

    logging.getLogger("mlflow").setLevel(logging.ERROR)
    uri = resolve_uri(uri)
    database = database_file(uri)
    if database:
        database.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{database}.lock") if database else nullcontext():
        if database and not database.exists():
            _create_database(database)
        artifacts = artifact_folder(uri)
        # A new database notes the current folder as the home of its default experiment's artifacts.
        with chdir(data_folder()) if artifacts and not database else nullcontext():
            client = MlflowClient(uri)
            return client, _experiment_id(client, experiment, artifacts)


def _experiment_id(client: MlflowClient, name: str | None, artifacts: Path | None) -> str:
    name = name or os.environ.get("MLFLOW_EXPERIMENT_NAME")
    if not name and (users_id := os.environ.get("MLFLOW_EXPERIMENT_ID")):
        return client.get_experiment(users_id).experiment_id
    name = name or DEFAULT_EXPERIMENT
    found = client.get_experiment_by_name(name)
    if found is None:
        return client.create_experiment(name, artifacts.as_uri() if artifacts else None)
    if found.lifecycle_stage == "deleted":  # it would keep its name taken
        client.restore_experiment(found.experiment_id)
    return found.experiment_id


def _create_database(database: Path) -> None:
    """Puts a whole store in place at once, since an interrupted migration leaves it unusable."""
    with replacing(database) as partial:
        partial.write_bytes(_empty_store(partial.with_suffix(".template")))
        if _is_on_local_disk(database):
            with closing(sqlite3.connect(partial)) as connection:
                connection.execute("PRAGMA journal_mode=wal")  # the UI can read while we write


def _empty_store(scratch: Path) -> bytes:
    """MLflow makes its tables on first use, which takes seconds."""
    from mlflow import MlflowClient

    key = ("mlflow", disk_cache.digest(version("mlflow")))
    if template := disk_cache.read(*key):
        return template
    # It notes the current folder as the home of its default experiment's artifacts.
    with chdir(data_folder()):
        MlflowClient(SQLITE + str(scratch)).search_experiments()
    template = scratch.read_bytes()
    disk_cache.write(template, *key)
    return template


def _is_on_local_disk(path: Path) -> bool:
    mounts = [
        each for each in psutil.disk_partitions(all=True) if path.is_relative_to(each.mountpoint)
    ]
    innermost = max(mounts, key=lambda mount: len(mount.mountpoint), default=None)
    return innermost is not None and not innermost.fstype.startswith(NETWORK_FILESYSTEMS)
