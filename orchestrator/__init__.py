"""Sweeps: grids of points, run over Ray, stored as Parquet and tracked in MLflow."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from orchestrator.api import StudyResult, SweepResult, read_study, run_study, run_sweep
    from orchestrator.errors import BadInput, SweepError

# Imported on first use: a command's help should not wait for pyarrow.
_HOMES = dict.fromkeys(["BadInput", "SweepError"], "errors")
_HOMES |= dict.fromkeys(
    ["StudyResult", "SweepResult", "read_study", "run_study", "run_sweep"], "api"
)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'orchestrator' has no attribute {name!r}")
    return getattr(importlib.import_module(f"orchestrator.{_HOMES[name]}"), name)


__all__ = [
    "BadInput",
    "StudyResult",
    "SweepError",
    "SweepResult",
    "read_study",
    "run_study",
    "run_sweep",
]
