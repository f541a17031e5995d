"""The report of a sweep: report.html, summary.md and the terminal's headline."""

from orchestrator.report.command import headline, main, write_report

__all__ = ["headline", "main", "write_report"]
