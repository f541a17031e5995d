"""wavesweep exec: its command's streams and status, faults, the summary and the report."""

import csv
import json
import os
import pty
import re
import shutil
import signal
import statistics
import subprocess
import sys
import termios

import pytest

import engine
from engine.commands.cli import main
from tests.programs.running import HERE, run

ABORTED = -signal.SIGABRT
EXEC = [sys.executable, "-m", "engine", "exec"]


def execute(*words, **options):
    return subprocess.run([*EXEC, *map(str, words)], capture_output=True, text=True, **options)


def rows_of(path, **options):
    with path.open(newline="") as file:
        return list(csv.DictReader(file, **options))


def test_a_command_without_hip_runs_unchanged():
    script = "import sys, time; time.sleep(0.01); print(input(), sys.argv[1]); sys.exit(7)"
    result = execute("--", sys.executable, "-c", script, "--gpu", input="typed")
    assert (result.returncode, result.stdout, result.stderr) == (7, "typed --gpu\n", "")
    assert execute("sh", "-c", "kill -USR1 $$").returncode == -signal.SIGUSR1


def test_a_script_with_two_programs_gets_one_summary_and_report(runs, tmp_path):
    (tmp_path / "fast.yaml").write_text("base: mi300a\nclock_mhz: 3000\n")
    script = f"{runs} three_launches && cd / && {runs} three_launches; exit 3"
    result = execute("--gpu=fast.yaml", "--report", "a/b", "--", "sh", "-c", script, cwd=tmp_path)
    assert (result.returncode, result.stdout) == (3, "")
    title, _, first, second = result.stderr.splitlines()
    assert title == "wavesweep: fast in full fidelity; no measurements back this GPU's times"
    assert first.split()[0] == "4" and first.endswith("add(int*, int)")
    assert second.split()[0] == "2" and second.endswith("times(int*, int)")

    folder = tmp_path / "a" / "b"
    rows = rows_of(folder / "dispatches.csv")
    assert [row["grid_x"] for row in rows] == ["4", "2", "8"] * 2
    assert set(engine.COUNTERS) < set(rows[0])
    assert len({row["process"] for row in rows}) == 2
    assert (rows[1]["lds_bytes"], rows[1]["calibrated"]) == ("100", "False")
    assert int(rows[2]["instructions"]) == 2 * int(rows[0]["instructions"])

    trace = rows_of(folder / "kernel_trace.csv", quoting=csv.QUOTE_NONNUMERIC)
    stamps = [row[f"{edge}_Timestamp"] for row in trace for edge in ("Start", "End")]
    assert stamps == sorted(stamps)
    durations = [row["End_Timestamp"] - row["Start_Timestamp"] for row in trace]
    assert durations == pytest.approx([float(row["kernel_ms"]) * 1e6 for row in rows], abs=1)
    assert [trace[1][f"Grid_Size_{axis}"] for axis in "XYZ"] == [256, 3, 1]

    add, times = rows_of(folder / "kernel_stats.csv", quoting=csv.QUOTE_NONNUMERIC)
    own = [
        ns for ns, row in zip(durations, trace, strict=True) if row["Kernel_Name"] == add["Name"]
    ]
    assert (add["Calls"], add["TotalDurationNs"], add["MaxNs"]) == (4, sum(own), max(own))
    assert add["StdDev"] == pytest.approx(statistics.stdev(own))
    assert add["Percentage"] + times["Percentage"] == pytest.approx(100, abs=0.001)
    summary = json.loads((folder / "summary.json").read_text())
    assert (summary["exit_status"], summary["programs"]) == (3, 2)
    assert summary["kernels"][0]["total_ms"] == pytest.approx(sum(own) / 1e6)


def test_an_untimed_report_replaces_a_timed_one(runs, tmp_path, capfd):
    (tmp_path / "kernel_trace.csv").write_text("old")
    words = f"exec --fidelity functional --report {tmp_path} {runs} three_launches"
    assert main(words.split()) == 0
    assert "mean nothing" in capfd.readouterr().err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["dispatches.csv", "summary.json"]
    assert "kernel_ms" not in rows_of(tmp_path / "dispatches.csv")[2]


