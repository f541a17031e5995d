"""A document's figures and tables as files of their own, for a paper or a spreadsheet."""

import csv
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from engine.support.tables import spreadsheet_text
from orchestrator.errors import BadInput, unknown_name
from orchestrator.report import drawing
from orchestrator.report.document import Document, Section, Table, is_number
from orchestrator.text import one_line

FORMATS = ("pdf", "svg", "png")
_MAX_NAME_LENGTH = 80
_LATEX = {each: "\\" + each for each in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # after the end of a row, these two would be taken for its options
    "*": "{*}",
    "…": r"\ldots{}",
}


def export(document: Document, folder: Path, image_format: str) -> list[Path]:
    """Each figure as an image, and each table as CSV and as LaTeX. Returns the files."""
    if image_format not in FORMATS:
        raise unknown_name("format", image_format, FORMATS)
    sections = [Section("Summary", tables=document.lead.tables), *document.sections]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        return list(_write(sections, folder, image_format))
    except OSError as error:
        raise BadInput(f"cannot write to {folder}: {error.strerror}") from error


def write_csv(path: Path, rows: Iterable[Iterable[object]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(map(_safe_cell, row) for row in rows)


def _safe_cell(cell: object) -> object:
    is_text = isinstance(cell, str) and not is_number(cell)
    return spreadsheet_text(one_line(str(cell))) if is_text else cell


def _write(sections: Sequence[Section], folder: Path, image_format: str) -> Iterator[Path]:
    taken: set[Path] = set()

    def new_file(section: Section, title: str, suffix: str) -> Path:
        words = re.findall(r"[^\W_]+", f"{section.title} {title}".lower())
        name = "-".join(words)[:_MAX_NAME_LENGTH] or "untitled"
        names = itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2)))
        path = next(path for each in names if (path := folder / f"{each}.{suffix}") not in taken)
        taken.add(path)
        return path

    for section in (each for each in sections if not each.is_aside):
        for figure in section.figures:
            path = new_file(section, figure.title * (len(section.figures) > 1), image_format)
            drawing.save(figure.chart, [*figure.legend, *section.legend], path)
            yield path
        for table in section.tables:
            caption = table.caption * (len(section.tables) > 1)
            path = new_file(section, caption, "csv")
            write_csv(path, [table.header, *table.rows])
            path.with_suffix(".tex").write_text(to_latex(table), encoding="utf-8")
            yield from (path, path.with_suffix(".tex"))


def to_latex(table: Table) -> str:
    """A tabular for the booktabs package."""

    def line(cells: Sequence[str]) -> str:
        escaped = (one_line(cell).translate(str.maketrans(_LATEX)) for cell in cells)
        return " & ".join(escaped) + r" \\"

    alignment = "".join("r" if numeric else "l" for numeric in table.numeric)
    lines = [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", line(table.header), r"\midrule"]
    lines += [*map(line, table.rows), r"\bottomrule", r"\end{tabular}"]
    lines += [f"% And {table.omitted:,} more."] if table.omitted else []
    return "\n".join(lines) + "\n"
