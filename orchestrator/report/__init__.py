"""The report of a sweep: report.html, summary.md and the terminal's headline."""

from orchestrator.report.files import headline, write_report

__all__ = ["headline", "write_report"]
