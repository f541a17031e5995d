"""Test inputs of each type, and exact arithmetic for the oracles."""

import math
import re
from fractions import Fraction
from functools import cache

import ml_dtypes
import numpy as np

LANES = 768


def dtype_of(name):
    """The element type and count that a name such as `u32` or `f16x2` stands for."""
    kind, bits, count = re.fullmatch(r"([a-z]+)(\d+)(?:x(\d+))?", name).groups()
    dtype = ml_dtypes.bfloat16 if kind == "bf" else f"{kind}{int(bits) // 8}"
    return np.dtype(dtype), int(count or 1)


def is_float(dtype):
    return dtype.kind not in "iu"


def bits_of(array):
    return array.view(f"u{array.itemsize}")


def edge_values(dtype):
    if not is_float(dtype):
        top = 1 << 8 * dtype.itemsize - 1
        numbers = [0, 1, 2, 3, 15, 16, 31, 32, 63, 64, 255, 256, 0x7FFF, 0x8000, 1 << 23, 1 << 24]
        numbers += [-1, -2, -128, top - 1, top, top + 1]
        return np.array([number % (2 * top) for number in numbers], np.uint64).astype(dtype)
    info = ml_dtypes.finfo(dtype)
    largest_denormal = float(info.tiny) - float(info.smallest_subnormal)
    sizes = [0, info.smallest_subnormal, largest_denormal, info.tiny, 0.5, 1, 1 + info.eps, 2.5]
    large = min(2.0**31, float(info.max) / 2)
    sizes = np.array([*map(float, sizes), large, float(info.max), math.inf]).astype(dtype)
    signalling = (bits_of(sizes[-1:]) + 1).view(dtype)
    return np.concatenate([sizes, -sizes, np.array([math.nan], dtype), signalling])


@cache
def inputs(name, position):
    """One row for each lane. The first two positions meet every pair of edge values."""
    if name == "bool":
        return np.random.default_rng(position).integers(0, 2, (LANES, 1), np.uint32)
    dtype, count = dtype_of(name)
    rng = np.random.default_rng([position, dtype.itemsize, count])
    values = np.frombuffer(rng.bytes(LANES * count * dtype.itemsize), dtype).reshape(LANES, count)
    values, edges = values.copy(), edge_values(dtype)
    pairs = len(edges) ** 2
    values[:pairs] = rng.choice(edges, (pairs, count))
    if position < 2:
        values[:pairs, 0] = np.tile(edges, len(edges)) if position else edges.repeat(len(edges))
    values[-100:] = rng.normal(0, 4 if is_float(dtype) else 40, (100, count)).astype(dtype)
    return values


def rounded(exact, dtype, to_integer=round):
    """A Fraction as a float of a type: by default the nearest, ties to even."""
    info = ml_dtypes.finfo(dtype)
    exponent = exact.numerator.bit_length() - exact.denominator.bit_length()
    exponent -= abs(exact) < Fraction(2) ** exponent
    unit = Fraction(2) ** (max(exponent, info.minexp) - info.nmant)
    size = abs(to_integer(exact / unit)) * unit
    if size > Fraction(float(info.max)):
        rounds_outward = to_integer(-0.9 if exact < 0 else 0.9)
        size = math.inf if rounds_outward else info.max
    size = float(size)
    return np.dtype(dtype).type(-size if exact < 0 else size)


def fma(a, b, c):
    dtype = a.dtype
    a, b, c = float(a), float(b), float(c)
    if not math.isfinite(a) or not math.isfinite(b) or a == 0 or b == 0:
        return dtype.type(a * b + c)
    if not math.isfinite(c):
        return dtype.type(c)
    return rounded(Fraction(a) * Fraction(b) + Fraction(c), dtype)


def flushed(a):
    return a * 0 if abs(a) < np.finfo(a.dtype).tiny else a


def clamped(number, name):
    limits = np.iinfo(dtype_of(name)[0])
    return min(max(number, limits.min), limits.max)


def signed(number, bits):
    return (number + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)


def each_half(oracle):
    """The oracle of a packed instruction."""

    def packed(*sources):
        return tuple(map(oracle, *sources))

    packed.__wrapped__ = oracle
    return packed
