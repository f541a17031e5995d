"""Our own code and the compiler, as they were when the sweep began."""

import hashlib
import io
import os
import shutil
import subprocess
import zipfile
from functools import cache, cached_property
from importlib.metadata import version
from pathlib import Path

import experiments
from engine.support.disk_cache import digest
from experiments.kit.watch import Signature, signature
from orchestrator.processes import ROOT

COMPILER_VARIABLE = "WAVESWEEP_COMPILER"  # the toolchain's; importing that would slow the start
VERSION_TIMEOUT_S = 60
_DATA = ("engine/gpus/", "experiments/measurements/", "experiments/examples/", "orchestrator/conf/")

# find_benchmark looks for edits on every call, and a sweep keeps to the code it began with.
load_benchmark = cache(experiments.find_benchmark)


class Code:
    def __init__(self) -> None:
        self._contents: dict[str, bytes] = {}
        self.signatures: dict[str, Signature | None] = {}
        """Of the files that points run, by path."""
        for path in _package_files("engine", "experiments", "orchestrator"):
            name = path.removeprefix(f"{ROOT}{os.sep}")
            if not name.startswith(_DATA):
                self.signatures[path] = signature(path)
            with open(path, "rb") as file:
                self._contents[name] = file.read()

    @cached_property
    def digest(self) -> str:
        """Changes with the engine, the shipped benchmarks and the bundled compiler."""
        names = [name for name in self._contents if not name.startswith((*_DATA, "orchestrator"))]
        return digest(*map(self._contents.__getitem__, names), version("ziglang"))

    def changed_file(self) -> str | None:
        return next((path for path, was in self.signatures.items() if signature(path) != was), None)

    def archive(self) -> bytes:
        archive = io.BytesIO()
        with zipfile.ZipFile(archive, "w") as zipped:
            for name, content in self._contents.items():
                zipped.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
        return archive.getvalue()


own_code = cache(Code)


@cache
def sweeps_compiler() -> str:
    return compiler_identity()


def compiler_identity() -> str:
    """The same for the same compiler, on any machine and wherever it is installed."""
    chosen = os.environ.get(COMPILER_VARIABLE)
    if not chosen:
        return _bundled_compiler()
    program = shutil.which(chosen)
    return _identity_of(program, signature(program)) if program else f"{chosen}, which is missing"


@cache
def _bundled_compiler() -> str:
    return f"the clang of ziglang {version('ziglang')}"


@cache
def _identity_of(program: str, _: Signature | None) -> str:
    """A script says little about the compiler that it starts, and a version about a script."""
    try:
        said = subprocess.run(
            [program, "--version"], capture_output=True, timeout=VERSION_TIMEOUT_S
        ).stdout
    except (OSError, subprocess.TimeoutExpired):
        said = b""
    lines = [line for line in said.decode(errors="replace").splitlines() if "version" in line]
    with open(program, "rb") as file:
        content = hashlib.file_digest(file, "blake2b").hexdigest()[:8]
    return f"{'; '.join(lines) or Path(program).name} ({content})"


def _package_files(*packages: str) -> list[str]:
    return sorted(
        os.path.join(folder, name)
        for package in packages
        for folder, _, names in os.walk(ROOT / package, followlinks=True)
        if not folder.endswith("__pycache__")
        for name in names
        if not name.startswith(".")
    )
