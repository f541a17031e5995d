"""Every part of the cache, when it is damaged, full or read-only, and its pruning."""

import errno
import io
import os
import sqlite3
import tempfile
import time
import zipfile
from contextlib import closing
from importlib.metadata import version
from unittest import mock

import pytest

from engine.loader import compile_cache
from engine.support import disk_cache, machine_code
from engine.support.disk_cache import DAY_S, digest
from engine.support.native import callback, entry_point
from orchestrator.cluster.actor import _unpack
from orchestrator.tracking.client import _create_database, open_client


@pytest.fixture
def cache(tmp_path, monkeypatch):
    (tmp_path / "tmp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "tmp"))
    monkeypatch.setenv("WAVESWEEP_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


def damage(folder, spoil=lambda data: data[: len(data) // 2]):
    files = [file for file in folder.rglob("*") if file.is_file() and file.stat().st_size]
    assert files
    for file in files:
        file.write_bytes(spoil(file.read_bytes()))


def fill_the_disk(monkeypatch, folder):
    write = disk_cache.write_atomically

    def write_elsewhere(path, *rest):
        if path.is_relative_to(folder):
            raise OSError(errno.ENOSPC, "No space left on device")
        write(path, *rest)

    monkeypatch.setattr(disk_cache, "write_atomically", write_elsewhere)


def tripled(value):
    return 3 * value


def nothing(first, second):
    pass


def is_loaded_from_disk():
    with mock.patch.object(
        machine_code, "object_code", wraps=machine_code.object_code
    ) as compiling:
        assert entry_point(tripled)(5) == 15 and callback(nothing).address
    return not compiling.called


@pytest.mark.parametrize(
    "spoil", [lambda data: b"", lambda data: data[:-9], lambda data: data.replace(b"ELF", b"elf")]
)
def test_damaged_machine_code_is_compiled_again(cache, spoil):
    assert [is_loaded_from_disk() for _ in range(2)] == [False, True]
    damage(cache, spoil)
    assert [is_loaded_from_disk() for _ in range(2)] == [False, True]


@pytest.mark.parametrize("trouble", ["full", "cannot be made"])
def test_a_private_spare_takes_over(cache, tmp_path, monkeypatch, trouble):
    fill_the_disk(monkeypatch, cache) if trouble == "full" else cache.touch()
    assert [is_loaded_from_disk() for _ in range(2)] == [False, True]
    [spare] = (tmp_path / "tmp").iterdir()
    assert spare.stat().st_mode & 0o777 == 0o700


def test_a_full_cache_is_still_read_and_a_full_spare_only_costs_time(cache, tmp_path, monkeypatch):
    disk_cache.write(b"kept", "section", digest("old"))
    fill_the_disk(monkeypatch, tmp_path)
    assert disk_cache.read("section", digest("old")) == b"kept"
    assert [is_loaded_from_disk() for _ in range(2)] == [False, False]


def test_a_spare_that_is_not_a_folder_of_ours_is_not_used(cache, tmp_path):
    _, spare = disk_cache.roots(create=True)
    spare.rmdir()
    spare.symlink_to(tmp_path)
    assert list(disk_cache.roots(create=True)) == [cache]


def test_a_header_saved_during_a_compilation_is_not_taken_for_compiled(cache, tmp_path):
    header = tmp_path / "v.h"
    header.write_text("1")
    assert compile_cache.find("key") is None
    time.sleep(0.02)
    header.write_text("2")
    compile_cache.store("key", b"made from 1", [str(header)])
    assert compile_cache.find("key") is None
    compile_cache.store("key", b"made from 2", [str(header)])
    assert compile_cache.find("key") == b"made from 2"


def test_damaged_shipped_code_is_unpacked_again(tmp_path):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as zipped:
        zipped.writestr("engine/a.py", "A = 1")
        zipped.writestr("engine/b.py", "B = 2")
    damage(_unpack(archive.getvalue(), tmp_path))
    (tmp_path / "engine" / "b.py").unlink()
    _unpack(archive.getvalue(), tmp_path)
    assert [file.read_text() for file in sorted(tmp_path.glob("*/*"))] == ["A = 1", "B = 2"]


def test_a_damaged_mlflow_template_is_made_again(cache, tmp_path):
    disk_cache.write(b"not a store", "mlflow", digest(version("mlflow")))
    damage(cache)
    open_client(f"sqlite:///{tmp_path}/first.db", "e")
    _create_database(tmp_path / "second.db")
    with closing(sqlite3.connect(tmp_path / "second.db")) as store:
        assert store.execute("select name from experiments").fetchall() == [("Default",)]


def test_old_entries_go_and_then_the_least_recently_used(cache, monkeypatch):
    ages = {"stale": 31, "old": 9, "read again": 20, "new": 0.001, "folder": 3, "in use": 0.5}
    entries = {name: cache / "section" / digest(name) for name in ages}
    others = [cache / "section" / "notes.txt", cache / "theirs" / digest("theirs")]
    for name, days in ages.items():
        inner = ["file"] * (name in ("folder", "in use"))
        disk_cache.write(bytes(100_000), "section", digest(name), *inner)
        os.utime(entries[name], (0, time.time() - days * DAY_S))
    for other in others:
        other.parent.mkdir(exist_ok=True)
        other.touch()
        os.utime(other, (0, 0))

    def left_after_a_write():
        os.utime(cache / f"{disk_cache.MARKER}section", (0, 0))
        disk_cache.write(b"", "section", digest("trigger"))
        return {name for name, entry in entries.items() if entry.exists()}

    assert disk_cache.read("section", digest("read again"))
    assert left_after_a_write() == set(ages) - {"stale"}
    monkeypatch.setattr(disk_cache, "LIMIT_BYTES", 250_000)
    assert left_after_a_write() == {"read again", "new", "in use"}
    assert all(other.exists() for other in others)
