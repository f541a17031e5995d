"""Where and with what a sweep ran."""

import platform
from datetime import UTC, datetime
from importlib.metadata import PackageNotFoundError, version

from orchestrator.sources import code_digest

PACKAGES = ("wavesweep", "numba", "numpy", "ray", "ziglang")


def provenance() -> dict[str, str]:
    return {
        "started": datetime.now(UTC).isoformat(timespec="seconds"),
        "code_digest": code_digest(),
        "platform": f"{platform.system()} {platform.machine()}",
        "python": platform.python_version(),
        **{package: _version(package) for package in PACKAGES},
    }


def _version(package: str) -> str:
    try:
        return version(package)
    except PackageNotFoundError:
        return "not installed"
