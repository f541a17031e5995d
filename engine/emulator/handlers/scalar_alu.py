"""Turns the meaning of a scalar ALU instruction into its handler."""

import inspect
from collections.abc import Callable, Sequence
from functools import cache, partial

from engine.emulator.codegen.values import BOOL, U16, Type, Value
from engine.emulator.handlers.context import Context
from engine.emulator.handlers.registry import define

Meaning = Callable[..., Value | tuple[Value, ...]]
Types = Type | Sequence[Type]


def scalar(name: str, types: Types, meaning: Meaning) -> None:
    """Define a scalar instruction.

    `types` is the type of each operand that `meaning` takes, or one type for all. It returns a
    value for the destination, a BOOL for SCC, or a tuple of both. A parameter named `old` gets the
    destination, `simm16` that field (extended as its type is signed or not), and the others the
    sources in order. A last one named `context` gets the Context, and has no entry in `types`.
    """
    define(name, partial(_write, types, meaning))


@cache
def _parameters(meaning: Meaning) -> list[str]:
    return list(inspect.signature(meaning).parameters)


def operand_roles(meaning: Meaning, types: Types) -> list[tuple[str, Type]]:
    """The role and type that each parameter of a meaning stands for."""
    names = [name for name in _parameters(meaning) if name != "context"]
    listed = [types] * len(names) if isinstance(types, Type) else types
    sources = iter(("src0", "src1", "src2"))
    named = {"old": "dst", "simm16": "simm16"}
    return [
        (named.get(name) or next(sources), type) for name, type in zip(names, listed, strict=True)
    ]


def evaluate(meaning: Meaning, context: Context, *operands: Value) -> tuple[Value, ...]:
    wants_context = "context" in _parameters(meaning)
    results = meaning(*operands, context) if wants_context else meaning(*operands)
    return results if isinstance(results, tuple) else (results,)


def _read(context: Context, role: str, type: Type) -> Value:
    if role == "simm16":
        return context.input(role, U16).view(Type(type.kind, 16)).to(type)
    return context.read_scalar(role).to(type.unsigned).view(type)


def _write(types: Types, meaning: Meaning, context: Context) -> None:
    roles = operand_roles(meaning, types)
    operands = [_read(context, role, type) for role, type in roles]
    for result in evaluate(meaning, context, *operands):
        if result.type == BOOL:
            context.wave["scc"] = result
        else:
            context.write_scalar("dst", result)
