"""Branches, loops, variables and calls in generated code."""

import functools
import inspect
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from engine.emulator.codegen.function import Routine, current
from engine.emulator.codegen.maths import trailing_zeros
from engine.emulator.codegen.pointers import Pointer
from engine.emulator.codegen.values import U32, U64, Type, Value, emit

Case = Callable[[Value], AbstractContextManager[None]]

RARELY = '!0 = !{!"branch_weights", i32 1, i32 1000}'


class Variable:
    """A value that changes from block to block."""

    def __init__(self, initial: Value) -> None:
        self._initial = initial
        self._slot = Pointer(current().reserve(initial.llvm_type))
        self.set(initial)

    def get(self) -> Value:
        return self._slot.load(self._initial.type, self._initial.lanes)

    def set(self, value: Value) -> None:
        assert value.llvm_type == self._initial.llvm_type
        self._slot.store(value)


def _branch(condition: Value, rarely: bool = False) -> str:
    """Carry on where the condition holds, and return the label of the other way."""
    function = current()
    taken, not_taken = function.fresh_name(), function.fresh_name()
    weights = ", !prof !0" if rarely else ""
    function.terminate(f"br {condition}, label %{taken}, label %{not_taken}{weights}")
    function.start_block(taken)
    return not_taken


@contextmanager
def when(condition: Value, rarely: bool = False) -> Iterator[None]:
    after = _branch(condition, rarely)
    yield
    current().start_block(after)


@contextmanager
def first_match() -> Iterator[Case]:
    """An if/elif chain of `with case(condition):` blocks. What follows them is the else."""
    function = current()
    end = function.fresh_name()

    @contextmanager
    def case(condition: Value) -> Iterator[None]:
        with when(condition):
            yield
            function.terminate(f"br label %{end}")

    yield case
    function.start_block(end)


@contextmanager
def while_nonzero(variable: Variable) -> Iterator[Value]:
    function = current()
    top = function.fresh_name()
    function.start_block(top)
    value = variable.get()
    with when(value != 0):
        yield value
        function.terminate(f"br label %{top}")


@contextmanager
def repeat(end: Value | int, step: int = 1, type: Type = U32) -> Iterator[Value]:
    """A loop over the values from 0 that are below `end`. It makes at least one trip."""
    function = current()
    counter = Variable(type(0))
    top = function.fresh_name()
    function.start_block(top)
    index = counter.get()
    yield index
    counter.set(following := index + step)
    with when(following < end):
        function.terminate(f"br label %{top}")


@contextmanager
def each_lane(mask: Value) -> Iterator[Value]:
    """A loop over the positions of a mask's set bits, lowest first."""
    remaining = Variable(mask)
    with while_nonzero(remaining) as lanes:
        remaining.set(lanes & lanes - 1)
        yield trailing_zeros(lanes)


def leave(result: Value) -> None:
    current().terminate(f"ret {result}")


def shared(write: Callable[..., Value | None]) -> Callable[..., Value]:
    """Compile a function out of line, once for all its callers.

    Arguments that are values or pointers are passed at run time. The others select a variant, by
    their repr. The result is a u64, which is 0 if the function returns nothing.
    """
    signature = inspect.signature(write)

    @functools.wraps(write)
    def call(*arguments: Any, **keywords: Any) -> Value:
        bound = signature.bind(*arguments, **keywords).arguments
        passed = {name: item for name, item in bound.items() if isinstance(item, Value | Pointer)}
        parameters = {name: _parameter(n, item) for n, (name, item) in enumerate(passed.items())}
        variant = bound | parameters

        def write_variant() -> None:
            result = write(**variant)
            leave(U64(0) if result is None else result.to(U64))

        described = [str(item) if name in passed else repr(item) for name, item in variant.items()]
        key = " ".join([write.__name__, *variant, *described])
        types = tuple(str(item).rpartition(" ")[0] for item in parameters.values())
        routine = Routine(key, "i64", types, write_variant)
        current().callees.add(routine)
        listed = ", ".join(map(str, passed.values()))
        return emit(U64, 0, f"call i64 @{routine.symbol}({listed})")

    return call


def _parameter(position: int, argument: Value | Pointer) -> Value | Pointer:
    if isinstance(argument, Pointer):
        return type(argument)(f"%p{position}")
    return Value(argument.type, f"%p{position}", argument.lanes)
