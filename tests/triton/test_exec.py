"""Scripts that know nothing of wavesweep, under `wavesweep exec`."""

import csv
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.programs.running import hipcc

ROOT = Path(__file__).parents[2]


def execute(*words, cwd=ROOT, path=()):
    command = [sys.executable, "-P", "-m", "engine", "exec", *map(str, words)]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, [*path, ROOT]))}
    return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)


def test_a_script_and_a_hip_program_share_the_summary_and_the_report(tmp_path):
    hipcc(ROOT / "examples/program/dot.hip", "-o", tmp_path / "dot")
    script = f"{sys.executable} examples/triton/softmax.py && {tmp_path}/dot 4096"
    profiling = ["--profile", "--timeline", tmp_path / "trace.json"]
    result = execute("--gpu=mi300a", "--report", tmp_path, *profiling, "--", "sh", "-c", script)
    assert result.returncode == 0, result.stderr
    assert re.match(r"AMD Instinct MI300A: \d+ GB/s with \d warps\n", result.stdout)
    assert re.search(r"^ +7 .* softmax_rows$", result.stderr, re.MULTILINE)
    assert "note: PyTorch's own operators ran on the host" in result.stderr

    summary = json.loads((tmp_path / "summary.json").read_text())
    assert summary["programs"] == 2 and len(summary["kernels"]) == 2
    with (tmp_path / "dispatches.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert [row["block_x"] for row in rows[:4]] == ["64", "128", "256", "512"]
    assert {row["grid_x"] for row in rows[:7]} == {"2048"} and all(r["bottleneck"] for r in rows)
    starts = [float(row["start_ms"]) for row in rows]
    assert starts == sorted(starts)

    assert result.stderr.count("softmax_rows: ") == 1  # not the autotuner's other variants
    assert re.search(r"% +examples/triton/softmax.py:13 +row = tl.load", result.stderr)
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    kernels = [event for event in events if "grid" in event.get("args", ())]
    assert [event["ts"] for event in kernels] == pytest.approx([x * 1e3 for x in starts], abs=0.01)


SUITE = """
import engine, sitecustomize, torch, triton
from tests.triton.kernels import count_without_atomics, overrun, run_axpy

def test_the_programs_own_modules_are_found():
    assert (engine.OWNER, sitecustomize.OWNER) == ("program", "program")

def test_beyond_the_padding():
    run_axpy(torch.zeros(8), torch.zeros(8), torch.zeros(999))

def test_a_race_is_left_to_the_summary():
    count_without_atomics[(2,)](torch.zeros(1))

def test_within_the_padding():
    assert triton.runtime.driver.active.get_current_target().arch == "gfx950"
    overrun[(1,)](x := torch.zeros(8, device="cuda"))
    assert x.sum() == 8
"""


def test_pytest_goes_on_after_a_fault_in_a_project_with_modules_named_as_ours(tmp_path):
    (tmp_path / "test_suite.py").write_text(SUITE)
    (site := tmp_path / "site").mkdir()
    for module in (tmp_path / "engine.py", site / "sitecustomize.py"):
        module.write_text("OWNER = 'program'\n")
    options = ["--gpu=mi355x", "--fidelity=functional", "--pad=256", "--check"]
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]
    result = execute(*options, "--", *command, cwd=tmp_path, path=[site])
    assert result.returncode == 1 and "1 failed, 3 passed" in result.stdout, result.stdout
    assert "MemoryFault" in result.stdout and "exec --pad" in result.stdout
    assert "note: axpy raised MemoryFault: out-of-bounds" in result.stderr
    assert re.search(r"race.*count_without_atomics.*kernels\.py:\d+", result.stderr, re.DOTALL)
