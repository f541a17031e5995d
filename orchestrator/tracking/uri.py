"""Tracking URIs."""

import re
from pathlib import Path

import platformdirs

SQLITE = "sqlite:///"


def resolve_uri(uri: str | None) -> str:
    """The default store for None, and a SQLite store by its absolute path."""
    if uri is None:
        return SQLITE + str(platformdirs.user_data_path("wavesweep") / "mlflow.db")
    if uri.startswith(SQLITE) or (uri.endswith(".db") and "://" not in uri):
        return SQLITE + str(Path(uri.removeprefix(SQLITE)).expanduser().resolve())
    return uri


def database_file(uri: str) -> Path | None:
    return Path(uri.removeprefix(SQLITE)) if uri.startswith(SQLITE) else None


def without_password(text: str) -> str:
    """For a URI, or a message with one, that is about to be shown or stored."""
    return re.sub(r"(://[^/:@\s]*):\S*@", r"\1:***@", text)
