"""The floating-point operations that instructions stand for, and a GPU's peak rates for them."""

import math
import re
from collections.abc import Sequence

import numpy as np

from engine.gpu import SIMDS, GpuConfig
from engine.isa.instruction import Instruction
from engine.isa.matrix import MFMA

_FLOAT = r"(?:legacy_)?(?:b?f16|f32|f64)"
_FUSED = re.compile(rf"v_(?:pk_)?(?:fma|mad|mac)(?:c|ak|mk|_mix\w*?)?_{_FLOAT}")
_PLAIN = re.compile(rf"v_(?:pk_)?(?:add|sub|subrev|mul|exp|log|rcp|rsq|sqrt|sin|cos)_{_FLOAT}")
_DOT = re.compile(r"v_dot(\d)c?_f")
_FMA_FLOPS_PER_CYCLE = 2 * 64  # of a CU


def _lane_flops(name: str) -> int:
    if dot := _DOT.match(name):
        return 2 * int(dot[1])
    return (2 if _FUSED.match(name) else bool(_PLAIN.match(name))) * (1 + name.startswith("v_pk_"))


def _matrix_flops(name: str) -> int:
    """Integer ones count too, and the zeros of a sparse operand."""
    shape = MFMA.match(name)
    return 2 * math.prod(int(size or 1) for size in shape.groups()[:4]) if shape else 0


def arithmetic_of(
    instructions: Sequence[Instruction],
    executions: np.ndarray,
    lanes: np.ndarray,
    matrix_cycles: float,
    gpu: GpuConfig,
) -> tuple[float, dict[str, float]]:
    """The operations of a launch, and the peak rate per second of each kind that it has."""
    per_lane = np.array([_lane_flops(item.name) for item in instructions]) * (executions > 0)
    vector = float(per_lane @ (executions * lanes))
    matrix = float(executions @ [_matrix_flops(item.name) for item in instructions])
    cu_cycles, peaks = gpu.compute_units * gpu.clock_mhz * 1e6, {}
    if matrix:
        peaks["matrix"] = matrix / max(matrix_cycles, 1) * SIMDS * cu_cycles
    if vector:
        is_packed = per_lane.max() > 2
        name = "packed FMA" if is_packed else "FMA"
        peaks[name] = _FMA_FLOPS_PER_CYCLE * (1 + is_packed) * cu_cycles
    return vector + matrix, peaks
