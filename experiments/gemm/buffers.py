"""A problem's matrices on the device, and launching a kernel on them."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from experiments.gemm.generator import tiling
from experiments.gemm.generator.solution import Solution
from experiments.gemm.problem.definition import SIDES, Problem
from experiments.gemm.problem.formats import ACCUMULATORS, SCALE_BIAS, dtype_of
from experiments.gemm.problem.inputs import Inputs
from experiments.gemm.problem.layouts import Layout, problem_layouts
from experiments.gemm.problem.reference import check_result
from experiments.kit.errors import WrongResult

if TYPE_CHECKING:
    from engine import Buffer, Device, Kernel, Run

# Strides in template/memory.h.
_STRIDES = np.dtype([("size", "u8"), ("batch", "u8"), ("line", "u8")])
# A NaN in every output format.
_UNWRITTEN_BYTE = 0xFF


@dataclass(frozen=True)
class DeviceMatrix:
    """A buffer with its layout. A kernel gets strides from here alone, so the two agree."""

    buffer: Buffer
    layout: Layout

    @property
    def arguments(self) -> list[Any]:
        strides = (self.buffer.nbytes, self.layout.batch_bytes, self.layout.line_bytes)
        return [self.buffer, np.array(strides, _STRIDES)[()]]


class GemmBuffers:
    """Everything that one launch reads and writes. Without inputs, it is all untouched zeros."""

    def __init__(
        self, device: Device, solution: Solution, problem: Problem, inputs: Inputs | None
    ) -> None:
        self._solution, self._problem, self._inputs = solution, problem, inputs
        self._compute_units = device.config.compute_units
        self.matrices = {
            name: DeviceMatrix(device.zeros(layout.nbytes, np.uint8), layout)
            for name, layout in problem_layouts(problem, solution.instruction.depth).items()
        }
        self.scratch: list[Buffer] = []
        if flag_count := tiling.stream_k_workgroups(solution, self._compute_units):
            sum_bytes = tiling.partial_sum_bytes(solution, self._compute_units)
            self.scratch = [device.zeros(sum_bytes, np.uint8), device.zeros(flag_count, np.uint32)]
        if inputs is not None:
            self._fill(inputs)

    def launch(self, kernel: Kernel, first_step_only: bool = False) -> Run:
        problem = self._problem
        if first_step_only:
            problem = replace(problem, K=min(problem.K, self._solution.tile[2]))
        workgroups = tiling.workgroup_count(self._solution, problem, self._compute_units)
        arguments = [
            *self._operand_arguments("A"),
            *self._operand_arguments("B"),
            *self.matrices["C"].arguments,
            *self.matrices["D"].arguments,
            *map(ACCUMULATORS[problem.type_acc], (problem.alpha, problem.beta)),
            *map(np.uint32, (problem.M, problem.N, problem.K, problem.batch, workgroups)),
            *(self.scratch or (None, None)),
        ]
        return kernel.launch((workgroups,), (self._solution.threads,), arguments)

    def check(self) -> None:
        """Raise WrongResult unless a launch left D right and everything round it as it was."""
        assert self._inputs is not None, "blank buffers have no reference"
        problem, d = self._problem, self.matrices["D"]
        dtype = dtype_of(problem.type_D, self._solution.arch)
        stored = d.buffer.numpy().view(dtype).reshape(d.layout.padded_shape)
        check_result(problem, self._inputs, stored[..., : problem.M])
        if (stored[..., problem.M :].view(np.uint8) != _UNWRITTEN_BYTE).any():
            raise WrongResult("the kernel wrote to the padding between the columns of D")
        if self.scratch and (raised := np.count_nonzero(self.scratch[1].numpy())):
            raise WrongResult(f"{raised} of StreamK's flags are not zero after the launch")

    def _operand_arguments(self, side: str) -> list[Any]:
        scales = self.matrices.get(f"Scales{side}")
        exponent = math.log2(getattr(self._problem, f"scaleValue_{side}"))
        return [
            *self.matrices[side].arguments,
            *(scales.arguments if scales else (None, np.zeros((), _STRIDES)[()])),
            np.uint32(round(exponent) + SCALE_BIAS),
        ]

    def _fill(self, inputs: Inputs) -> None:
        for side, operand in zip(SIDES, (inputs.a, inputs.b), strict=True):
            is_k_major = self._problem.is_k_major(side)
            self._write_poisoned(
                side, operand.codes if is_k_major else operand.codes.swapaxes(1, 2)
            )
            if operand.scales is not None:
                scales = self.matrices[f"Scales{side}"]
                scales.buffer.write(scales.layout.arrange(operand.scales, padding=0))
        self._write_poisoned("C", inputs.c.codes)
        with self.matrices["D"].buffer.mapped() as view:
            view[...] = _UNWRITTEN_BYTE

    def _write_poisoned(self, name: str, codes: np.ndarray) -> None:
        """Padding is all ones, a NaN or a large number, so that a kernel that uses it fails."""
        matrix = self.matrices[name]
        matrix.buffer.write(matrix.layout.arrange(codes, padding=2**matrix.layout.bits - 1))
