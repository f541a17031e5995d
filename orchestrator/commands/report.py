"""The `report` command: writes a sweep's report again, and saves its parts for a paper."""

import argparse
import itertools
from pathlib import Path

from orchestrator.errors import EXIT_OK, BadInput
from orchestrator.report import paper
from orchestrator.report.document import Document, to_terminal
from orchestrator.report.files import PAGE_FILE, SUMMARY_FILE, folder_of, write_document
from orchestrator.report.sections import build_document
from orchestrator.results.study import Study, is_study
from orchestrator.results.table import Results, read_results
from orchestrator.tuning import sequel_of

POINTS_FILE = "points.csv"


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="wavesweep report",
        description=f"Write {PAGE_FILE} and {SUMMARY_FILE} again from a sweep's stored results.",
    )
    add = parser.add_argument
    add("folder", metavar="DIR", type=Path, help="the sweep's output folder")
    add("--baseline", metavar="NAME", help="hold a study's designs against this one")
    add("--export", metavar="DIR", type=Path, help="also save each figure and table there")
    add("--format", choices=paper.FORMATS, default="pdf", help="of those figures (default: pdf)")
    options = parser.parse_args(argv)
    results, folder = read_results(options.folder), folder_of(options.folder)
    document = _document(results, options.baseline)
    try:
        write_document(document, folder)
    except OSError as error:
        raise BadInput(f"cannot write the report: {error}") from error
    print(to_terminal(document.lead))
    print(f"Report: {folder / PAGE_FILE}")
    if options.export:
        files = export(results, options.export, options.format, options.baseline)
        print(f"Saved:  {len(files):,} files in {options.export}")
    return EXIT_OK


def export(results: Results, folder: Path, image_format: str, baseline: str | None) -> list[Path]:
    """The report's figures and tables, and every point with its figures unrounded."""
    files = paper.export(_document(results, baseline), folder, image_format)
    table = Study(results, baseline).points if baseline or is_study(results) else results.table
    rows = (row.values() for batch in table.to_batches(1000) for row in batch.to_pylist())
    paper.write_csv(folder / POINTS_FILE, itertools.chain([table.column_names], rows))
    return [*files, folder / POINTS_FILE]


def _document(results: Results, baseline: str | None) -> Document:
    leading = sequel_of(results.metadata.get("config", {})).sections(results)
    return build_document(results, leading, baseline)
