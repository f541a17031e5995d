"""TensileLite's names for element types and transposes."""

from collections.abc import Iterable
from typing import Annotated

from pydantic import BeforeValidator

_NAMES_BY_CODE = {
    0: "Float",
    1: "Double",
    2: "ComplexFloat",
    3: "ComplexDouble",
    4: "Half",
    5: "Int8x4",
    6: "Int32",
    7: "BFloat16",
    8: "Int8",
    9: "Int64",
    10: "XFloat32",
    11: "Float8_fnuz",
    12: "BFloat8_fnuz",
    13: "Float8BFloat8_fnuz",
    14: "BFloat8Float8_fnuz",
    15: "Float8",
    16: "BFloat8",
    17: "Float8BFloat8",
    18: "BFloat8Float8",
    19: "Float6",
    20: "BFloat6",
    21: "Float4",
    22: "E8",
    24: "Int4",
}
_CODES = {name: code for code, name in _NAMES_BY_CODE.items()}
_NAMES_BY_OPTION = {
    "double": "Double",
    "float": "Float",
    "half": "Half",
    "bf16": "BFloat16",
    "fp8": "Float8",
    "bf8": "BFloat8",
    "fp6": "Float6",
    "bf6": "BFloat6",
    "fp4": "Float4",
    "int8": "Int8",
    "int32": "Int32",
}
_FNUZ = "_fnuz"
# One name stands for the types of A and B together.
_PAIRS = {
    f"{a}{b}{suffix}": (a + suffix, b + suffix)
    for a, b in (("Float8", "BFloat8"), ("BFloat8", "Float8"))
    for suffix in ("", _FNUZ)
}
_BYTES = {"Double": 8, "ComplexFloat": 8, "ComplexDouble": 16, "Int64": 8, "Half": 2, "BFloat16": 2}
MX_TYPES = ("Float8", "BFloat8", "Float6", "BFloat6", "Float4")
TYPES_AFTER_2024 = frozenset(name for code, name in _NAMES_BY_CODE.items() if code >= 15)


def _name_of_code(code: object) -> object:
    if isinstance(code, str) and code in _CODES:
        return code
    if isinstance(code, int) and code in _NAMES_BY_CODE:
        return _NAMES_BY_CODE[code]
    raise ValueError(f"unknown type code {code!r}")


TypeName = Annotated[str, BeforeValidator(_name_of_code)]


def type_name(option: str, arch: str) -> str:
    """The type that a value of --type_A stands for."""
    return on_architecture(_NAMES_BY_OPTION[option], arch)


def on_architecture(name: str, arch: str) -> str:
    """gfx942 has 8-bit formats of its own. Until 2024 they had no names of their own."""
    return name + _FNUZ if arch == "gfx942" and name + _FNUZ in _CODES else name


def name_in_2024(name: str) -> str:
    return name.removesuffix(_FNUZ)


def operand_types(name: str) -> tuple[str, str]:
    """Those of A and B, where one name is given for both."""
    return _PAIRS.get(name, (name, name))


def in_code_order(names: Iterable[str]) -> list[str]:
    return sorted(names, key=_CODES.__getitem__)


def element_bytes(name: str) -> int:
    """For the types that sums or D have. The 8-bit ones all have that digit in their names."""
    return 1 if "8" in name and name != "Int8x4" else _BYTES.get(name, 4)


def operation_identifier(transpose_a: bool, transpose_b: bool) -> str:
    a = "Alik" if transpose_a else "Ailk"
    b = "Bjlk" if transpose_b else "Bljk"
    return f"Contraction_l_{a}_{b}_Cijk_Dijk"
