"""The number formats of the matrices, and rounding values into them."""

from dataclasses import dataclass

import ml_dtypes
import numpy as np

from experiments.gemm.problem.definition import SCALE_BLOCK

SCALE_BIAS = 127
ACCUMULATORS: dict[str, type[np.floating]] = {"double": np.float64, "float": np.float32}

_DTYPES = ACCUMULATORS | {
    "half": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "fp8": ml_dtypes.float8_e4m3fn,
    "bf8": ml_dtypes.float8_e5m2,
    "fp6": ml_dtypes.float6_e2m3fn,
    "bf6": ml_dtypes.float6_e3m2fn,
    "fp4": ml_dtypes.float4_e2m1fn,
}
_GFX942_DTYPES = _DTYPES | {"fp8": ml_dtypes.float8_e4m3fnuz, "bf8": ml_dtypes.float8_e5m2fnuz}


def dtype_of(name: str, arch: str) -> np.dtype:
    """fp8 and bf8 are the FNUZ formats on gfx942, and the OCP ones later."""
    return np.dtype((_GFX942_DTYPES if arch == "gfx942" else _DTYPES)[name])


@dataclass(frozen=True)
class Quantised:
    """Matrices by batch, row and k. `scales` are E8M0 codes, one for each block of a row."""

    elements: np.ndarray
    scales: np.ndarray | None = None

    @property
    def codes(self) -> np.ndarray:
        """The elements' bit patterns."""
        return self.elements.view(f"u{self.elements.itemsize}")

    def exact(self, where: tuple[slice, slice]) -> np.ndarray:
        """The values of some batches and rows, as doubles."""
        if self.elements.itemsize == 1:  # a table is several times faster than a cast
            table = np.arange(256, dtype=np.uint8).view(self.elements.dtype).astype(np.float64)
            values = table[self.codes[where]]
        else:
            values = self.elements[where].astype(np.float64)
        if self.scales is not None:
            factors = np.exp2(self.scales[where].astype(np.float64) - SCALE_BIAS)
            values *= per_element(factors, values.shape[-1])
        return values


def per_element(per_block: np.ndarray, depth: int) -> np.ndarray:
    return np.repeat(per_block, SCALE_BLOCK, axis=-1)[..., :depth]


def quantise(values: np.ndarray, dtype: np.dtype) -> Quantised:
    """Round to nearest, and saturate."""
    largest = float(ml_dtypes.finfo(dtype).max)
    return Quantised(values.clip(-largest, largest).astype(dtype))


def quantise_blocks(values: np.ndarray, dtype: np.dtype) -> Quantised:
    """MX quantisation: a block's scale brings its largest value into the format's top binade."""
    depth = values.shape[-1]
    largest = np.maximum.reduceat(np.abs(values), np.arange(0, depth, SCALE_BLOCK), axis=-1)
    exponents = (np.frexp(largest)[1] - ml_dtypes.finfo(dtype).maxexp).clip(-SCALE_BIAS, SCALE_BIAS)
    elements = quantise(np.ldexp(values, -per_element(exponents, depth)), dtype).elements
    return Quantised(elements, (exponents + SCALE_BIAS).astype(np.uint8))
