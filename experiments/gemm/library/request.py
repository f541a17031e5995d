"""The question that is put to a library."""

from dataclasses import dataclass
from functools import cached_property

from engine import GpuConfig
from engine.integers import divide_up
from experiments.gemm.library.datatypes import operation_identifier, type_name
from experiments.gemm.library.hardware import default_chip
from experiments.gemm.problem import Problem

Size = tuple[int, int, int, int]
"""M, N, batch and K."""

DEFAULT_WORKSPACE = 128 << 20


@dataclass(frozen=True)
class Request:
    """A problem, where it is to run, and what the caller asks of the kernel."""

    problem: Problem
    gpu: GpuConfig
    workspace: int = DEFAULT_WORKSPACE
    """Bytes of scratch memory that the kernel may use."""
    bias: bool = False
    """Whether a bias vector of D's type is to be added."""
    chip_id: int | None = None
    """The PCI id, if it is not that of `gpu`."""
    tile: tuple[int, ...] | None = None
    stream_k: bool | None = None
    mapped: bool | None = None
    """Whether workgroups are to be mapped. None leaves this and the two above to the library."""

    @cached_property
    def size(self) -> Size:
        return self.problem.M, self.problem.N, self.problem.batch, self.problem.K

    @cached_property
    def types(self) -> list[str]:
        """Those of A, B, C and D, then what A and B are multiplied as."""
        return [type_name(self.problem.element_type(matrix), self.gpu.arch) for matrix in "ABCDAB"]

    @property
    def operation(self) -> str:
        return operation_identifier(self.problem.trans_A == "T", self.problem.trans_B == "T")

    @property
    def chip(self) -> int:
        return self.chip_id or default_chip(self.gpu.name, self.gpu.arch)

    @property
    def is_reordered(self) -> bool:
        """Whether the host has pre-swizzled or pre-tiled any buffer."""
        problem = self.problem
        is_pretiled = problem.pretileScale or problem.pretile("A") or problem.pretile("B")
        return problem.is_preswizzled or bool(is_pretiled)

    def scale_block(self, side: str) -> int:
        """The elements that share an MX scale; 0 for an operand without such scales."""
        return self.problem.scaleBlockSize if self.problem.has_block_scales(side) else 0

    def leading_dimension(self, side: str) -> int:
        return self.problem.K if self.problem.is_k_major(side) else self.problem.rows(side)

    def tiles(self, tile_m: int, tile_n: int) -> int:
        """The output tiles of all batches."""
        m, n, batch, _ = self.size
        return divide_up(m, tile_m) * divide_up(n, tile_n) * batch
