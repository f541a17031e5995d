"""What compiled code is written with, and the raw pointers through which it reaches its state.

Compiled functions pass addresses and records, never arrays, so they count no references. Numba is
imported only if something has to be compiled.
"""

import functools
import importlib
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir

from engine.support.entry_points import EntryPoint


class _Compiled:
    """A function that only compiled code can call. `maker` names a function of lean_numba."""

    def __init__(self, maker: str, *arguments: Any) -> None:
        self._maker, self._arguments = maker, arguments

    @functools.cached_property
    def _numba_type_(self) -> Any:
        lean_numba = importlib.import_module("engine.support.lean_numba")
        return getattr(lean_numba, self._maker)(*self._arguments)


def internal(function: Callable[..., Any]) -> Any:
    return _Compiled("function_type", function, False)


def inlined(function: Callable[..., Any]) -> Any:
    return _Compiled("function_type", function, True)


# Functions of 64-bit integers: Python calls the one, and compiled code the other's `address`.
entry_point: Any = EntryPoint
callback: Any = EntryPoint


def record_viewer(dtype: np.dtype, fixed: dict[str, Any] | None = None) -> Any:
    """A compiled function from an address to the record that lies there.

    Integer fields that are `fixed`, of inner records too, become constants of the code.
    """
    return _Compiled("viewer_type", dtype, False, fixed)


def pointer_viewer(dtype: np.dtype) -> Any:
    """A compiled function from an address to the elements that lie there."""
    return _Compiled("viewer_type", dtype, True)


u8_at, u32_at, i64_at, f64_at = (
    pointer_viewer(np.dtype(name)) for name in ("u1", "u4", "i8", "f8")
)


@inlined
def word(address: int, index: int) -> int:
    """A 32-bit word, made signed, as numba turns sums of signed and unsigned into floats."""
    return np.int64(u32_at(address)[index])  # type: ignore[return-value]


def operation(build: Callable[..., ir.Value | None], arity: int = 0) -> Any:
    """Make `build(builder, *values)`, which emits LLVM IR on int64s, callable in compiled code.

    The caller passes one tuple, so that one wrapper serves any number of arguments.
    """
    return _Compiled("operation_type", build, arity or build.__code__.co_argcount - 1)


I8, I32, I64 = ir.IntType(8), ir.IntType(32), ir.IntType(64)


@operation
def copy_bytes(builder: Any, destination: Any, source: Any, size: Any) -> None:
    pointers = [builder.inttoptr(address, I8.as_pointer()) for address in (destination, source)]
    memcpy = builder.module.declare_intrinsic("llvm.memcpy", [I8.as_pointer()] * 2 + [I64])
    builder.call(memcpy, [*pointers, size, ir.IntType(1)(0)])


@operation
def clear_bytes(builder: Any, address: Any, size: Any) -> None:
    memset = builder.module.declare_intrinsic("llvm.memset", [I8.as_pointer(), I64])
    pointer = builder.inttoptr(address, I8.as_pointer())
    builder.call(memset, [pointer, I8(0), size, ir.IntType(1)(0)])


@operation
def prefetch(builder: Any, address: Any) -> None:
    """Start bringing an address into the host's cache. Any address is harmless."""
    signature = ir.FunctionType(ir.VoidType(), [I8.as_pointer(), I32, I32, I32])
    function = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=signature)
    for_reading, keep_close, as_data = I32(0), I32(3), I32(1)
    pointer = builder.inttoptr(address, I8.as_pointer())
    builder.call(function, [pointer, for_reading, keep_close, as_data])


@operation
def lowest_bit(builder: Any, bits: Any) -> Any:
    """The position of the lowest set bit, or 64."""
    return builder.cttz(bits, ir.IntType(1)(0))


@operation
def count_bits(builder: Any, bits: Any) -> Any:
    return builder.ctpop(bits)


@operation
def call_handler(builder: Any, handler: Any, wave: Any, record: Any) -> Any:
    function = builder.inttoptr(handler, ir.FunctionType(I32, [I64, I64]).as_pointer())
    return builder.zext(builder.call(function, [wave, record]), I64)


def _call(builder: Any, address: Any, *values: Any) -> Any:
    signature = ir.FunctionType(I64, [I64] * len(values))
    return builder.call(builder.inttoptr(address, signature.as_pointer()), values)


call_with_two, call_with_three = operation(_call, 3), operation(_call, 4)
call_with_five, call_with_six = operation(_call, 6), operation(_call, 7)


@operation
def call_back(builder: Any, address: Any, first: Any, second: Any) -> None:
    """Call a `callback` of two arguments."""
    signature = ir.FunctionType(ir.VoidType(), [I64, I64])
    builder.call(builder.inttoptr(address, signature.as_pointer()), [first, second])
