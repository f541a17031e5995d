"""Benchmarks that are a YAML file round a program's own commands."""

import csv
import json
import os
import shutil
import subprocess
from pathlib import Path

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import engine
from engine.commands.cli import main
from experiments import BenchmarkError, CommandError, WrongResult, find_benchmark, run_point
from experiments.kit.command import workspace
from experiments.kit.command.lines import shell_script
from orchestrator.cluster.snapshot import Snapshot
from tests.programs.running import hipcc
from tests.sweeps.dependencies import USE_THE_GPU
from tests.sweeps.driver import ROOT, Driver, is_running, wait_until

GPU = engine.load_gpu("mi300x")


@pytest.fixture(scope="module")
def launcher(tmp_path_factory):
    program = tmp_path_factory.mktemp("commands") / "launcher"
    hipcc(Path(__file__).with_name("launcher.hip"), "-o", program)
    return program


@pytest.fixture
def write(tmp_path):
    def write(files=None, /, **content):
        for name, text in ({"b.yaml": json.dumps(content)} | (files or {})).items():
            (tmp_path / "b" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "b" / name).write_text(text)
        return tmp_path / "b" / "b.yaml"

    return write


def outcome(file, fidelity="full", **params):
    return run_point(find_benchmark(file), params, GPU, fidelity)


def test_kernels_add_up_to_what_exec_reports(write, launcher, tmp_path):
    assert main(["exec", "--report", str(tmp_path / "report"), str(launcher)]) == 0
    with open(tmp_path / "report" / "dispatches.csv") as file:
        rows = list(csv.DictReader(file))
    *fills, scale = times = [float(row["kernel_ms"]) for row in rows]
    whole = outcome(write(run=str(launcher)), "auto")
    assert (whole.sim_ms, whole.fidelity, whole.verified) == (sum(times), "full", None)
    assert whole.instructions == sum(int(row["instructions"]) for row in rows)
    assert whole.counters["cycles"] == int(rows[2]["cycles"])
    for choice, expected in [
        ({"kernels": "fill"}, sum(fills)),
        ({"kernels": ["fill", "f*", "scale"], "combine": "last"}, fills[2] + scale),
        ({"kernels": "maths::scale<{type}>", "parameters": {"type": "float"}}, scale),
    ]:
        assert outcome(write(run=str(launcher), **choice)).sim_ms == expected
    with pytest.raises(CommandError, match=r"no kernel 'fil' ran.*fill\(float\*, int\)"):
        outcome(write(run=str(launcher), kernels="fil"))


@pytest.mark.parametrize(
    ("printed", "options", "expected_ms"),
    [
        ("took 2.5 us", {"time": "took {us} us"}, 0.0025),
        ("copy,7,1.5e-03", {"time": "^copy.*{s}$"}, 1.5),
        ("t=3ms t=1ms t=8ms", {"time": "t={ms}ms", "combine": "median"}, 3),
        ("aXb 1\na.b 2", {"time": "{name} {ms}", "parameters": {"name": "a.b"}}, 2),
    ],
)
def test_a_pattern_finds_the_time(write, printed, options, expected_ms):
    file = write({"out": printed}, run=f"{USE_THE_GPU}; cat out >&2", expect=".", **options)
    result = outcome(file)
    assert (result.sim_ms, result.verified) == (pytest.approx(expected_ms), True)


@pytest.mark.parametrize(
    ("content", "error", "message"),
    [
        ({"build": "cat ../x.h", "run": "GO"}, CommandError, r"(?s)`build` exited with 1.*`files`"),
        ({"run": "GO; (echo why; exit 3) | cat"}, CommandError, "(?s)`run` exited with 3.*why"),
        ({"run": "echo 1", "time": "{ms}"}, CommandError, "never used the simulated GPU"),
        ({"run": "GO; echo 1 2", "time": "{ms}"}, CommandError, "has 2 times"),
        ({"run": "GO; echo nan", "time": "{ms}"}, CommandError, "(?s)lacks the time.*nan"),
        ({"run": "GO; echo FAIL", "expect": "PASS"}, WrongResult, "(?s)lacks 'PASS'.*FAIL"),
        ({"run": "GO 2048"}, CommandError, "hipLaunchKernel returned hipErrorInvalid"),
        ({"run": "GO 64 1 || true"}, CommandError, "(?s)out-of-bounds.*launcher.hip:4"),
    ],
)
def test_no_failure_gives_a_time(write, launcher, content, error, message):
    with pytest.raises(error, match=message):
        outcome(write(**content | {"run": content["run"].replace("GO", str(launcher))}))


