"""Conditions in TensileLite's {type, index, value} form. `evaluation` gives them meaning."""

from collections.abc import Iterable, Iterator
from typing import Any

from pydantic import BaseModel, TypeAdapter, ValidationInfo, field_validator

# Positions in a size.
M, N, BATCH, K = range(4)


class Predicate(BaseModel, frozen=True):
    type: str
    index: int | None = None
    value: Any = None

    @field_validator("value")
    @classmethod
    def _read_members(cls, value: Any, info: ValidationInfo) -> Any:
        kind = info.data.get("type")
        if kind in ("And", "Or"):
            return _MEMBERS.validate_python(value)
        return cls.model_validate(value) if kind == "AMDGPU" else value

    def to_dict(self) -> dict[str, Any]:
        return self.model_dump(exclude_none=True)

    def conjuncts(self) -> Iterator["Predicate"]:
        """The separate conditions that must all hold."""
        if self.type == "And":
            for member in self.value or ():
                yield from member.conjuncts()
        elif self.type == "AMDGPU" and self.value:
            yield from self.value.conjuncts()
        elif self.type != "TruePred":
            yield self

    def __str__(self) -> str:
        index = "" if self.index is None else f"[{self.index}]"
        return f"{self.type}{index}" if self.value is None else f"{self.type}{index} {self.value}"


_MEMBERS = TypeAdapter(list[Predicate])
TRUE = Predicate(type="TruePred")


def predicate(kind: str, value: Any = None, index: int | None = None) -> Predicate:
    return Predicate(type=kind, index=index, value=value)


def unknown_library(kind: str) -> Predicate:
    """We cannot tell what such a library would choose, so whatever it offers is ineligible."""
    return predicate(f"a library of type {kind}")


def all_of(members: Iterable[Predicate]) -> Predicate:
    return _combine("And", list(members))


def any_of(members: Iterable[Predicate]) -> Predicate:
    return _combine("Or", list(members))


def _combine(kind: str, members: list[Predicate]) -> Predicate:
    if not members:
        return TRUE
    return members[0] if len(members) == 1 else predicate(kind, members)
