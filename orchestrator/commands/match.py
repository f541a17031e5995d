"""The `match` command: a program's simulated launches against a profiler's record of them."""

import argparse
from pathlib import Path

from orchestrator.commands.compare import fraction, write_page
from orchestrator.errors import EXIT_INCOMPLETE, EXIT_OK
from orchestrator.ground_truth.profiler.matching import match
from orchestrator.ground_truth.profiler.recording import read_recording
from orchestrator.report.document import to_terminal
from orchestrator.report.files import folder_of
from orchestrator.report.launches import build_match, gate_failure

PAGE_FILE = "match.html"


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="wavesweep match",
        description="Pair simulated launches with measured ones, by kernel, shape and order, and "
        "compare their times and counters.",
    )
    add = parser.add_argument
    add("measured", metavar="MEASURED", type=Path, nargs="+", help="rocprofv3's folder or files")
    add("simulated", metavar="SIMULATED", type=Path, help="the folder of `exec --report`")
    add(
        "--threshold",
        type=fraction,
        help="as 20%% or 0.2: exit with 1 if a launch has no counterpart, or a kernel's error is "
        "larger",
    )
    add("--output", type=Path, help=f"the page to write (default: SIMULATED/{PAGE_FILE})")
    options = parser.parse_intermixed_args(argv)
    measured, simulated = read_recording(options.measured), read_recording([options.simulated])
    groups = match(measured, simulated)
    failure = "" if options.threshold is None else gate_failure(groups, options.threshold)
    names = (path.resolve().name for path in (options.simulated, options.measured[0]))
    document = build_match(" against ".join(names), measured, simulated, groups, failure)
    print(to_terminal(document.lead, [each for each in document.sections if each.tables]))
    write_page(document, options.output or folder_of(options.simulated) / PAGE_FILE)
    return EXIT_INCOMPLETE if failure or not any(group.pairs for group in groups) else EXIT_OK
