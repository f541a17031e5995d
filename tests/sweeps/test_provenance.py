"""A result is reused while all that it came from is unchanged, and a sweep mixes no versions."""

import json
import os
import shutil
import subprocess
import sys

import pytest

import engine
from engine.loader import toolchain
from experiments import find_benchmark, run_point
from orchestrator.cluster import sources
from orchestrator.cluster.snapshot import Snapshot
from tests.sweeps.dependencies import (
    CASES,
    COMMANDS,
    UNGUARDED,
    set_value,
    values,
    write,
    write_benchmark,
    write_benchmarks,
)
from tests.sweeps.driver import PATIENCE_S, ROOT

GPU = engine.load_gpu("mi300a")


def test_edits_miss_a_running_sweep_and_reach_its_resume(driver):
    files = write_benchmarks(driver.folder)
    logging = "print(p.x, file=open(HERE / 'seen.txt', 'a')); (HERE / f'{p.x}.out').write_text('1')"
    files.append(write_benchmark(driver.folder, "writer", before=logging))
    gate = {"benchmark": "toy.py", "notes": str(driver.folder), "mode": "wait", "x": 5}
    sweep = {"cases": [{"benchmark": files, "x": [0, 10]}, gate]}
    (driver.folder / "mine.yaml").write_text(json.dumps(sweep))

    process = driver.start("workers=1")
    driver.await_point(5, process)
    set_value(driver.folder, 2)
    driver.release(5)
    assert process.wait(PATIENCE_S) == 0, driver.printed
    assert values(driver, CASES | COMMANDS) == {name: {1} for name in CASES | COMMANDS}
    assert "goes on with its snapshot" in driver.printed
    assert "v_4.parquet changed during the sweep" in driver.printed
    assert (driver.folder / "writer/seen.txt").read_text().split() == ["0", "10"]
    assert (driver.folder / "writer/10.out").read_text() == "1"
    before = {row["benchmark"]: row["fingerprint"] for row in driver.rows()}

    assert driver.run("workers=1") == 0, driver.printed
    assert values(driver) == {name: {2} for name in CASES | COMMANDS | UNGUARDED}
    assert "3 results are reused" in driver.printed
    after = {row["benchmark"]: row["fingerprint"] for row in driver.rows()}
    assert {name for name in before if before[name] == after[name]} == {"toy", "writer"}

    (driver.folder / "data/unrelated.txt").touch()
    (driver.folder / "data/v.txt").touch()
    assert driver.run("budget_s=0") == 0, driver.printed


def test_an_edit_of_a_shipped_kernel_misses_a_running_sweep(driver):
    for package in ("engine", "experiments", "orchestrator"):
        shutil.copytree(ROOT / package, driver.folder / "copy" / package)
    driver.environment["PYTHONPATH"] = str(driver.folder / "copy")
    triad = {"benchmark": "shoc_triad", "array_size": [256, 512]}
    gate = {"benchmark": "toy.py", "notes": str(driver.folder), "mode": "wait"}
    (driver.folder / "mine.yaml").write_text(json.dumps({"cases": [gate, triad]}))
    process = driver.start("workers=1")
    driver.await_point(0, process)
    kernel = driver.folder / "copy/experiments/shoc_triad/shoc_triad.hip"
    kernel.write_text(kernel.read_text().replace("+", "-"))
    driver.release(0)
    assert process.wait(PATIENCE_S) == 0, driver.printed
    assert "shoc_triad.hip has changed" in driver.printed
    assert [row["verified"] for row in driver.rows()] == [None, True, True]


def inputs_after_a_point(file):
    benchmark = find_benchmark(file)
    snapshot = Snapshot([benchmark])
    run_point(benchmark, {}, GPU, "functional")
    assert snapshot.admit(benchmark.name, benchmark.watch.take()) is None
    return json.loads(json.dumps(snapshot.stored()))


def change_since(stored, file):
    return Snapshot([find_benchmark(file)]).resume(stored).get(file.stem)


@pytest.mark.parametrize(
    ("statement", "new_file"),
    [
        ("(HERE / f'{p.n}.txt').exists()", "4.txt"),
        ("list(HERE.glob('*.npy'))", "more.npy"),
        ("try: import tuned\n    except ImportError: pass", "tuned.py"),
    ],
)
def test_a_file_that_was_looked_for_counts_once_it_is_there(tmp_path, statement, new_file):
    file = tmp_path / write_benchmark(tmp_path, "b", before=statement)
    stored = inputs_after_a_point(file)
    assert change_since(stored, file) is None
    file.with_name(new_file).touch()
    assert change_since(stored, file) in (str(file.parent), str(file.with_name(new_file)))


def test_variables_and_libraries_count_but_scratch_files_do_not(tmp_path, monkeypatch):
    scratch = (
        "folder = tempfile.TemporaryDirectory(); made = Path(folder.name, 'k'); "
        "subprocess.run(['touch', made], env=dict(os.environ)); made.read_text(); folder.cleanup()"
    )
    file = tmp_path / write_benchmark(
        tmp_path, "b", "import numpy", scratch, "os.getenv('TILE', 1)"
    )
    stored = inputs_after_a_point(file)
    labels = {label for label in stored["b"]["states"] if not label.startswith("size:")}
    assert labels == {"file:b.py", "package:numpy", "variable:TILE"}
    stored["b"]["states"]["package:numpy"] += " and older"
    assert change_since(stored, file) == "numpy"
    stored = inputs_after_a_point(file)
    monkeypatch.setenv("TILE", "32")
    assert change_since(stored, file) == "TILE"


def test_a_moved_project_keeps_its_results_and_an_edited_copy_does_not(tmp_path):
    write(tmp_path / "old", "b/v.txt", "1")
    name = write_benchmark(tmp_path / "old", "b", value="(HERE / ('v' + '.txt')).read_text()")
    stored = inputs_after_a_point(tmp_path / "old" / name)
    (tmp_path / "old").rename(tmp_path / "new")
    assert change_since(stored, tmp_path / "new" / name) is None
    write(tmp_path / "new", "b/v.txt", "2")
    assert change_since(stored, tmp_path / "new" / name) == str(tmp_path / "new/b/v.txt")


def test_watching_leaves_the_process_as_it_was(tmp_path):
    write(tmp_path, "b/helper.py", "")
    top = "import helper; sys.path.insert(0, 'x'); os.chdir(HERE)"
    before = (os.stat, list(sys.path), os.getcwd())
    inputs_after_a_point(tmp_path / write_benchmark(tmp_path, "b", top, "open('helper.py')"))
    assert (os.stat, sys.path, os.getcwd()) == before and "helper" not in sys.modules


def test_another_compiler_gives_other_fingerprints(driver):
    assert sources.COMPILER_VARIABLE == toolchain.COMPILER_VARIABLE
    compiler, script = driver.folder / "clang", "from orchestrator.sweep import ledger, grid\n"
    script += "from orchestrator.config.settings import load_settings\n"
    script += "print(ledger.fingerprint(grid.expand(load_settings(['+sweep=smoke'])).points[0]))"
    fingerprints = set()
    for chosen, flags in [("", ""), (compiler, "-O1"), (compiler, "-O2")]:
        compiler.write_text(f'#!/bin/sh\nexec "{toolchain.zig()}" clang "$@" {flags}')
        compiler.chmod(0o755)
        environment = driver.environment | {sources.COMPILER_VARIABLE: str(chosen)}
        fingerprints.add(subprocess.check_output([sys.executable, "-c", script], env=environment))
    assert len(fingerprints) == 3