def test_refused_calls_and_overruns_can_be_allowed(write, launcher):
    file = write(run=f"{launcher} 2048; {launcher} 64 1", allow_errors=True, pad="1M")
    result = outcome(file, "functional")
    assert (result.sim_ms, result.fidelity) == (None, "functional") and result.instructions


TEMPLATES = [
    "printf %s {x}",
    'printf %s "{x}"',
    "printf %s '{x}'",
    "printf %s $'{x}'",
    "# it's\nprintf %s \\'{x} | tail -c +2",
    'v="$(printf %s. {x})"; : $((1 + (2))) "$((3))"; printf %s "${v%.}"',
]


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from([*"'\"\\$`;&|<>(){}*~# \n!é", "$(echo a)", "$HOME", "{x}"])))
def test_a_value_stays_text_wherever_it_stands(pieces):
    text = "".join(pieces)
    script, variables = shell_script("\nprintf '\\0'\n".join(TEMPLATES), {"x": text})
    printed = subprocess.check_output(["bash", "-ec", script], env=os.environ | variables)
    assert printed.decode().split("\0") == [text] * len(TEMPLATES)


def test_braces_of_the_shell_stay():
    line = "awk '{{print}}' ${n} {a,b} $(({n} * 2)) -DON={on}"
    assert shell_script(line, {"n": 4, "on": True}) == (
        "awk '{print}' ${n} {a,b} $((4 * 2)) -DON=1",
        {},
    )


def test_a_point_is_built_with_its_own_values_and_leaves_no_trace(write):
    files = {"Makefile": "tile: source\n\techo $(TILE) > tile", "source": ""}
    file = write(
        files | {"tile": "1000", "data": "1"},  # an earlier build by hand
        parameters={"tile": 8, "n": 1},
        build="make TILE={tile}",
        run=f"{USE_THE_GPU}; echo $(($(cat tile) + {{n}} + $(cat data))); echo 0 > tile",
        time="{ms}",
    )
    assert [outcome(file, tile=t, n=n).sim_ms for n in (1, 2) for t in (8, 16)] == [10, 18, 11, 19]
    assert file.with_name("tile").read_text() == "1000"


def test_a_build_is_kept_until_what_it_read_changes(write):
    file = write(
        {"source": "1", "data": "10"},
        build="date +%N > stamp; cp source built",
        run=f"{USE_THE_GPU}; echo $(($(cat built) + $(cat data))).$(cat stamp)",
        time="{ms}",
    )
    first = outcome(file).sim_ms
    file.with_name("data").write_text("20")
    assert outcome(file).sim_ms == pytest.approx(first + 10, abs=1e-12)
    file.with_name("source").write_text("2")
    assert int(outcome(file).sim_ms) == 22


