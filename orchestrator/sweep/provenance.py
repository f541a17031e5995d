"""Where and with what a sweep ran."""

import platform
from datetime import UTC, datetime
from importlib.metadata import PackageNotFoundError, version

from orchestrator.cluster.snapshot import Snapshot
from orchestrator.cluster.sources import own_code, sweeps_compiler
from orchestrator.config.settings import OUTPUTS, Settings
from orchestrator.tracking.uri import database_file, resolve_uri

PACKAGES = ("wavesweep", "numba", "numpy", "ray", "ziglang")


def take_snapshot(settings: Settings) -> Snapshot:
    """Call it once the grid is made, as checking points may read files too."""
    own_code()
    database = database_file(resolve_uri(settings.tracking_uri))
    outputs = [settings.output_dir or OUTPUTS, *([database] if database else [])]
    return Snapshot(settings.user_benchmarks, outputs)


def provenance() -> dict[str, str]:
    return {
        "started": datetime.now(UTC).isoformat(timespec="seconds"),
        "code_digest": own_code().digest,
        "compiler": sweeps_compiler(),
        "platform": f"{platform.system()} {platform.machine()}",
        "python": platform.python_version(),
        **{package: _version(package) for package in PACKAGES},
    }


def _version(package: str) -> str:
    try:
        return version(package)
    except PackageNotFoundError:
        return "not installed"
