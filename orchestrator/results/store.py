"""A sweep's folder. Each result goes to a journal at once, and from there into the table."""

import itertools
import json
import os
import shutil
import time
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import yaml
from filelock import FileLock, Timeout

from engine.support.files import write_atomically
from orchestrator.config.settings import OUTPUTS
from orchestrator.errors import BadInput, SweepError
from orchestrator.point import RESULT_FIELDS, Result, Status
from orchestrator.results.table import (
    COUNTER_PREFIX,
    INPUTS_MARK,
    TABLE_FILE,
    Results,
    read_results,
)
from orchestrator.text import storable

CONFIG_FILE = "config.yaml"
JOURNAL_FILE = "journal.jsonl"
LOG_FOLDER = "logs"
REPORT_FILES = ("report.html", "summary.md")
SYNC_INTERVAL_S = 0.5


@contextmanager
def open_store(
    folder: Path | None, sweep_name: str, derived: Sequence[str] = ()
) -> Iterator["Store"]:
    """Holds the folder against other drivers. Without a folder, makes a new one.

    `derived` names the files, besides the report, that will be made from the table.
    """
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
        yield Store(folder, derived)
    finally:
        lock.release()


def new_identity() -> dict[str, Any]:
    return {"sweep_id": uuid.uuid4().hex, "generation": 1}


def write_yaml(path: Path, values: dict[str, Any]) -> None:
    write_atomically(path, yaml.safe_dump(values, sort_keys=False).encode())


def _new_folder(sweep_name: str) -> Path:
    OUTPUTS.mkdir(exist_ok=True)
    prefix = f"{time.strftime('%Y-%m-%d_%H%M%S')}_{Path(sweep_name).name}_"
    folder = OUTPUTS / (prefix + uuid.uuid4().hex[:4])
    folder.mkdir()
    return folder


class Store:
    def __init__(self, folder: Path, derived: Sequence[str]) -> None:
        self.folder = folder
        self._derived = (*REPORT_FILES, *derived)
        self._own_files = (TABLE_FILE, JOURNAL_FILE, CONFIG_FILE, *self._derived)
        self._journal = folder / JOURNAL_FILE
        self._last_sync = 0.0
        self._stored: Results | None = None
        if (folder / TABLE_FILE).exists():
            self._stored = read_results(folder)
        elif foreign := [name for name in self._own_files if (folder / name).exists()]:
            raise BadInput(
                f"{folder} is not a sweep's folder, and a sweep would overwrite its {foreign[0]}. "
                "Choose another output_dir."
            )
        metadata = self._stored.metadata if self._stored else {}
        self.identity: dict[str, Any] = metadata.get("identity") or new_identity()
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
                fingerprint = row["fingerprint"].partition(INPUTS_MARK)[0]
                yield fingerprint, _result(row | {"counters": counters})
        for entry in self._journal_entries():
            yield entry["fingerprint"], _result(entry)

    def earlier_inputs(self) -> dict[str, Any]:
        """What those results depend on, as a snapshot stores it. Ask before reading them."""
        inputs = self._stored.metadata.get("inputs", {}) if self._stored else {}
        for entry in self._journal_entries():
            for benchmark, news in entry.get("inputs", {}).items():
                inputs[benchmark]["states"].update(news)
        return inputs

    def _journal_entries(self) -> Iterator[dict[str, Any]]:
        if self._journal.is_file():
            with self._journal.open("rb") as lines:
                for line in lines:
                    with suppress(ValueError):  # cut short by a crash or a full disk
                        yield json.loads(line)

    def set_aside(self) -> Path:
        """Copies the present results to a folder of their own, before others replace them."""
        numbered = (self.folder / "earlier" / str(number) for number in itertools.count(1))
        target = next(folder for folder in numbered if not folder.exists())
        with self.writing():
            target.mkdir(parents=True)
            for name in self._own_files:
                if (self.folder / name).exists():
                    shutil.copy2(self.folder / name, target)
        self.identity["generation"] += 1
        return target

    def append(
        self, fingerprint: str, result: Result, inputs: Mapping[str, Any] | None = None
    ) -> None:
        """`inputs` holds what the snapshot has learnt since the last entry."""
        entry = {name: getattr(result, name) for name in ("status", *RESULT_FIELDS, "counters")}
        entry |= {"inputs": inputs} if inputs else {}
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
            path.write_text(storable(log), encoding="utf-8")
        return path

    def save_config(self, config: dict[str, Any]) -> None:
        with self.writing():
            write_yaml(self.folder / CONFIG_FILE, config)
            for name in self._derived:  # they describe an earlier table
                (self.folder / name).unlink(missing_ok=True)

    def save_table(self, results: Results) -> None:
        """Replaces the table with one that holds all of the journal."""
        with self.writing():
            write_atomically(self.folder / TABLE_FILE, results.to_parquet())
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


def _result(stored: dict[str, Any]) -> Result:
    fields: dict[str, Any] = {name: stored.get(name) for name in RESULT_FIELDS}
    return Result(Status(stored["status"]), counters=stored["counters"], **fields)
