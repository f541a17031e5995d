"""The code behind a result: its digest, and an archive of it for the nodes of a cluster."""

import io
import os
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path

import experiments
from engine.disk_cache import digest, digest_files

ROOT = Path(__file__).resolve().parent.parent

# find_benchmark looks for edits on every call, and a sweep keeps to the code it began with.
load_benchmark = cache(experiments.find_benchmark)


@dataclass(frozen=True)
class Shipment:
    digest: str
    archive: bytes
    places: dict[str, str]
    """Where each user's benchmark file is in the archive."""


@cache
def code_digest() -> str:
    """Changes with the engine, the shipped benchmarks and the compiler."""
    data = (ROOT / "engine" / "gpus", ROOT / "experiments" / "measurements")
    files = [
        file
        for file in _package_files("engine", "experiments")
        if not any(map(file.is_relative_to, data))
    ]
    return digest(digest_files(files), version("ziglang"))


@cache
def benchmark_digest(file: str | None) -> str:
    """The digest of all code that a point runs, given its user's benchmark file, if any."""
    own_files = load_benchmark(file).sources if file else ()
    return digest(code_digest(), digest_files(own_files))


def pack(benchmark_files: Iterable[str]) -> Shipment:
    """The project's packages, and each user's benchmark with the files that it uses."""
    packages = _package_files("engine", "experiments", "orchestrator")
    members = {str(file.relative_to(ROOT)): file for file in packages}
    places = {}
    for number, file in enumerate(benchmark_files):
        sources = load_benchmark(file).sources
        top = os.path.commonpath([source.parent for source in sources])
        members |= {f"user/{number}/{source.relative_to(top)}": source for source in sources}
        places[file] = f"user/{number}/{Path(file).relative_to(top)}"
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as zipped:
        for name, source in sorted(members.items()):
            zipped.writestr(zipfile.ZipInfo(name), source.read_bytes(), zipfile.ZIP_DEFLATED)
    return Shipment(digest(archive.getvalue()), archive.getvalue(), places)


def _package_files(*packages: str) -> list[Path]:
    return [
        Path(folder, name)
        for package in packages
        for folder, _, names in os.walk(ROOT / package, followlinks=True)
        for name in names
        if Path(folder).name != "__pycache__" and not name.startswith(".")
    ]
