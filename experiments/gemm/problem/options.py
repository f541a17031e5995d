"""Declaring an option once, for the command line, YAML files and sweeps."""

import dataclasses
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, Self

from engine.support.spelling import suggestion
from experiments.kit.errors import InvalidPoint
from experiments.kit.parameter import Parameter, Point, Value

NONE = "None"
_LARGEST_EXTENT = 1 << 16


@dataclass(frozen=True)
class Shape(Parameter):
    """Whole numbers that are spelt together. `form` names them, as in "MxNxK"."""

    form: str = ""
    last_defaults_to_one: bool = False

    def parse(self, value: object) -> str:
        text = str(value).strip(" []()")  # a list or tuple will do too
        if self.default == NONE and text.lower() == NONE.lower():
            return NONE
        name = re.compile("[A-Z]+")
        count = len(name.findall(self.form))
        parts = re.split(r"\s*[xX,/]\s*", text)
        if self.last_defaults_to_one and len(parts) == count - 1:
            parts.append("1")
        if len(parts) != count or not all(part.removeprefix("-").isdecimal() for part in parts):
            raise ValueError(f"'{text}' does not have the form {self.form}")
        numbers = [int(part) for part in parts]
        low = 1 if self.low is None else self.low
        if not all(low <= number <= _LARGEST_EXTENT for number in numbers):
            raise ValueError(f"the numbers in '{text}' must be from {low} to {_LARGEST_EXTENT}")
        return name.sub("{}", self.form).format(*numbers)


@cache
def extents(shape: str) -> tuple[int, ...]:
    """The numbers of a Shape's value; none for "None"."""
    return tuple(int(number) for number in re.findall(r"-?\d+", shape))


def option(default: Value, meaning: str, kind: type[Parameter] = Parameter, **limits: Any) -> Any:
    """A dataclass field that is an option."""
    return dataclasses.field(metadata={"parameter": kind(default, meaning, **limits)})


@dataclass(frozen=True)
class Options:
    """A set of options. Every value is a plain number, text or truth value."""

    @classmethod
    @cache
    def parameters(cls) -> Mapping[str, Parameter]:
        return {field.name: field.metadata["parameter"] for field in dataclasses.fields(cls)}

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> Self:
        """Parse the given values and fill in defaults. Raises InvalidPoint."""
        parameters = cls.parameters()
        for name in options:
            if name not in parameters:
                raise InvalidPoint(f"unknown option '{name}'; {suggestion(name, parameters)}")
        values: dict[str, Any] = {}
        for name, parameter in parameters.items():
            value = options.get(name)
            if value is None and parameter.derive:
                value = parameter.derive(Point(**values))
            try:
                values[name] = parameter.default if value is None else parameter.parse(value)
            except ValueError as error:
                raise InvalidPoint(f"{name}: {error}") from None
        return cls(**values)

    @classmethod
    def pick(cls, options: Mapping[str, Any]) -> Self:
        """Like from_options, for a mapping that also holds the options of other sets."""
        return cls.from_options({name: options.get(name) for name in cls.parameters()})

    def to_options(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.parameters()}

    def replace(self, **changes: Any) -> Self:
        return self.from_options(self.to_options() | changes)

    def is_default(self, name: str) -> bool:
        return getattr(self, name) == self.parameters()[name].default

    def spell(self, *names: str) -> str:
        """The options with their values, for a message."""
        return ", ".join(f"{name}={getattr(self, name)}" for name in names)
