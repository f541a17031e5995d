"""Work that follows a sweep and starts from its table."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from orchestrator.cluster.pool import Pool
    from orchestrator.config.settings import Settings
    from orchestrator.report.document import Section
    from orchestrator.results.table import Results
    from orchestrator.sweep.ledger import Ledger


class Sequel:
    """This one does nothing."""

    files: Sequence[str] = ()
    """What it writes to the sweep's folder."""

    def check(self, settings: Settings) -> None:
        """Raises BadInput for a sweep that it cannot follow."""

    def needs_pool(self, ledger: Ledger) -> bool:
        return False

    def revise(
        self, ledger: Ledger, pool: Pool, must_stop: Callable[[], bool]
    ) -> Iterator[tuple[int, str]]:
        """May run more points while the actors are warm. Yields each changed row and its log."""
        return iter(())

    def write(self, ledger: Ledger, folder: Path) -> bool:
        """Writes its files, and says whether they are complete."""
        return True

    def sections(self, results: Results) -> list[Section]:
        """What leads the report."""
        return []
