"""Text in tables: aligned columns for a terminal, and cells for a spreadsheet."""

from collections.abc import Collection, Iterable, Sequence


def columns(rows: Iterable[Sequence[str]], right: Collection[int] = (), indent: str = "  ") -> str:
    """`right` holds the positions of the columns that are aligned on the right."""
    rows = list(rows)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    aligners = [str.rjust if position in right else str.ljust for position in range(len(widths))]
    return "\n".join(
        indent
        + "  ".join(
            align(cell, width) for align, cell, width in zip(aligners, row, widths, strict=True)
        ).rstrip()
        for row in rows
    )


def spreadsheet_text(text: str) -> str:
    """Keeps a spreadsheet from taking it for a formula."""
    return f"'{text}" if text.startswith(tuple("=+-@\t\r")) else text
