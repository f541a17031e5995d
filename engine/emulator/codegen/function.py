"""The text of the LLVM function that is being written.

Text, because llvmlite's object builder takes longer over 64-element constants than LLVM takes to
compile them.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from engine.support.disk_cache import digest


class Unsupported(Exception):
    """Raised while a routine is written, with the reason why there can be no such routine."""


@dataclass(frozen=True)
class Routine:
    """A function to compile at most once. `key` must determine all that `write` emits."""

    key: str
    returns: str = field(compare=False)
    parameters: tuple[str, ...] = field(compare=False)
    write: Callable[[], None] = field(compare=False)

    @property
    def symbol(self) -> str:
        return f"{self.key.split()[0]}.{digest(self.key)}"


class Function:
    """The lines of one routine, and what they refer to."""

    def __init__(self, routine: Routine) -> None:
        self.routine = routine
        self.stack_slots: list[str] = []
        self.lines: list[str] = []
        self.globals: set[str] = set()
        self.callees: set[Routine] = set()
        # By an operation and its result: the operands, so that undoing it needs no code.
        self.origins: dict[tuple[str, str], Any] = {}
        self.terminated = False
        self._names = 0

    def fresh_name(self) -> str:
        self._names += 1
        return f"t{self._names}"

    def add(self, line: str) -> None:
        self.lines.append(line)

    def assign(self, expression: str) -> str:
        name = f"%{self.fresh_name()}"
        self.add(f"{name} = {expression}")
        return name

    def reserve(self, contents: str) -> str:
        name = f"%{self.fresh_name()}"
        self.stack_slots.append(f"{name} = alloca {contents}")
        return name

    def terminate(self, line: str) -> None:
        """End the block, unless a return has ended it already."""
        if not self.terminated:
            self.add(line)
        self.terminated = True

    def start_block(self, label: str) -> None:
        self.terminate(f"br label %{label}")
        self.add(f"{label}:")
        self.terminated = False

    @contextmanager
    def diverted(self, lines: list[str]) -> Iterator[None]:
        """What is written in this block, which must not branch, is added to those lines."""
        usual, self.lines = self.lines, lines
        yield
        self.lines = usual

    @contextmanager
    def inserting(self, line: int) -> Iterator[None]:
        """Likewise, but it goes before that line."""
        inserted: list[str] = []
        with self.diverted(inserted):
            yield
        self.lines[line:line] = inserted

    def text(self) -> str:
        routine = self.routine
        parameters = ", ".join(f"{kind} %p{n}" for n, kind in enumerate(routine.parameters))
        header = f"define {routine.returns} @{routine.symbol}({parameters}) #0 {{"
        return "\n".join([header, *self.stack_slots, *self.lines, "}"])


_current: ContextVar[Function] = ContextVar("function")


def current() -> Function:
    return _current.get()


@contextmanager
def writing(routine: Routine) -> Iterator[Function]:
    """Send the code of all values in this block to a new function."""
    token = _current.set(Function(routine))
    try:
        yield current()
    finally:
        _current.reset(token)
