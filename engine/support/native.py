"""Numba set-up, and the raw pointers through which compiled code reaches its state.

Compiled functions pass addresses and records, never arrays, so they count no references.
"""

import functools
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core.ccallback import CFunc
from numba.extending import intrinsic

from engine.support.disk_cache import digest_files
from engine.support.lean_numba import callee
from engine.support.numba_cache import NumbaCache

_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(r"^from (engine[\w.]*) import (\([^)]*|.*)", re.MULTILINE)
_OPTIONS: dict[str, Any] = dict(_nrt=False, error_model="numpy")

internal: Any = callee(**_OPTIONS)
inlined: Any = callee(forceinline=True, **_OPTIONS)


def entry_point(function: Callable[..., Any]) -> Any:
    """Compile a function of 64-bit integers that Python calls, and keep the result on disk."""
    compiled: Any = numba.njit(nogil=True, **_OPTIONS)(function)
    compiled._cache = NumbaCache(function, _digest_of(function.__module__))
    compiled.compile((types.int64,) * function.__code__.co_argcount)
    compiled.disable_compile()
    return compiled


def callback(function: Callable[..., None]) -> Any:
    """Compile a function of 64-bit integers that generated handlers call by its `address`."""
    signature = ((types.int64,) * function.__code__.co_argcount, types.void)
    compiled: Any = CFunc(function, signature, locals={}, options=dict(_OPTIONS))
    compiled._cache = NumbaCache(function, _digest_of(function.__module__))
    compiled.compile()
    return compiled


@functools.cache
def _digest_of(module: str) -> str:
    return digest_files(sources_of(module))


def sources_of(module: str) -> set[Path]:
    """The file of one of the engine's modules, and all that it imports from the engine."""
    found: set[Path] = set()
    pending = [module]
    while pending:
        place = _ROOT.joinpath(*pending.pop().split("."))
        for file in {place.with_suffix(".py"), place / "__init__.py"} - found:
            if file.is_file():
                found.add(file)
                pending += _imports_of(file)
    return found


@functools.cache
def _imports_of(file: Path) -> list[str]:
    """Any imported name may be a module. Parsing the files would add a tenth to start-up."""
    return [
        name
        for module, names in _IMPORT.findall(file.read_text(encoding="utf-8"))
        for name in (module, *(f"{module}.{each}" for each in re.findall(r"\w+", names)))
        if _ROOT.joinpath(*name.split(".")[:-1]).is_dir()
    ]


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


def pointer_viewer(dtype: np.dtype) -> Any:
    """A compiled function from an address to the elements that lie there."""
    return _caster(types.CPointer(numba.from_dtype(dtype)))


u8_at = _caster(types.CPointer(types.uint8))
u32_at = _caster(types.CPointer(types.uint32))
i64_at = _caster(types.CPointer(types.int64))
f64_at = _caster(types.CPointer(types.float64))


@inlined
def word(address: int, index: int) -> int:
    """A 32-bit word, made signed, as numba turns sums of signed and unsigned into floats."""
    return np.int64(u32_at(address)[index])  # type: ignore[return-value]


def operation(build: Callable[..., ir.Value | None], arity: int = 0) -> Any:
    """Make `build(builder, *values)`, which emits LLVM IR on int64s, callable in compiled code.

    The caller passes one tuple, so that one wrapper serves any number of arguments.
    """
    arity = arity or build.__code__.co_argcount - 1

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
