"""How each family of aiter's kernels is called, with buffers as aiter's tuners make them.

All compute D = A B^T, where A is M x K and B is N x K.
"""

import struct
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import ClassVar

import ml_dtypes
import numpy as np

from engine.support.integers import divide_up, round_up
from experiments import InvalidPoint, Point
from experiments.aiter_gemm.checkout import AiterKernel

OUTPUTS = {"bf16": np.dtype(ml_dtypes.bfloat16), "f32": np.dtype(np.float32)}
_SLOT_BYTES = 16
_FP8_BLOCK, _FP4_BLOCK = 128, 32  # elements that share a scale

Addresses = Mapping[str, int]
Arrays = dict[str, np.ndarray]


class Family(ABC):
    k_multiple: ClassVar[int]

    def __init__(self, point: Point) -> None:
        self.point = point
        self.m, self.n, self.k, self.splits = point.M, point.N, point.K, point.split_k

    @abstractmethod
    def input_bytes(self) -> dict[str, int]:
        """The size of each buffer but the output, which is named D."""

    @abstractmethod
    def problem(self, kernel: AiterKernel, rng: np.random.Generator) -> tuple[Arrays, np.ndarray]:
        """Random inputs as they lie in memory, and the product. Other buffers are zeros."""

    @abstractmethod
    def arguments(self, at: Addresses) -> list[int | float]: ...

    @property
    def output_rows(self) -> int:
        return self.m

    @property
    def clears_output(self) -> bool:
        """Whether the parts of a split K add to an output that the host must clear."""
        return self.splits > 1

    def grid(self, kernel: AiterKernel) -> tuple[int, int, int]:
        return divide_up(self.n, kernel.tile_n), divide_up(self.m, kernel.tile_m), self.splits

    def argument_block(self, at: Addresses) -> bytes:
        """Every value has a slot of its own."""
        codes = {int: "<Q", float: "<f"}
        values = (struct.pack(codes[type(value)], value) for value in self.arguments(at))
        return b"".join(value.ljust(_SLOT_BYTES, b"\0") for value in values)

    def check_shape(self) -> None:
        point = self.point
        if self.k % self.k_multiple:
            raise InvalidPoint(f"K must be a multiple of {self.k_multiple} for {point.inputs}")
        if point.inputs != "bf16" and (point.bias or point.output != "bf16"):
            raise InvalidPoint("only the bf16 kernels are run with a bias or an f32 output")
        part = round_up(divide_up(self.k, self.splits), self.k_multiple)
        if point.inputs != "bf16" and divide_up(self.k, part) != self.splits:
            raise InvalidPoint(f"K does not fill {self.splits} parts of {part}")

    def check_kernel(self, kernel: AiterKernel) -> None:
        if self.n % self.n_multiple(kernel):
            raise InvalidPoint(f"N must be a multiple of {self.n_multiple(kernel)} for this kernel")
        if self.splits > 1 and not kernel.splits_k:
            raise InvalidPoint("this kernel cannot split K")
        if self.point.bias and not kernel.takes_bias:
            raise InvalidPoint("this kernel takes no bias")

    def n_multiple(self, kernel: AiterKernel) -> int:
        return kernel.tile_n


