"""A document as plain data, and its three forms: a page, Markdown and terminal text.

Every string here is text. Only the renderers know of markup, so escaping happens once.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from engine.support.tables import columns
from orchestrator.text import storable

_MARKDOWN_SYNTAX = re.compile(r"[\\`*\[\]|#~$]|(?<![^\W_])_|_(?![^\W_])|(?<=www)\.|:(?=//)|@")
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f]+")
_NUMBER = re.compile(r"[-+]?[\d.,]+(e[-+]\d+)?( ?(%|pp|[nuµm]?s|[KMGT]i?B?|k|x))?|")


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
            all(_NUMBER.fullmatch(row[column]) for row in self.rows)
            for column in range(len(self.header))
        ]

    def without_empty_columns(self) -> "Table":
        used = [n for n in range(len(self.header)) if any(row[n] for row in self.rows)]
        rows = [[row[n] for n in used] for row in self.rows]
        return replace(self, header=[self.header[n] for n in used], rows=rows)


@dataclass(frozen=True)
class Figure:
    title: str
    svg: str
    note: str = ""
    legend: Sequence[tuple[str, str]] = ()
    """Pairs of a style of mark and its meaning."""


@dataclass(frozen=True)
class Section:
    title: str
    text: Sequence[str] = ()
    tables: Sequence[Table] = ()
    figures: Sequence[Figure] = ()
    legend: Sequence[tuple[str, str]] = ()
    in_summary: bool = True
    """Whether Markdown has it too."""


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


def to_markdown(document: Document) -> str:
    lead = document.lead
    blocks = [f"## {_escape(lead.title)}", _escape(lead.statement)]
    blocks += [f"**{_escape(alert)}**" for alert in lead.alerts]
    blocks += map(_markdown_table, lead.tables)
    blocks += map(_escape, lead.notes)
    for section in document.sections:
        if section.in_summary:
            blocks += [f"### {_escape(section.title)}", *map(_escape, section.text)]
            blocks += [_markdown_table(table) for table in section.tables if not table.folded]
    return "\n\n".join(blocks) + "\n\n"


def to_terminal(lead: Lead, sections: Sequence[Section] = ()) -> str:
    blocks = [_one_line(f"{lead.title}: {lead.statement}"), *map(_terminal_table, lead.tables)]
    for section in sections:
        tables = [_terminal_table(table) for table in section.tables if not table.folded]
        blocks.append("\n".join(["", _one_line(section.title), *tables]))
    if sections:
        blocks.append("")
    return "\n".join([*blocks, *map(_one_line, [*lead.notes, *lead.alerts])]).rstrip()


def _one_line(text: str) -> str:
    return storable(_CONTROL_CHARACTERS.sub(" ", text))


def _escape(text: str) -> str:
    text = _MARKDOWN_SYNTAX.sub(lambda match: "\\" + match[0], _one_line(text))
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _markdown_table(table: Table) -> str:
    rule = ["--:" if numeric else "---" for numeric in table.numeric]
    rows = [map(_escape, table.header), rule, *(map(_escape, row) for row in table.rows)]
    lines = [f"| {' | '.join(row)} |" for row in rows]
    if table.caption:
        lines.insert(0, f"{_escape(table.caption)}\n")
    if table.omitted:
        lines.append(f"\nAnd {table.omitted:,} more.")
    return "\n".join(lines)


def _terminal_table(table: Table) -> str:
    rows = [[_one_line(cell) for cell in row] for row in (table.header, *table.rows)]
    lines = [f"  {_one_line(table.caption)}"] if table.caption else []
    lines.append(columns(rows, right=[n for n, numeric in enumerate(table.numeric) if numeric]))
    if table.omitted:
        lines.append(f"  and {table.omitted:,} more")
    return "\n".join(lines)
