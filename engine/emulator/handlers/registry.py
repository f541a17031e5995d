"""The definition of every instruction, by mnemonic."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

from engine.emulator.handlers.context import Context

Writer = Callable[[Context], None]
W = TypeVar("W", bound=Writer)

# Fields that vary too much to be worth a handler each.
USUAL_INPUTS = ("simm16", "offset", "offset0", "offset1")


class Definition(NamedTuple):
    write: Writer
    # What goes in the record and not in the form: fields, and the names in program.Links.
    inputs: tuple[str, ...]


DEFINITIONS: dict[str, Definition] = {}
REFUSALS: dict[str, str] = {}  # why mnemonics that start with each key have no definition
RUN_TIME_REFUSALS: dict[str, str] = {}  # why the handler of a mnemonic may stop with ILLEGAL


def define(name: str, write: Writer, inputs: tuple[str, ...] = USUAL_INPUTS) -> None:
    assert name not in DEFINITIONS, f"{name} is defined twice"
    DEFINITIONS[name] = Definition(write, inputs)


def handles(*names: str, inputs: tuple[str, ...] = USUAL_INPUTS) -> Callable[[W], W]:
    """Define instructions by a function that writes their handler."""

    def register(write: W) -> W:
        for name in names:
            define(name, write, inputs)
        return write

    return register
