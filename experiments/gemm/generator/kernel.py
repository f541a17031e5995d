"""A generated kernel: a solution with its machine code."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from engine import loader
from experiments.gemm.generator.names import kernel_name
from experiments.gemm.generator.rules import check_solution
from experiments.gemm.generator.solution import Solution
from experiments.gemm.generator.source import kernel_source

if TYPE_CHECKING:
    from engine import Device, Kernel


@dataclass(frozen=True)
class GemmKernel:
    solution: Solution
    code_object: bytes
    is_generated: bool = field(default=False, compare=False)  # so nobody has edited it

    @property
    def name(self) -> str:
        return kernel_name(self.solution)

    @cached_property
    def info(self) -> loader.KernelInfo:
        return loader.load_code_object(self.code_object, self.solution.arch).kernel(self.name)

    @property
    def code(self) -> bytes:
        """The instructions alone."""
        loaded = loader.load_code_object(self.code_object, self.solution.arch)
        return loaded.image(0)[slice(*loaded.text)]

    def load(self, device: Device, for_timing: bool = False) -> Kernel:
        """Only single dwords steer a generated kernel, so timing it needs no other values."""
        module = device.load(self.code_object)
        skips_values = for_timing and self.is_generated
        return module.without_values(self.name) if skips_values else module[self.name]


def generate(solution: Solution) -> GemmKernel:
    """Check the rules and compile. The compiler's output is cached on disk."""
    check_solution(solution)
    return GemmKernel(
        solution, compile_source(kernel_source(solution), solution), is_generated=True
    )


def compile_source(source: str, solution: Solution, filename: str | Path = "kernel.hip") -> bytes:
    return loader.compile_hip(source, solution.arch, solution.compiler_options, filename)


def assembly(solution: Solution) -> str:
    return loader.hip_to_assembly(kernel_source(solution), solution.arch, solution.compiler_options)
