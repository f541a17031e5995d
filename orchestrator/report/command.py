"""Writing a sweep's report, and the `report` command that writes it again."""

import argparse
import os
from pathlib import Path

from orchestrator.errors import EXIT_OK, BadInput
from orchestrator.report.document import Document, to_html, to_markdown, to_terminal
from orchestrator.report.overview import lead
from orchestrator.report.sections import build_document
from orchestrator.report.sweep_view import SweepView
from orchestrator.table import Results, read_results

PAGE_FILE = "report.html"
SUMMARY_FILE = "summary.md"


def write_report(results: Results, folder: Path) -> None:
    write_document(build_document(results), folder)


def write_document(document: Document, folder: Path) -> None:
    (folder / PAGE_FILE).write_text(to_html(document), encoding="utf-8")
    (folder / SUMMARY_FILE).write_text(to_markdown(document), encoding="utf-8")
    append_step_summary(document)


def append_step_summary(document: Document) -> None:
    """Shows the summary on the page of a GitHub Actions run."""
    if path := os.environ.get("GITHUB_STEP_SUMMARY"):
        with open(path, "a", encoding="utf-8") as summary:
            summary.write(to_markdown(document))


def headline(results: Results) -> str:
    """Coverage and error, for the terminal."""
    return to_terminal(lead(SweepView(results)))


def folder_of(path: Path) -> Path:
    """The folder of a sweep that is named by it or by its table."""
    return path if path.is_dir() else path.parent


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="python -m orchestrator report",
        description=f"Write {PAGE_FILE} and {SUMMARY_FILE} again from a sweep's stored results.",
    )
    parser.add_argument("folder", metavar="DIR", type=Path, help="the sweep's output folder")
    path = parser.parse_args(argv).folder
    results = read_results(path)
    try:
        write_report(results, folder_of(path))
    except OSError as error:
        raise BadInput(f"cannot write the report: {error}") from error
    print(headline(results))
    print(f"Report: {folder_of(path) / PAGE_FILE}")
    return EXIT_OK
