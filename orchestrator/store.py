"""A sweep's folder. Each result goes to a journal at once, and from there into the table."""

import itertools
import json
import os
import shutil
import tempfile
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml
from filelock import FileLock, Timeout

from orchestrator.errors import BadInput, SweepError
from orchestrator.ledger import COUNTER_PREFIX
from orchestrator.point import Result, Status
from orchestrator.table import TABLE_FILE, Results, read_results
from orchestrator.tuning import LIBRARY_FILES

CONFIG_FILE = "config.yaml"
JOURNAL_FILE = "journal.jsonl"
LOG_FOLDER = "logs"
REPORT_FILES = ("report.html", "summary.md")
OWN_FILES = (TABLE_FILE, JOURNAL_FILE, CONFIG_FILE, *REPORT_FILES, *LIBRARY_FILES)
OUTPUTS = Path("outputs")
SYNC_INTERVAL_S = 0.5
_STORED_FIELDS = ("error", "fidelity", "verified", "sim_ms", "instructions", "wall_s")


@contextmanager
def open_store(folder: Path | None, sweep_name: str) -> Iterator["Store"]:
    """Holds the folder against other drivers. Without a folder, makes a new one."""
    try:
        folder = folder or _new_folder(sweep_name)
        folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder / ".lock")
        lock.acquire(blocking=False)
    except Timeout:
        raise BadInput(f"another sweep is running in {folder}") from None
    except OSError as error:
        raise BadInput(f"cannot use {folder or OUTPUTS} as output_dir: {error.strerror}") from error
    try:
        yield Store(folder)
    finally:
        lock.release()


def _new_folder(sweep_name: str) -> Path:
    OUTPUTS.mkdir(exist_ok=True)
    prefix = f"{time.strftime('%Y-%m-%d_%H%M%S')}_{Path(sweep_name).name}_"
    folder = OUTPUTS / (prefix + uuid.uuid4().hex[:4])
    folder.mkdir()
    return folder


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._journal = folder / JOURNAL_FILE
        self._last_sync = 0.0
        self._stored: Results | None = None
        if (folder / TABLE_FILE).exists():
            self._stored = read_results(folder)
        elif foreign := [name for name in OWN_FILES if (folder / name).exists()]:
            raise BadInput(
                f"{folder} is not a sweep's folder, and a sweep would overwrite its {foreign[0]}. "
                "Choose another output_dir."
            )
        metadata = self._stored.metadata if self._stored else {}
        self.identity: dict[str, Any] = metadata.get("identity") or {
            "sweep_id": uuid.uuid4().hex,
            "generation": 1,
        }
        """Names the sweep in MLflow. The generation goes up when earlier results are set aside."""

    @property
    def is_behind(self) -> bool:
        """Whether the journal has results that the table lacks."""
        return self._journal.exists()

    def earlier_results(self) -> Iterator[tuple[str, Result]]:
        """What the folder holds, by fingerprint, oldest first. It can be read once."""
        stored, self._stored = self._stored, None
        if stored is None:
            return
        for batch in stored.table.to_batches(max_chunksize=1000):
            for row in batch.to_pylist():
                counters = {
                    name.removeprefix(COUNTER_PREFIX): row[name]
                    for name in stored.counters
                    if row[name] is not None
                }
                yield row["fingerprint"], _result(row | {"counters": counters})
        if self._journal.exists():
            with self._journal.open("rb") as lines:
                for line in lines:
                    try:
                        entry = json.loads(line)
                    except ValueError:
                        continue  # cut short by a crash or a full disk
                    yield entry["fingerprint"], _result(entry)

    def set_aside(self) -> Path:
        """Copies the present results to a folder of their own, before others replace them."""
        numbered = (self.folder / "earlier" / str(number) for number in itertools.count(1))
        target = next(folder for folder in numbered if not folder.exists())
        with self.writing():
            target.mkdir(parents=True)
            for name in OWN_FILES:
                if (self.folder / name).exists():
                    shutil.copy2(self.folder / name, target)
        self.identity["generation"] += 1
        return target

    def append(self, fingerprint: str, result: Result) -> None:
        entry = {name: getattr(result, name) for name in ("status", *_STORED_FIELDS, "counters")}
        with self.writing(), self._journal.open("a") as journal:
            journal.write(json.dumps({"fingerprint": fingerprint} | entry) + "\n")
            # The write alone survives a killed driver. This is for a power cut.
            if time.monotonic() - self._last_sync > SYNC_INTERVAL_S:
                journal.flush()
                os.fsync(journal.fileno())
                self._last_sync = time.monotonic()

    def save_log(self, point_id: str, log: str) -> Path | None:
        """An empty log removes that of an earlier attempt."""
        path = self.folder / LOG_FOLDER / f"{point_id}.log"
        with self.writing():
            if not log:
                path.unlink(missing_ok=True)
                return None
            path.parent.mkdir(exist_ok=True)
            path.write_text(log, encoding="utf-8")
        return path

    def save_config(self, config: dict[str, Any]) -> None:
        with self.writing():
            self._replace(CONFIG_FILE, yaml.safe_dump(config, sort_keys=False).encode())
            derived = REPORT_FILES + (LIBRARY_FILES if config.get("tune") else ())
            for name in derived:  # they describe an earlier table
                (self.folder / name).unlink(missing_ok=True)

    def save_table(self, results: Results) -> None:
        """Replaces the table with one that holds all of the journal."""
        with self.writing():
            self._replace(TABLE_FILE, results.to_parquet())
            self._journal.unlink(missing_ok=True)

    @contextmanager
    def writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise SweepError(
                f"cannot write to {self.folder}: {error.strerror or error}. The points stored so "
                f"far are safe. Once there is room, resume with output_dir={self.folder}"
            ) from error

    def _replace(self, name: str, data: bytes) -> None:
        """Whatever happens, the old file or the new one is there in full."""
        with tempfile.TemporaryDirectory(dir=self.folder, prefix=".partial-") as scratch:
            partial = Path(scratch, name)
            with partial.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(self.folder / name)


def _result(stored: dict[str, Any]) -> Result:
    fields = {name: stored[name] for name in _STORED_FIELDS}
    return Result(Status(stored["status"]), counters=stored["counters"], **fields)
