"""The values of A, B and C."""

import math
from dataclasses import dataclass

import ml_dtypes
import numpy as np

from experiments.gemm.problem.definition import SCALE_BLOCK, Problem
from experiments.gemm.problem.formats import (
    Quantised,
    dtype_of,
    per_element,
    quantise,
    quantise_blocks,
)

# Unbounded values stay within 2 to this power, and its inverse, so that their sums stay finite.
_UNBOUNDED_EXPONENT = 20
# Blocks of these modes are shrunk by different powers of two. If all scales were alike, reading
# the wrong one would go unnoticed.
_MODES_WITH_VARIED_SCALES = ("Bounded", "BoundedAlternatingSign", "Unbounded")
_SCALE_VARIETY = 4


@dataclass(frozen=True)
class Inputs:
    """A by batch, M and K; B by batch, N and K; C by batch, N and M."""

    a: Quantised
    b: Quantised
    c: Quantised


def make_inputs(problem: Problem, arch: str) -> Inputs:
    shapes = {"A": (problem.M, problem.K), "B": (problem.N, problem.K), "C": (problem.N, problem.M)}
    generators = np.random.default_rng(problem.seed).spawn(len(shapes))
    matrices = [
        _make_matrix(problem, name, (problem.batch, *shape), arch, rng)
        for (name, shape), rng in zip(shapes.items(), generators, strict=True)
    ]
    return Inputs(*matrices)


def _make_matrix(
    problem: Problem, name: str, shape: tuple[int, ...], arch: str, rng: np.random.Generator
) -> Quantised:
    dtype = dtype_of(problem.element_type(name), arch)
    mode = getattr(problem, f"initMode_{name}")
    values = initial_values(mode, shape, dtype, rng)
    if name == "C" or not problem.has_block_scales(name):
        return quantise(values, dtype)
    if mode in _MODES_WITH_VARIED_SCALES:
        blocks = (*shape[:-1], math.ceil(problem.K / SCALE_BLOCK))
        shrink = np.exp2(-rng.integers(_SCALE_VARIETY, size=blocks), dtype=np.float32)
        values *= per_element(shrink, problem.K)
    return quantise_blocks(values, dtype)


def initial_values(
    mode: str, shape: tuple[int, ...], dtype: np.dtype, rng: np.random.Generator
) -> np.ndarray:
    """Values before they are rounded to `dtype`."""
    wide = np.promote_types(dtype, np.float32)
    name, _, arguments = mode.partition("(")
    match name:
        case "Zeros":
            return np.zeros(shape, wide)
        case "Ones":
            return np.ones(shape, wide)
        case "Identity":
            return np.tile(np.eye(shape[1], shape[2], dtype=wide), (shape[0], 1, 1))
        case "NormalFromFloat":
            mean, deviation = map(float, (arguments.rstrip(")") or "0,1").split(","))
            return mean + deviation * rng.standard_normal(shape, wide)
    uniform = rng.random(shape, wide)
    match name:
        case "BoundedAlternatingSign":
            uniform[..., 1::2] *= -1
            return uniform
        case "TrigonometricFromFloat":
            return np.cos(2 * math.pi * uniform)
        case "Unbounded":
            limits = ml_dtypes.finfo(dtype)
            low = max(math.log2(limits.smallest_subnormal), -_UNBOUNDED_EXPONENT)
            high = min(math.log2(limits.max), _UNBOUNDED_EXPONENT)
            return np.copysign(np.exp2(low + (high - low) * uniform), rng.random(shape, wide) - 0.5)
    return 2 * uniform - 1
