"""What Ray runs on a node. It travels by value, and so does all that it imports up front."""

import importlib
import io
import sys
import zipfile
from functools import partial
from pathlib import Path
from typing import Any

from engine.support.disk_cache import fill, mark_used
from engine.support.files import write_atomically


class Actor:
    """Puts the driver's code on its path, then hands every point to a Worker."""

    def prepare(self, code: str | tuple[str, bytes]) -> tuple[str, str, int | None]:
        """Takes the folder of the code, or its digest and archive.

        Returns the paths of its log and of its share of threads, and
        the memory that the node's job may use.
        """
        root = code
        if not isinstance(root, str):
            root = str(fill(partial(_unpack, root[1]), "shipped", root[0]))
        self.shipped = None if root is code else Path(root)
        sys.path.insert(0, root)
        self.worker = importlib.import_module("orchestrator.cluster.worker").Worker()
        limits = importlib.import_module("orchestrator.cluster.memory_limit")
        return str(self.worker.log_path), self.worker.share_path, limits.memory_limit_bytes()

    def warm_up(self, briefing: Any) -> None:
        self.worker.warm_up(briefing)

    def ping(self) -> None:
        pass

    def set_share(self, path: str, threads: int) -> None:
        """For another actor of the node, which takes no call while it runs a point."""
        importlib.import_module("engine.support.thread_count").set_share(path, threads)

    def run(self, *arguments: Any) -> Any:
        if self.shipped:
            mark_used(self.shipped)
        return self.worker.run(*arguments)


def _unpack(archive: bytes, folder: Path) -> Path:
    """Writes the files that the folder lacks, or holds damaged."""
    with zipfile.ZipFile(io.BytesIO(archive)) as zipped:
        for name in zipped.namelist():
            file, content = folder / name, zipped.read(name)
            if not file.is_file() or file.read_bytes() != content:
                file.parent.mkdir(parents=True, exist_ok=True)
                write_atomically(file, content, durable=False)
    return folder
