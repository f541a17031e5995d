"""Solution states for the tests."""

from pathlib import Path

import yaml

FIXTURES = Path(__file__).parent / "fixtures"


def fixture(name):
    """A missing file raises an error with its path: it must never skip a test."""
    return yaml.safe_load((FIXTURES / name).read_text())


def state(types=None, **keys):
    """The least that makes a state, for TN float, with changes."""
    problem_type = {"DataType": 0, "TransposeA": True, "TransposeB": False} | (types or {})
    return {"MacroTile0": 64, "MacroTile1": 32, "DepthU": 16, "ProblemType": problem_type} | keys
