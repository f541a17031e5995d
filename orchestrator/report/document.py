"""A document as plain data, and its three forms: a page, Markdown and terminal text.

Every string here is text. Only the renderers know of markup, so escaping happens once.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from engine.support.tables import columns
from orchestrator.report import drawing
from orchestrator.report.charts import Chart, Legend
from orchestrator.text import one_line, storable

_MARKDOWN_SYNTAX = re.compile(r"[\\`*\[\]|#~$]|(?<![^\W_])_|_(?![^\W_])|(?<=www)\.|:(?=//)|@")
_NUMBER = re.compile(r"[-+]?[\d.,]+(e[-+]\d+)?( ?(%|pp|[nuµm]?s|[KMGT]i?B?|k|x))?|")


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


class Marked(str):
    """A cell that stands out. page.css has its style."""

    style: str

    def __new__(cls, text: str, style: str) -> "Marked":
        cell = super().__new__(cls, text)
        cell.style = style
        return cell


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    caption: str = ""
    folded: bool = False
    """A detail: the page hides it behind its caption, and the other forms leave it out."""
    omitted: int = 0
    """How many more rows there are than it shows."""

    @property
    def numeric(self) -> list[bool]:
        """Which columns hold numbers, and so are aligned on the right."""
        return [
            all(is_number(cell) for cell in column if getattr(cell, "style", "") != "missing")
            and any(is_number(cell) and cell for cell in column)
            for column in ([row[n] for row in self.rows] for n in range(len(self.header)))
        ]

    def without_empty_columns(self) -> "Table":
        used = [n for n in range(len(self.header)) if any(row[n] for row in self.rows)]
        rows = [[row[n] for n in used] for row in self.rows]
        return replace(self, header=[self.header[n] for n in used], rows=rows)


@dataclass(frozen=True)
class Figure:
    title: str
    chart: Chart
    note: str = ""
    legend: Legend = ()

    @property
    def svg(self) -> str:
        return drawing.to_svg(self.chart)


@dataclass(frozen=True)
class Section:
    title: str
    text: Sequence[str] = ()
    tables: Sequence[Table] = ()
    figures: Sequence[Figure] = ()
    legend: Legend = ()
    in_summary: bool = True
    """Whether Markdown has it too."""
    is_aside: bool = False
    """It explains the results, and is not saved for a paper."""


@dataclass(frozen=True)
class Lead:
    """What every form of a document starts with."""

    title: str
    statement: str
    tiles: Sequence[tuple[str, str]] = ()
    """Pairs of a figure and its label, which only the page shows."""
    tables: Sequence[Table] = ()
    alerts: Sequence[str] = ()
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class Document:
    lead: Lead
    sections: Sequence[Section]


def first_and_others(
    header: Sequence[str], rows: Sequence[Sequence[str]], first: int, total: int
) -> list[Table]:
    """A table of the first rows, and a folded one of the others. There may be `total` in all."""
    tables = [Table(header, rows[:first], omitted=max(total - first, 0))]
    if others := rows[first:]:
        tables.append(Table(header, others, "The others", folded=True, omitted=total - len(rows)))
    return [table.without_empty_columns() for table in tables]


def to_html(document: Document) -> str:
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    return storable(environment.get_template("page.html.jinja").render(vars(document)))


def lead_as_markdown(lead: Lead) -> str:
    """Without its title."""
    blocks = [_escape(lead.statement), *(f"**{_escape(alert)}**" for alert in lead.alerts)]
    return "\n\n".join([*blocks, *map(_markdown_table, lead.tables), *map(_escape, lead.notes)])


def to_markdown(document: Document) -> str:
    blocks = [f"## {_escape(document.lead.title)}", lead_as_markdown(document.lead)]
    for section in document.sections:
        if section.in_summary:
            blocks += [f"### {_escape(section.title)}", *map(_escape, section.text)]
            blocks += [_markdown_table(table) for table in section.tables if not table.folded]
    return "\n\n".join(blocks) + "\n\n"


def to_terminal(lead: Lead, sections: Sequence[Section] = ()) -> str:
    blocks = [one_line(f"{lead.title}: {lead.statement}"), *map(_terminal_table, lead.tables)]
    for section in sections:
        tables = [_terminal_table(table) for table in section.tables if not table.folded]
        blocks.append("\n".join(["", one_line(section.title), *tables]))
    if sections:
        blocks.append("")
    return "\n".join([*blocks, *map(one_line, [*lead.notes, *lead.alerts])]).rstrip()


def _escape(text: str) -> str:
    text = _MARKDOWN_SYNTAX.sub(lambda match: "\\" + match[0], one_line(text))
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _markdown_cell(cell: str) -> str:
    return f"**{_escape(cell)}**" if cell and isinstance(cell, Marked) else _escape(cell)


def _markdown_table(table: Table) -> str:
    rule = ["--:" if numeric else "---" for numeric in table.numeric]
    rows = [map(_escape, table.header), rule, *(map(_markdown_cell, row) for row in table.rows)]
    lines = [f"| {' | '.join(row)} |" for row in rows]
    if table.caption:
        lines.insert(0, f"{_escape(table.caption)}\n")
    if table.omitted:
        lines.append(f"\nAnd {table.omitted:,} more.")
    return "\n".join(lines)


def _terminal_table(table: Table) -> str:
    rows = [[one_line(cell) for cell in row] for row in (table.header, *table.rows)]
    lines = [f"  {one_line(table.caption)}"] if table.caption else []
    lines.append(columns(rows, right=[n for n, numeric in enumerate(table.numeric) if numeric]))
    if table.omitted:
        lines.append(f"  and {table.omitted:,} more")
    return "\n".join(lines)
