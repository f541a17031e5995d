"""What Ray runs on a node. It travels by value, so it imports nothing of the project up front."""

import importlib
import io
import os
import sys
import tempfile
import zipfile
from pathlib import Path
from typing import Any

import platformdirs
from filelock import FileLock

LOG_TAIL_BYTES = 16 * 2**10


class Actor:
    """Puts the driver's code on its path, then hands every point to a Worker."""

    def prepare(self, code: str | tuple[str, bytes]) -> str:
        """Takes the folder of the code, or its digest and archive. Returns the log's path."""
        root = code if isinstance(code, str) else str(_unpack(*code))
        sys.path.insert(0, root)
        self.worker = importlib.import_module("orchestrator.worker").Worker(Path(root))
        return str(self.worker.log_path)

    def warm_up(self) -> None:
        self.worker.warm_up()

    def ping(self) -> None:
        pass

    def run(self, point: Any, timeout_s: float | None) -> Any:
        return self.worker.run(point, timeout_s)


def read_log(path: str) -> str:
    with open(path, "rb") as log:
        log.seek(max(os.path.getsize(path) - LOG_TAIL_BYTES, 0))
        return log.read().decode(errors="replace")


def _unpack(digest: str, archive: bytes) -> Path:
    """Unpacks once per node, to a lasting place, so that compiled code stays valid."""
    cache = os.environ.get("WAVESWEEP_CACHE_DIR") or platformdirs.user_cache_dir("wavesweep")
    folder = Path(cache, "shipped", digest)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            partial = tempfile.mkdtemp(dir=folder.parent)
            zipfile.ZipFile(io.BytesIO(archive)).extractall(partial)
            os.rename(partial, folder)
    return folder