@pytest.mark.parametrize("index", [100, -1])
def test_a_fault_names_the_line_and_padding_lets_it_pass(runs, index, capsys):
    lines = (HERE / "runs.hip").read_text().splitlines()
    line = next(n for n, text in enumerate(lines, 1) if "the line of the overrun" in text)
    assert run(runs, "stray", str(index), status=ABORTED).out == "before\n"
    message = capsys.readouterr().err
    for detail in ("in kernel overrun(int*, int)", f"at {HERE}/runs.hip:{line}\n", "--pad 2M"):
        assert detail in message
    assert run(runs, "stray", str(index), padding=4).out == "before\nafter\n"


def test_a_dangling_pointer_is_not_for_padding(runs, capsys):
    run(runs, "stray", "0", "freed", status=ABORTED)
    message = capsys.readouterr().err
    assert "that was freed" in message and "--pad" not in message


def test_kernels_print_when_the_host_waits_or_ends(runs):
    expected = ["queued", "lane 00 1.0", "lane 01 1.0", "done", "lane 00 4.5"]
    assert run(runs, "printing", "2").out.splitlines() == expected


def test_a_failed_assertion_ends_the_program(runs):
    result = run(runs, "printing", "1", status=ABORTED)
    assert "threadIdx.x < limit' failed" in result.err
    assert "done" not in result.out


def test_a_function_that_we_lack_is_named(runs, capsys):
    assert "hipIpcCloseMemHandle" in run(runs, "lacking").summary
    assert "does not have hipIpcCloseMemHandle" in capsys.readouterr().err


def test_a_program_for_another_gpu_is_ended(runs, capsys):
    run(runs, "three_launches", gpu="mi355x", status=ABORTED)
    assert "build it with --offload-arch=gfx950" in capsys.readouterr().err


def test_a_program_run_directly_says_how_to_run_it(runs):
    result = subprocess.run([runs, "three_launches"], capture_output=True, text=True)
    assert result.returncode == 127 and "wavesweep exec -- " in result.stderr


def test_python_calls_hip_through_ctypes():
    script = """
import ctypes, time
hip, count = ctypes.CDLL("libamdhip64.so"), ctypes.c_int()
hip.hipGetDeviceCount(ctypes.byref(count))
start = time.monotonic()
time.sleep(0.05)
print(count.value, time.monotonic() - start >= 0.05)
"""
    assert run(sys.executable, "-c", script).out == "1 True\n"


def test_a_terminal_shows_progress_until_a_signal_ends_the_program(runs):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 100))
    environment = os.environ | {"TERM": "xterm"}
    command = [*EXEC, runs, "endless"]
    with subprocess.Popen(command, stdout=theirs, stderr=theirs, env=environment) as process:
        shown = b""
        while b"0% of forever(int volatile*)" not in shown:
            shown += os.read(ours, 4096)
        process.terminate()
        while b"no kernel ran to its end" not in shown:
            shown += os.read(ours, 4096)
    assert process.returncode == -signal.SIGTERM
    assert shown.rindex(b"\x1b[r") > shown.rindex(b"\x1b[1;23r")


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("", 2, "name a command"),
        ("--gpu mi300 true", 2, "mi300x"),
        ("--fidelity fast true", 2, "unknown fidelity"),
        ("--report /dev/null/x true", 2, "Not a directory"),
        ("-- no-such-command", 127, "cannot run no-such-command"),
        ("-- /dev/null", 126, "Permission denied"),
    ],
)
def test_bad_input(words, status, message, capsys):
    assert main(["exec", *words.split()]) == status
    assert message in capsys.readouterr().err


def test_the_manuals_example(pytestconfig, tmp_path, monkeypatch, capfd):
    manual = (pytestconfig.rootpath / "docs" / "programs.md").read_text()
    (commands,) = re.findall(r"```sh\n(.*?)```", manual, re.DOTALL)
    shutil.copy(pytestconfig.rootpath / "examples" / "program" / "dot.hip", tmp_path)
    monkeypatch.chdir(tmp_path)
    for command in commands.splitlines():
        assert main(command.split()[1:]) == 0
    assert capfd.readouterr().out.startswith("sum 4194304, time 0.0")
