"""A generated kernel: a solution with its machine code."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from engine import loader
from experiments.gemm.names import kernel_name
from experiments.gemm.rules import check_solution
from experiments.gemm.solution import Solution
from experiments.gemm.source import kernel_source

if TYPE_CHECKING:
    from engine import Device, Kernel


@dataclass(frozen=True)
class GemmKernel:
    solution: Solution
    code_object: bytes

    @property
    def name(self) -> str:
        return kernel_name(self.solution)

    @cached_property
    def info(self) -> loader.KernelInfo:
        return loader.load_code_object(self.code_object, self.solution.arch).kernel(self.name)

    def load(self, device: Device) -> Kernel:
        return device.load(self.code_object)[self.name]


def generate(solution: Solution) -> GemmKernel:
    """Check the rules and compile. The compiler's output is cached on disk."""
    check_solution(solution)
    return GemmKernel(solution, loader.compile_hip(kernel_source(solution), solution.arch))


def assembly(solution: Solution) -> str:
    return loader.hip_to_assembly(kernel_source(solution), solution.arch)
