"""Time wavesweep, and print the figures as one Markdown table. Run it on an idle machine."""

import argparse
from functools import partial

from tools.speed import (
    api,
    commands,
    first_result,
    gemm,
    library,
    profiling,
    programs,
    rates,
    report,
    triton_scripts,
)
from tools.speed.orchestration import sweeps
from tools.speed.table import print_table

USUAL = {
    "full": partial(rates.summary, "full"),
    "functional": partial(rates.summary, "functional"),
    "threads": rates.two_threads,
    "no_avx512": rates.without_avx512,
    "launch": api.tiny_launch,
    "growth": api.growth,
    "memory": api.memory,
    "first_result": first_result.with_empty_caches,
    "commands": commands.command_lines,
    "programs": programs.whole_programs,
    "gemm": gemm.validation_and_timing,
    "select": library.selection,
    "report": report.reports,
    "sweeps": sweeps.shipped,
}
ON_REQUEST = {
    "kernels": partial(rates.of_each, *rates.KERNELS),
    "checker": rates.checker,
    "checker_memory": api.checker_memory,
    "profile": profiling.slowdowns,
    "gemm_rates": gemm.simulated_rates,
    "rivals": sweeps.rivals,
    "workers": sweeps.workers,
    "large_sweeps": sweeps.large,
    "tuning": sweeps.tuning,
    "triton": triton_scripts.against_the_interpreter,
}
SECTIONS = USUAL | ON_REQUEST | {name: partial(rates.of_each, name) for name in rates.KERNELS}


def main() -> None:
    parser = argparse.ArgumentParser("python -m tools.speed", description=__doc__)
    parser.add_argument(
        "sections",
        nargs="*",
        metavar="SECTION",
        help=f"by default {', '.join(USUAL)}; only when named: {', '.join(ON_REQUEST)}, "
        "and each benchmark or fresh kernel",
    )
    names = parser.parse_args().sections or list(USUAL)
    if unknown := [name for name in names if name not in SECTIONS]:
        parser.error(f"unknown section {unknown[0]!r}; choose from {', '.join(SECTIONS)}")
    print_table((name, figure) for name in names for figure in SECTIONS[name]())


if __name__ == "__main__":
    main()
