"""TensileLite's names for element types and transposes."""

from typing import Annotated

from pydantic import BeforeValidator

_NAMES_BY_CODE = {
    0: "Float",
    1: "Double",
    4: "Half",
    6: "Int32",
    7: "BFloat16",
    8: "Int8",
    10: "XFloat32",
    11: "Float8_fnuz",
    12: "BFloat8_fnuz",
    15: "Float8",
    16: "BFloat8",
    19: "Float6",
    20: "BFloat6",
    21: "Float4",
    22: "E8",
    24: "Int4",
}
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
}
MX_TYPES = ("Float8", "BFloat8", "Float6", "BFloat6", "Float4")


def _name_of_code(code: object) -> object:
    if code in _NAMES_BY_CODE.values():
        return code
    if isinstance(code, int) and code in _NAMES_BY_CODE:
        return _NAMES_BY_CODE[code]
    raise ValueError(f"unknown type code {code!r}")


TypeName = Annotated[str, BeforeValidator(_name_of_code)]


def type_name(option: str, arch: str) -> str:
    """The type that a value of --type_A stands for. gfx942 has 8-bit formats of its own."""
    name = _NAMES_BY_OPTION[option]
    return f"{name}_fnuz" if arch == "gfx942" and option in ("fp8", "bf8") else name


def operation_identifier(transpose_a: bool, transpose_b: bool) -> str:
    a = "Alik" if transpose_a else "Ailk"
    b = "Bjlk" if transpose_b else "Bljk"
    return f"Contraction_l_{a}_{b}_Cijk_Dijk"
