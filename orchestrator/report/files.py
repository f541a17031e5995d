"""Writing a report's files."""

import os
from collections.abc import Sequence
from pathlib import Path

from orchestrator.report.document import Document, Lead, Section, to_html, to_markdown, to_terminal
from orchestrator.report.sections import build_document, build_lead
from orchestrator.report.sweep_view import SweepView
from orchestrator.results.store import REPORT_FILES
from orchestrator.results.table import Results

PAGE_FILE, SUMMARY_FILE = REPORT_FILES


def write_report(results: Results, folder: Path, leading: Sequence[Section] = ()) -> Lead:
    """Returns its headline."""
    write_document(document := build_document(results, leading), folder)
    return document.lead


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
    return to_terminal(build_lead(SweepView(results)))


def folder_of(path: Path) -> Path:
    """The folder of a sweep that is named by it or by its table."""
    return path if path.is_dir() else path.parent
