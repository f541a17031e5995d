"""Numba set-up, and the raw pointers through which compiled code reaches its state.

Compiled functions pass addresses and records, never arrays, so they count no references.
"""

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core.caching import Cache
from numba.extending import intrinsic

from engine.disk_cache import cache_folder, digest, digest_files

_ENGINE = Path(__file__).parent
_OPTIONS: dict[str, Any] = dict(_nrt=False, error_model="numpy")

_INTERNAL: dict[str, Any] = _OPTIONS | dict(no_cpython_wrapper=True, no_cfunc_wrapper=True)

internal: Any = numba.njit(**_INTERNAL)
inlined: Any = numba.njit(forceinline=True, **_INTERNAL)


def entry_point(function: Callable[..., Any]) -> Any:
    """Compile a function of 64-bit integers that Python calls, and keep the result on disk."""
    arguments = (types.int64,) * function.__code__.co_argcount
    return _cached(numba.njit([arguments], cache=True, nogil=True, **_OPTIONS), function)


def callback(function: Callable[..., None]) -> Any:
    """Compile a function of 64-bit integers that generated handlers call by its `address`."""
    signature = types.void(*[types.int64] * function.__code__.co_argcount)
    return _cached(numba.cfunc(signature, cache=True, **_OPTIONS), function)


def _cached(decorator: Callable[..., Any], function: Callable[..., Any]) -> Any:
    package = function.__module__.split(".")[1]
    with (
        _replaced(numba.config, "CACHE_DIR", _cache_folder(package)),
        # Before it reads its cache, numba imports all that it can compile, and SciPy: a third of
        # our start-up. Loading needs none of that, and compiling does the imports anyway.
        _replaced(Cache, "load_overload", Cache._load_overload),
    ):
        return decorator(function)


@contextmanager
def _replaced(owner: object, name: str, value: object) -> Iterator[None]:
    """Leaves numba as it was for the user's own functions."""
    original = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, original)


@functools.cache
def _cache_folder(package: str) -> str:
    """Numba notices edits to a function's own file only, so the folder's name covers the rest."""
    sources = {Path(__file__), _ENGINE / "emulator" / "state.py"}
    for name in {"emulator", package}:
        files = (_ENGINE / name).glob("*.py")
        sources |= {path for path in files if b"engine.native" in path.read_bytes()}
    flags = str(numba.config.BOUNDSCHECK)  # type: ignore[attr-defined]
    return str(cache_folder("numba", digest(digest_files(sources), flags)))


def address_of(array: np.ndarray) -> int:
    return array.__array_interface__["data"][0]


def aligned_zeros(count: int, dtype: Any) -> np.ndarray:
    """Zeros that start on a host cache line."""
    raw = np.zeros(count * np.dtype(dtype).itemsize + 64, np.uint8)
    start = -address_of(raw) % 64
    return raw[start : start + raw.size - 64].view(dtype)


def _caster(target: types.Type) -> Any:
    @intrinsic
    def cast(typing_context: Any, address: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return builder.inttoptr(arguments[0], context.get_value_type(target))

        return target(types.int64), generate

    return cast


def record_viewer(dtype: np.dtype) -> Any:
    """A compiled function from an address to the record that lies there."""
    return _caster(numba.from_dtype(dtype))


u8_at = _caster(types.CPointer(types.uint8))
u32_at = _caster(types.CPointer(types.uint32))
i64_at = _caster(types.CPointer(types.int64))
f64_at = _caster(types.CPointer(types.float64))


@inlined
def word(address: int, index: int) -> int:
    """A 32-bit word, made signed, as numba turns sums of signed and unsigned into floats."""
    return np.int64(u32_at(address)[index])  # type: ignore[return-value]


def operation(build: Callable[..., ir.Value | None]) -> Any:
    """Make `build(builder, *values)`, which emits LLVM IR on int64s, callable in compiled code.

    The caller passes one tuple, so that one wrapper serves any number of arguments.
    """
    arity = build.__code__.co_argcount - 1

    @intrinsic
    def call(typing_context: Any, values: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            unpacked = [builder.extract_value(arguments[0], index) for index in range(arity)]
            return build(builder, *unpacked) or I64(0)

        return types.int64(types.UniTuple(types.int64, arity)), generate

    return call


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
