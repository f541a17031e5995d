"""The `compare` command: what changed between two sweeps."""

import argparse
import math
from pathlib import Path

from orchestrator.errors import EXIT_INCOMPLETE, EXIT_OK, BadInput
from orchestrator.report.comparison import compare
from orchestrator.report.document import Document, to_html
from orchestrator.report.files import append_step_summary, folder_of

PAGE_FILE = "compare.html"


def fraction(text: str) -> float:
    is_percentage = text.endswith("%")
    try:
        value = float(text.removesuffix("%")) / (100 if is_percentage else 1)
    except ValueError:
        value = math.nan
    # A bare 5 may well mean 5%, and as 500% it would let everything through.
    if not 0 <= value < (math.inf if is_percentage else 1):
        raise argparse.ArgumentTypeError(f"'{text}' is neither like 5% nor a fraction like 0.05")
    return value


def _parse_arguments(argv: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="wavesweep compare",
        description="Show which points got faster, slower, more or less accurate, or went missing.",
    )
    parser.add_argument("a", metavar="A", type=Path, help="the folder of the baseline sweep")
    parser.add_argument("b", metavar="B", type=Path, help="the folder of the sweep to judge")
    parser.add_argument(
        "--threshold",
        type=fraction,
        help="as 5%% or 0.05: exit with 1 if B lacks a result, or if a point's time or error "
        "grew by more",
    )
    parser.add_argument("--output", type=Path, help=f"the page to write (default: B/{PAGE_FILE})")
    return parser.parse_args(argv)


def main(argv: list[str]) -> int:
    arguments = _parse_arguments(argv)
    document, text = compare(arguments.a, arguments.b, arguments.threshold)
    print(text)
    write_page(document, arguments.output or folder_of(arguments.b) / PAGE_FILE)
    return EXIT_INCOMPLETE if document.lead.alerts else EXIT_OK


def write_page(document: Document, page: Path) -> None:
    try:
        page.write_text(to_html(document), encoding="utf-8")
        append_step_summary(document)
    except OSError as error:
        raise BadInput(f"cannot write the comparison: {error}") from error
    print(f"Page: {page}")
