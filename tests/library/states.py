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


def state_of_2024(types=None, **keys):
    """As TensileLite wrote it then, with derived keys that have gone stale."""
    stale = {"_GlobalAccumulation": None, "_WorkspaceSizePerElemC": 0, "_staggerStrideShift": 9}
    widths = {"GlobalReadVectorWidthA": 2, "GlobalReadVectorWidthB": 4}
    return state(types, AssignedDerivedParameters=True, ISA=[9, 4, 2]) | stale | widths | keys


def type_checks(types, **changes):
    """The predicates that follow OperationIdentifierEqual, in TensileLite's order."""
    head = {"BiasDataTypeWhiteList": [], "BiasSrcWhiteList": [3], "AmaxDCheck": False}
    if "ActivationEnumWhiteList" in changes:
        head["ActivationEnumWhiteList"] = None
    values = head | {
        "TypesEqual": types,
        "HighPrecisionAccumulate": True,
        "Activation": "None",
        "ActivationComputeType": "Float",
        "ActivationNoGuard": False,
        "UseGradient": False,
        "UseBias": 0,
        "UseE": False,
        "StridedBatched": True,
        "GroupedGemm": False,
        "UseScaleAB": "",
        "UseScaleCD": False,
        "UseScaleAlphaVec": 0,
        "Sparse": 0,
        "F32XdlMathOp": "Float",
        "SupportDeviceUserArguments": True,
    }
    return [{"type": name, "value": value} for name, value in (values | changes).items()]
