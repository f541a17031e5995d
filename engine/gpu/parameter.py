"""Declaring a numeric parameter of a GPU."""

import dataclasses
import numbers
from dataclasses import dataclass
from typing import Any

from engine.errors import ConfigError
from engine.support.spelling import parse_quantity


@dataclass(frozen=True)
class GpuParameter:
    """`low` and `high` are its physical bounds."""

    unit: str
    meaning: str
    low: float
    high: float
    type: type
    shared_by: str | None = None
    """For a rate of the whole chip: the parameter that counts the parts which share it."""

    def check(self, name: str, value: Any) -> Any:
        if isinstance(value, str):
            try:
                value = float(parse_quantity(value))
            except ValueError as error:
                raise ConfigError(f"gpu.{name} must be a number ({self.unit}): {error}") from None
        if isinstance(value, bool) or not isinstance(value, numbers.Real):
            raise ConfigError(f"gpu.{name} must be a number ({self.unit}), not {value!r}")
        if not self.low <= value <= self.high:  # type: ignore[operator]
            raise ConfigError(
                f"gpu.{name} must be from {self.low} to {self.high} {self.unit}, not {value}"
            )
        if self.type(value) != value:
            raise ConfigError(f"gpu.{name} must be a whole number, not {value}")
        return self.type(value)


def within(low: float, high: float, unit: str, meaning: str, shared_by: str | None = None) -> Any:
    return dataclasses.field(
        metadata=dict(unit=unit, meaning=meaning, low=low, high=high, shared_by=shared_by)
    )
