"""Replacing parts of PyTorch, and telling its own calls from the program's."""

import functools
import sys
from collections.abc import Callable
from types import FunctionType
from typing import Any, TypeVar

import torch

Function = TypeVar("Function", bound=Callable[..., Any])


def untraced(function: Function) -> Function:
    """torch.compile is to leave it alone, and all that it calls. This does not import Dynamo."""
    frames = torch._C._dynamo.eval_frame
    skip = frames._FrameAction.SKIP
    frames.set_code_exec_strategy(function.__code__, frames._FrameExecStrategy(skip, skip))
    return function


def is_program(module_globals: dict[str, Any]) -> bool:
    """The code that PyTorch generates has one of its names, or none."""
    return module_globals.get("__name__", "torch").partition(".")[0] != "torch"


def program_is_calling() -> bool:
    """Of the replacement that calls this."""
    return is_program(sys._getframe(3).f_globals)


def replacing(owner: Any, *names: str) -> Callable[[Function], Function]:
    """The function takes each attribute's place, and gets the original as its first argument."""

    def replace(function: Function) -> Function:
        for name in names:
            original = getattr(owner, name)
            if isinstance(original, FunctionType) and not original.__closure__:
                _rewrite(original, function)
            else:
                setattr(owner, name, _standing_in(original, function))
        return function

    return replace


def substitute(owner: Any, name: str, function: Callable[..., Any]) -> None:
    """As `replacing`, for a function that has no use for the original."""
    replacing(owner, name)(lambda original, *args, **kwargs: function(*args, **kwargs))


def _rewrite(target: Any, function: Callable[..., Any]) -> None:
    """In place, which also reaches those who have imported it by name."""
    original = FunctionType(target.__code__, target.__globals__, None, target.__defaults__)
    original.__kwdefaults__ = target.__kwdefaults__
    target.__code__, target.__defaults__, target.__wrapped__ = _forward.__code__, None, original
    target.__kwdefaults__ = {"_replacement": functools.partial(function, original)}


@untraced
def _forward(*args: Any, _replacement: Any, **kwargs: Any) -> Any:
    return _replacement(*args, **kwargs)


def _standing_in(original: Any, function: Callable[..., Any]) -> Any:
    is_property = hasattr(original, "__set__")
    inner = original.__get__ if is_property else original

    @untraced
    def stand_in(*args: Any, **kwargs: Any) -> Any:
        return function(inner, *args, **kwargs)

    return property(stand_in) if is_property else functools.wraps(original)(stand_in)
