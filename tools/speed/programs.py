"""Whole HIP programs: from source to output, and what a call costs."""

import subprocess
import sys
from pathlib import Path

from tools.speed.measure import ROOT, empty_folder, run_module, warm_seconds
from tools.speed.table import Figure


def whole_programs() -> list[Figure]:
    """`hipcc` keeps no cache of its output, so the program is compiled each time."""
    with empty_folder() as folder:
        example = str(ROOT / "examples" / "program" / "dot.hip")
        seconds = warm_seconds(folder, "engine", "hipcc", example, "-o", "dot")
        seconds += warm_seconds(folder, "engine", "exec", "./dot")
        run_module(folder, "engine", "hipcc", str(Path(__file__).with_name("calls.hip")))
        command = [sys.executable, "-m", "engine", "exec", str(folder / "a.out")]
        printed = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True)
    figures = [Figure("a small program, from source to output", seconds, "s", at_most=3)]
    for line in printed.stdout.splitlines():
        call, cost = line.split(": ")
        figures.append(Figure(call, float(cost), "us", at_most=None if "launch" in call else 50))
    return figures
