"""From a request to the function that implements it, with its arguments as Python objects."""

import ctypes
import functools
import inspect
import struct
import typing
from collections.abc import Callable
from typing import Any, TypeVar

from engine.runtime.hip.abi import PROTOTYPES, ctype
from engine.runtime.hip.connection import Pointer
from engine.runtime.hip.handles import Handle
from engine.runtime.hip.process import Process
from engine.runtime.hip.streams import Stream

Implementation = TypeVar("Implementation", bound=Callable[..., int | None])
Converter = Callable[[Process, Any], Any]
IMPLEMENTATIONS: dict[str, Callable[..., int | None]] = {}


def implements(*names: str, **fixed: Any) -> Callable[[Implementation], Implementation]:
    """The function takes the Process, then as many of the C arguments as it names, in order.

    Its annotations say what each becomes. It returns None for success, or raises a Refusal.
    """

    def register(function: Implementation) -> Implementation:
        for name in names:
            IMPLEMENTATIONS[name] = functools.partial(function, **fixed) if fixed else function
        return function

    return register


def annotations_of(function: Callable[..., Any]) -> list[Any]:
    """Those of the C arguments that it takes."""
    if hasattr(function, "takes"):
        return function.takes
    parameters = list(inspect.signature(function).parameters.values())[1:]
    return [each.annotation for each in parameters if each.kind is each.POSITIONAL_OR_KEYWORD]


def taking(*annotations: Any) -> Callable[[Implementation], Implementation]:
    """For a function of `*values`, which cannot annotate each."""

    def mark(function: Implementation) -> Implementation:
        function.takes = list(annotations)  # type: ignore[attr-defined]
        return function

    return mark


@functools.cache
def entry(number: int) -> Callable[[Process, bytes], int | None]:
    _, name, parameters = PROTOTYPES[number]
    function = IMPLEMENTATIONS[name]
    wanted = annotations_of(getattr(function, "func", function))
    kinds = [parameter.type for parameter in parameters[: len(wanted)]]
    unpack = struct.Struct("<16x" + "".join(map(_format, kinds))).unpack_from
    converters = [
        (position, converter)
        for position, (kind, annotation) in enumerate(zip(kinds, wanted, strict=False))
        if (converter := _converter(kind, annotation))
    ]

    def call(process: Process, request: bytes) -> int | None:
        values = list(unpack(request))
        for position, convert in converters:
            values[position] = convert(process, values[position])
        return function(process, *values)

    return call


def _format(kind: str) -> str:
    target = ctype(kind)
    if issubclass(target, ctypes.Structure):
        return f"{ctypes.sizeof(target)}s"
    return "Q" if ctypes.sizeof(target) == 8 else target._type_


def _converter(kind: str, annotation: Any) -> Converter | None:
    if issubclass(ctype(kind), ctypes.Structure):
        return lambda process, data: ctype(kind).from_buffer_copy(data)
    if annotation is Pointer:
        target = ctype(kind.removesuffix("*").removesuffix(" const"))
        return lambda process, address: Pointer(address, target)
    required, *optional = typing.get_args(annotation) or [annotation]
    if required is Stream:
        return Process.stream
    if not issubclass(required, Handle):
        return None
    return lambda process, handle: (
        None if optional and not handle else process.handles.find(required, handle)
    )
