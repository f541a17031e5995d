"""Tracking URIs."""

import os
import re
from pathlib import Path

import platformdirs

from engine.support.disk_cache import digest
from orchestrator.passwords import without_password

SQLITE = "sqlite:///"


def resolve_uri(uri: str | None) -> str:
    """For None, the user's store or else ours. A SQLite store is named by its absolute path."""
    uri = uri or os.environ.get("MLFLOW_TRACKING_URI")
    if not uri:
        return SQLITE + str(platformdirs.user_data_path("wavesweep") / "mlflow.db")
    if uri.startswith(SQLITE) or (uri.endswith(".db") and "://" not in uri):
        return SQLITE + str(Path(uri.removeprefix(SQLITE)).expanduser().resolve())
    return uri if ":" in uri or uri.startswith("databricks") else os.path.abspath(uri)


def data_folder() -> Path:
    return platformdirs.user_data_path("wavesweep", ensure_exists=True)


def artifact_folder(uri: str) -> Path | None:
    """For a database, which would put artifacts in the current folder. A server has its own."""
    if database := database_file(uri):
        return Path(f"{database}-artifacts")
    if re.match(r"(postgresql|mysql|mssql)[+:]", uri):
        return data_folder() / "artifacts" / digest(without_password(uri))
    return None


def database_file(uri: str) -> Path | None:
    return Path(uri.removeprefix(SQLITE)) if uri.startswith(SQLITE) else None
