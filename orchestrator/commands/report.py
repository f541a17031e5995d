"""The `report` command: writes a sweep's report again."""

import argparse
from pathlib import Path

from orchestrator.errors import EXIT_OK, BadInput
from orchestrator.report.files import PAGE_FILE, SUMMARY_FILE, folder_of, headline, write_report
from orchestrator.results.table import read_results
from orchestrator.tuning import sequel_of


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="wavesweep report",
        description=f"Write {PAGE_FILE} and {SUMMARY_FILE} again from a sweep's stored results.",
    )
    parser.add_argument("folder", metavar="DIR", type=Path, help="the sweep's output folder")
    path = parser.parse_args(argv).folder
    results = read_results(path)
    sequel = sequel_of(results.metadata.get("config", {}))
    try:
        write_report(results, folder_of(path), sequel.sections(results))
    except OSError as error:
        raise BadInput(f"cannot write the report: {error}") from error
    print(headline(results))
    print(f"Report: {folder_of(path) / PAGE_FILE}")
    return EXIT_OK
