"""The objects that a program knows by number."""

import itertools
from typing import ClassVar, TypeVar

from engine.runtime.hip.abi import HIP, Refusal

_numbers = itertools.count(1 << 32, 64)  # never used again, so that a stale one is refused


class Handle:
    refusal: ClassVar[int] = HIP.hipErrorInvalidValue  # for a number that is not of this kind

    def __init__(self) -> None:
        self.handle = next(_numbers)


Kind = TypeVar("Kind", bound=Handle)


class Handles:
    def __init__(self) -> None:
        self._known: dict[int, Handle] = {}

    def __contains__(self, handle: int) -> bool:
        return handle in self._known

    def give(self, item: Handle) -> int:
        self._known[item.handle] = item
        return item.handle

    def forget(self, item: Handle) -> None:
        self._known.pop(item.handle, None)

    def find(self, kind: type[Kind], handle: int) -> Kind:
        item = self._known.get(handle)
        if not isinstance(item, kind):
            raise Refusal(f"the {kind.__name__.lower()} does not exist", kind.refusal)
        return item
