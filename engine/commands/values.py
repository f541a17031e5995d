"""Kernel arguments as a command line spells them."""

import math

import ml_dtypes
import numpy as np

from engine.commands.cli import sizes
from engine.errors import LaunchError
from engine.runtime.buffer import Buffer
from engine.runtime.device import Device

_TYPES: dict[str, np.dtype] = {
    **{
        f"{kind}{bits}": np.dtype(f"{kind}{bits // 8}") for kind in "iu" for bits in (8, 16, 32, 64)
    },
    **{f"f{bits}": np.dtype(f"float{bits}") for bits in (16, 32, 64)},
    "bf16": np.dtype(ml_dtypes.bfloat16),
    "bool": np.dtype(bool),
}
_RANDOM_INTEGERS_BELOW = 100


def make_argument(text: str, gpu: Device, random: np.random.Generator) -> Buffer | np.generic:
    try:
        if text.lower().endswith(".npy"):
            return gpu.to_device(np.load(text))
        match text.split(":"):
            case [type_name, number]:
                return _scalar(_type(type_name), number)
            case ["zeros", type_name, shape]:
                return gpu.zeros(sizes(shape), _type(type_name))
            case ["ones" | "arange" | "random" as fill, type_name, shape]:
                buffer = gpu.zeros(sizes(shape), _type(type_name))
                with buffer.mapped() as view:
                    view[...] = _contents(fill, buffer, random)
                return buffer
        raise ValueError(
            "write a scalar as i32:1024, and a buffer as FILE.npy or as zeros:f32:1024 "
            "(or ones, arange, random)"
        )
    except (ValueError, ArithmeticError, EOFError, MemoryError) as problem:
        raise LaunchError(f"argument {text!r}: {problem}") from None


def _type(name: str) -> np.dtype:
    by_numpy_name = {dtype.name: dtype for dtype in _TYPES.values()}
    dtype = (_TYPES | by_numpy_name).get(name.lower())
    if dtype is None:
        raise ValueError(f"unknown type {name!r}; use one of {', '.join(_TYPES)}")
    return dtype


def _scalar(dtype: np.dtype, number: str) -> np.generic:
    with np.errstate(over="raise"):
        return dtype.type(int(number, 0) if dtype.kind in "iub" else float(number))


def _contents(fill: str, buffer: Buffer, random: np.random.Generator) -> np.ndarray | int:
    if fill == "ones":
        return 1
    if fill == "arange":
        return np.arange(math.prod(buffer.shape)).reshape(buffer.shape)
    if buffer.dtype.kind in "iub":
        below = 2 if buffer.dtype.kind == "b" else _RANDOM_INTEGERS_BELOW
        return random.integers(below, size=buffer.shape, dtype=buffer.dtype)
    return random.random(buffer.shape)
