"""HIP's constants, types and functions, read from the headers that programs are compiled with."""

import ctypes
import functools
import re
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

from engine.loader.toolchain import HEADERS

NATIVE = Path(__file__).with_name("native")
SOURCES = (
    HEADERS / "hip" / "hip_version.h",
    HEADERS / "wavesweep" / "api" / "types.h",
    HEADERS / "wavesweep" / "api" / "functions.h",
    HEADERS / "hip" / "hiprtc.h",
    NATIVE / "hooks.h",
)
_TEXT = re.sub(r"//.*| __WS_OR\([^)]*\)", "", "".join(path.read_text() for path in SOURCES))
_SCALARS: dict[str, Any] = {
    "char": ctypes.c_char,
    "float": ctypes.c_float,
    "uint8_t": ctypes.c_uint8,
    "uint16_t": ctypes.c_uint16,
    **dict.fromkeys(["int", "hipDevice_t"], ctypes.c_int),
    **dict.fromkeys(["unsigned", "uint32_t"], ctypes.c_uint),
}
_STRUCTS = {"dim3": "uint32_t x, y, z;"} | {
    name: body for body, name in re.findall(r"typedef struct \w+ \{([^}]*)\} (\w+);", _TEXT)
}


class Parameter(NamedTuple):
    type: str
    name: str


class Prototype(NamedTuple):
    result: str
    name: str
    parameters: list[Parameter]


def _enumerators(body: str) -> Iterator[tuple[str, int]]:
    value = -1
    for name, given in re.findall(r"(\w+)(?: = (\w+))?", body):
        value = int(given, 0) if given else value + 1
        yield name, value


ENUMS = {
    name: dict(_enumerators(body))
    for body, name in re.findall(r"typedef enum \w+ \{([^}]*)\} (\w+);", _TEXT)
}
HIP: Any = SimpleNamespace(
    **{name: value for enum in ENUMS.values() for name, value in enum.items()},
    **{
        name: int(value, 0)
        for name, value in re.findall(r"#define (\w+) \(?(?:\(\S+\))?(-?\d\w*)\)?\n", _TEXT)
    },
)


def _parameters(text: str) -> list[Parameter]:
    declarations = [] if text == "void" else text.split(",")
    return [Parameter(*each.strip().rsplit(" ", 1)) for each in declarations]


PROTOTYPES = [
    Prototype(result, name, _parameters(parameters))
    for result, name, parameters in re.findall(r"^(\w[\w *]*) (\w+)\(([^)]*)\);", _TEXT, re.M)
]


@functools.cache
def ctype(name: str) -> Any:
    """Pointers, handles and sizes are all 64-bit numbers."""
    name = name.removeprefix("const ")
    if name in _STRUCTS:
        return type(name, (ctypes.Structure,), {"_fields_": list(_fields(_STRUCTS[name]))})
    return ctypes.c_int if name in ENUMS else _SCALARS.get(name, ctypes.c_uint64)


def _fields(body: str) -> Iterator[tuple[Any, ...]]:
    for kind, declarators in re.findall(r"((?:const )?\S+) ([^;]*);", body):
        for name, length, bits in re.findall(r"(\w+)(?:\[(\d+)\]| : (\d+))?", declarators):
            element = ctype(kind) * int(length) if length else ctype(kind)
            yield (name, element, int(bits)) if bits else (name, element)


def name_in(enum: str, value: int) -> str | None:
    return next((name for name, each in ENUMS[enum].items() if each == value), None)


class Refusal(Exception):
    """A call fails with one of HIP's codes. The reason is for the summary."""

    def __init__(self, reason: str, code: int = HIP.hipErrorInvalidValue) -> None:
        super().__init__(reason)
        self.code = code


def require(condition: object, reason: str, code: int = HIP.hipErrorInvalidValue) -> None:
    if not condition:
        raise Refusal(reason, code)
