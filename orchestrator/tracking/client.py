"""Opening an MLflow store. MLflow is imported only here, once its environment is set."""

from __future__ import annotations

import logging
import os
import shutil
import sqlite3
import tempfile
from contextlib import closing, nullcontext
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

import psutil
from filelock import FileLock

from engine.disk_cache import cache_folder, write_atomically
from orchestrator.tracking.uri import SQLITE, database_file, resolve_uri

if TYPE_CHECKING:
    from mlflow import MlflowClient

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


def open_client(uri: str | None, experiment: str) -> tuple[MlflowClient, str]:
    """A client and the experiment's id. The store and the experiment are made if need be."""
    os.environ.update(QUIET_ENVIRONMENT)
    from mlflow import MlflowClient

    logging.getLogger("mlflow").setLevel(logging.ERROR)
    uri = resolve_uri(uri)
    database = database_file(uri)
    if database:
        database.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{database}.lock") if database else nullcontext():
        if database and not database.exists():
            _create_database(database)
        client = MlflowClient(uri)
        found = client.get_experiment_by_name(experiment)
        if found is None:
            artifacts = Path(f"{database}-artifacts").as_uri() if database else None
            return client, client.create_experiment(experiment, artifacts)
        if found.lifecycle_stage == "deleted":  # it would keep its name taken
            client.restore_experiment(found.experiment_id)
        return client, found.experiment_id


def _create_database(database: Path) -> None:
    """Puts a whole store in place at once, since an interrupted migration leaves it unusable."""
    with tempfile.TemporaryDirectory(dir=database.parent) as scratch:
        partial = Path(scratch, database.name)
        template = cache_folder("mlflow") / f"empty-{version('mlflow')}.db"
        if template.exists():
            shutil.copyfile(template, partial)
        else:
            _migrate(partial)
            write_atomically(template, partial.read_bytes())
        if _is_on_local_disk(database):
            with closing(sqlite3.connect(partial)) as connection:
                connection.execute("PRAGMA journal_mode=wal")  # the UI can read while we write
        partial.replace(database)


def _migrate(database: Path) -> None:
    from mlflow.store.db.utils import _initialize_tables
    from sqlalchemy import create_engine, event

    builder = create_engine(SQLITE + str(database))
    event.listen(builder, "connect", lambda link, _: link.execute("PRAGMA synchronous=off"))
    _initialize_tables(builder)
    builder.dispose()


def _is_on_local_disk(path: Path) -> bool:
    mounts = [
        each for each in psutil.disk_partitions(all=True) if path.is_relative_to(each.mountpoint)
    ]
    innermost = max(mounts, key=lambda mount: len(mount.mountpoint), default=None)
    return innermost is not None and not innermost.fstype.startswith(NETWORK_FILESYSTEMS)