def _stored_b(kernel: AiterKernel, b: np.ndarray) -> np.ndarray:
    """A shuffled B lies in tiles of 16 rows by 16 bytes."""
    if not kernel.shuffles_b:
        return b
    return b.view(np.uint8).reshape(len(b) // 16, 16, -1, 16).swapaxes(1, 2)


def _product(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return a.astype(np.float32) @ b.astype(np.float32).T


class Bf16(Family):
    k_multiple = 64
    _MOST_SPLITS, _COUNTERS = 16, 1024  # a split tile's parts meet at a counter

    clears_output = False

    def input_bytes(self) -> dict[str, int]:
        sizes = {"A": 2 * self.m * self.k, "B": 2 * self.n * self.k}
        return sizes | {"bias": 2 * self.n, "counters": 4 * self._COUNTERS}

    def problem(self, kernel: AiterKernel, rng: np.random.Generator) -> tuple[Arrays, np.ndarray]:
        a, b, bias = (
            rng.standard_normal(shape, np.float32).astype(ml_dtypes.bfloat16)
            for shape in ((self.m, self.k), (self.n, self.k), self.n)
        )
        product = _product(a, b) + self.point.bias * bias.astype(np.float32)
        return {"A": a, "B": _stored_b(kernel, b), "bias": bias}, product

    def arguments(self, at: Addresses) -> list[int | float]:
        point, row = self.point, self.n * OUTPUTS[self.point.output].itemsize
        return [
            *(at["D"], 0, at["A"], at["B"], 1.0, 0.0),
            *(row, 0, row, 0, 2 * self.k, 0, 2 * self.k, 0),
            *(self.m, self.n, self.k, self.splits, int(point.output == "bf16")),
            *(at["bias"] * point.bias, int(point.bias), at["counters"] * (self.splits > 1)),
        ]

    def check_kernel(self, kernel: AiterKernel) -> None:
        super().check_kernel(kernel)
        most = min(self._MOST_SPLITS, self.k // self.k_multiple)
        if kernel.splits_k and not 2 <= self.splits <= most:
            raise InvalidPoint(f"split_k must be from 2 to {most} for this kernel and K")
        columns, rows, _ = self.grid(kernel)
        if kernel.splits_k and columns * rows > self._COUNTERS:
            raise InvalidPoint(f"K can be split for at most {self._COUNTERS} tiles")


class Fp4(Family):
    k_multiple = 256
    _PADDED_ROWS = 256

    @property
    def output_rows(self) -> int:
        return round_up(self.m, self._PADDED_ROWS)

    def n_multiple(self, kernel: AiterKernel) -> int:
        """The kernels with the largest tiles do not test the columns that they write."""
        return kernel.tile_n if kernel.tile_m >= 192 and kernel.tile_n >= 256 else 32

    def input_bytes(self) -> dict[str, int]:
        rows = {"A": self.m, "B": self.n}
        return {side: count * self.k // 2 for side, count in rows.items()} | {
            f"{side} scales": round_up(count, self._PADDED_ROWS) * self.k // _FP4_BLOCK
            for side, count in rows.items()
        }

    def problem(self, kernel: AiterKernel, rng: np.random.Generator) -> tuple[Arrays, np.ndarray]:
        (a, a_scales, a_values), (b, b_scales, b_values) = (
            self._operand(rows, rng) for rows in (self.m, self.n)
        )
        stored = {"A": a, "B": _stored_b(kernel, b), "A scales": a_scales, "B scales": b_scales}
        return stored, _product(a_values, b_values)

    def _operand(self, rows: int, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
        """The packed elements, their scales in tiles of 32 rows by 8, and their values."""
        codes = rng.integers(16, size=(rows, self.k), dtype=np.uint8)
        shape = (round_up(rows, self._PADDED_ROWS), self.k // _FP4_BLOCK)
        scales = rng.integers(125, 130, shape, np.uint8)
        values = np.arange(16, dtype=np.uint8).view(ml_dtypes.float4_e2m1fn).astype(np.float32)
        factors = np.exp2(scales[:rows] - np.float32(127)).repeat(_FP4_BLOCK, axis=1)
        tiles = scales.reshape(-1, 2, 16, shape[1] // 8, 2, 4).transpose(0, 3, 5, 2, 4, 1)
        return codes[:, ::2] | codes[:, 1::2] << 4, tiles, values[codes] * factors

    def arguments(self, at: Addresses) -> list[int | float]:
        scales = self.k // _FP4_BLOCK
        return [
            *(at["D"], 0, at["A"], at["B"], 1.0, 0.0),
            *(0, 0, self.n, 0, self.k, 0, self.k, 0, self.m, self.n, self.k),
            *(at["A scales"], at["B scales"], scales, 0, scales, 0, self.splits.bit_length() - 1),
        ]

    def check_shape(self) -> None:
        super().check_shape()
        if self.splits.bit_count() != 1:
            raise InvalidPoint("split_k must be a power of two for fp4")


class _EightBit(Family):
    k_multiple = 128
    _a_padding: ClassVar[int] = 0  # bytes after each row

    def grid(self, kernel: AiterKernel) -> tuple[int, int, int]:
        columns, rows, splits = super().grid(kernel)
        return columns * splits, rows, 1

    def input_bytes(self) -> dict[str, int]:
        return {"A": self.m * (self.k + self._a_padding), "B": self.n * self.k, "bias": 4 * self.n}

    def arguments(self, at: Addresses) -> list[int | float]:
        return [
            *(at[name] for name in ("D", "A", "B", "A scales", "B scales", "bias")),
            *(self.m, self.n, self.k, self.k + self._a_padding, self.k, 2 * self.n, self.splits),
        ]


class Int8(_EightBit):
    """Each row of A and of B has a scale."""

    _a_padding = 128

    def input_bytes(self) -> dict[str, int]:
        return super().input_bytes() | {"A scales": 4 * self.m, "B scales": 4 * self.n}

    def problem(self, kernel: AiterKernel, rng: np.random.Generator) -> tuple[Arrays, np.ndarray]:
        a = rng.integers(-127, 128, (self.m, self.k + self._a_padding), np.int8)
        b = rng.integers(-127, 128, (self.n, self.k), np.int8)
        a_scales, b_scales = (rng.random((rows, 1), np.float32) for rows in (self.m, self.n))
        stored = {"A": a, "B": _stored_b(kernel, b), "A scales": a_scales, "B scales": b_scales}
        return stored, _product(a[:, : self.k] * a_scales, b * b_scales)


class Fp8(_EightBit):
    """A has a scale for each 128 of a row, stored by k, and B one for each 128 x 128."""

    def _scale_counts(self) -> tuple[int, int, int]:
        return self.m, divide_up(self.n, _FP8_BLOCK), self.k // _FP8_BLOCK

    def input_bytes(self) -> dict[str, int]:
        m, n, k = self._scale_counts()
        return super().input_bytes() | {"A scales": 4 * m * k, "B scales": 4 * n * k}

    def problem(self, kernel: AiterKernel, rng: np.random.Generator) -> tuple[Arrays, np.ndarray]:
        is_fnuz = self.point.gpu.arch == "gfx942"
        dtype = ml_dtypes.float8_e4m3fnuz if is_fnuz else ml_dtypes.float8_e4m3fn
        a, b = (
            rng.standard_normal((rows, self.k), np.float32).astype(dtype)
            for rows in (self.m, self.n)
        )
        m, n, k = self._scale_counts()
        a_scales, b_scales = rng.random((m, k), np.float32), rng.random((n, k), np.float32)
        stored = {"A": a, "B": _stored_b(kernel, b), "A scales": a_scales.T, "B scales": b_scales}
        a_factors = a_scales.repeat(_FP8_BLOCK, axis=1)
        b_factors = b_scales.repeat(_FP8_BLOCK, axis=0).repeat(_FP8_BLOCK, axis=1)[: self.n]
        return stored, _product(a.astype(np.float32) * a_factors, b.astype(np.float32) * b_factors)

    def arguments(self, at: Addresses) -> list[int | float]:
        return [*super().arguments(at), *self._scale_counts()]


def family_for(point: Point) -> Family:
    families: dict[str, type[Family]] = {"bf16": Bf16, "fp4": Fp4, "fp8": Fp8, "int8": Int8}
    return families[point.inputs](point)
