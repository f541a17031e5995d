"""What the words in a `bottleneck` column mean."""

from collections.abc import Iterable

import engine
from orchestrator.report.document import Section, Table

MEANINGS = {word: f"{text[0].upper()}{text[1:]}." for word, text in engine.BOTTLENECKS.items()}


def glossary(words: Iterable[str | None]) -> Section | None:
    used = set(words)
    rows = [[word, meaning] for word, meaning in MEANINGS.items() if word in used]
    table = Table(["bottleneck", "meaning"], rows)
    return Section("What the bottlenecks mean", tables=[table], is_aside=True) if rows else None
