"""Fitting GPU parameters to measured times."""

from orchestrator.calibrate.command import main

__all__ = ["main"]