def test_a_resume_notices_what_was_read_and_nothing_else(write, tmp_path, monkeypatch):
    header, data = tmp_path / "elsewhere" / "far.h", tmp_path / "far.txt"
    header.parent.mkdir()
    for far in (header, data):
        far.touch()
    files = {"a.c": '#include "far.h"\n#include "../common/b.h"', "../common/b.h": "", "notes": "n"}
    file = write(
        files | {"../common/unused.h": "u", "old/results.parquet": ""},
        files=[".", "../common/*.h"],
        build=f"wavesweep hipcc -I{header.parent} -c a.c",
        run=f"{USE_THE_GPU}; cat {data}; test ! -e old; echo 1$SUFFIX",
        time="{ms}",
    )
    benchmark = find_benchmark(file)
    snapshot = Snapshot([benchmark])
    assert outcome(file).sim_ms == 1 and snapshot.admit("b", benchmark.watch.take()) is None
    stored = snapshot.stored()

    def is_outdated_by(name):
        path = file.parent / name
        before = path.read_bytes() if path.exists() else None
        path.write_text("// edited")
        changes = Snapshot([find_benchmark(file)]).resume(stored)
        path.unlink() if before is None else path.write_bytes(before)
        return bool(changes)

    inputs = ["a.c", "../common/b.h", "new.h", header, data]
    assert list(filter(is_outdated_by, inputs)) == inputs
    others = ["slurm-7.out", "old/more", "../common/new.txt"]
    unread = ["notes", "../common/unused.h"] * benchmark.run.workspace._shows_reads
    assert not any(map(is_outdated_by, others + unread))
    monkeypatch.setenv("SUFFIX", "0")
    assert Snapshot([benchmark]).resume(stored) == {"b": "SUFFIX"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("build: make", "`run` must give the command"),
        ("run: a\ntiem: x", "did you mean 'time'"),
        ("run: a {sise}\nparameters: {size: 1}", "{sise} is no parameter.*did you mean 'size'"),
        ("run: a\nparameters: {size: 1}", "nothing uses the parameter size"),
        ("run: a {n}\nparameters: {n: [1, 2]}", r"values to sweep go in grid\.NAME"),
        ("run: a {n}\nparameters: {n: {default: 1, low: 2}}", "n: 1 is below the minimum"),
        ("run: a $(({n}))\nparameters: {n: x}", "cannot be in the shell's arithmetic"),
        ("run: a\ntime: '([0-9.]+) ms'", "must mark the number"),
        ("run: a\ntime: '({ms}'", "no regular expression"),
        ("run: a\ntime: {ms}", "time: expected text. Put it in quotes"),
        ("run: a\ntime: '{ms}'\nkernels: k", "not both"),
        ("run: a\nfiles: src", "nothing like src"),
        ("run: wavesweep exec -- a", "Leave out `wavesweep exec`"),
        ("run: a\nrun: b", "set twice"),
        ("run: a\ngrid: {n: 1}", "has no grid"),
    ],
)
def test_a_faulty_file_is_refused_with_its_cause(write, text, message):
    with pytest.raises(BenchmarkError, match=message):
        find_benchmark(write({"b.yaml": text}))


def test_a_crowded_folder_needs_a_list_of_files(write, monkeypatch):
    monkeypatch.setattr(workspace, "MAX_UNLISTED_BYTES", 100)
    with pytest.raises(BenchmarkError, match="under `files`"):
        find_benchmark(write({"large": "x" * 101}, run="a"))
    file = write(run="a {n} {m}", parameters={"n": "4KiB", "m": {"choices": ["x"]}}, files="large")
    assert find_benchmark(file).resolve({}, GPU) == {"n": 4096, "m": "x"}


def test_the_example_in_a_sweep_beside_a_command_that_loses_its_actor(tmp_path):
    example = ROOT / "examples" / "program" / "dot.yaml"
    assert example.read_text() in (ROOT / "docs" / "commands.md").read_text()
    shutil.copytree(example.parent, tmp_path / "dot")
    (tmp_path / "dot.csv").write_text("n,kernel_ms\n1000,0.01\n")
    note = tmp_path / "stuck" / "note.log"
    note.parent.mkdir()
    stuck = f"sleep 999 & echo $! $PWD > {note}; kill -s KILL $PPID; wait"
    note.with_name("stuck.yaml").write_text(json.dumps({"run": stuck}))
    (tmp_path / "mine.yaml").write_text(
        "grid: {benchmark: [dot/dot.yaml, stuck/stuck.yaml], n: [1000, 4e6]}"
    )
    driver = Driver(tmp_path)
    assert driver.run("ground_truth=dot.csv", "workers=1") == 1
    small, large, lost = driver.rows()
    assert small["rel_error"] == pytest.approx(small["sim_ms"] / 0.01 - 1)
    assert 0 < small["sim_ms"] < large["sim_ms"]

    # Its actor was killed, as at a timeout.
    assert lost["status"] == "crashed"
    pid, folder = note.read_text().split()
    wait_until(lambda: not os.path.exists(folder))
    wait_until(lambda: not (psutil.pid_exists(int(pid)) and is_running(psutil.Process(int(pid)))))
