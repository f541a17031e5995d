"""The question that is put to a library."""

from dataclasses import dataclass
from functools import cached_property

from engine import GpuConfig
from engine.support.integers import divide_up
from experiments.gemm.library.datatypes import operation_identifier, type_name
from experiments.gemm.library.hardware import default_chip
from experiments.gemm.problem.definition import SIDES, Problem
from experiments.gemm.problem.features import PLAIN, Features
from experiments.gemm.problem.options import NONE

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
    """Whether a bias vector is to be added. A type or a source in `features` says so too."""
    chip_id: int | None = None
    """The PCI id, if it is not that of `gpu`."""
    tile: tuple[int, ...] | None = None
    stream_k: bool | None = None
    mapped: bool | None = None
    """Whether workgroups are to be mapped. None leaves this and the two above to the library."""
    features: Features = PLAIN
    cu_count: int | None = None
    """The number of CUs, if it is not that of `gpu`."""

    @cached_property
    def size(self) -> Size:
        return self.problem.M, self.problem.N, self.problem.batch, self.problem.K

    @cached_property
    def types(self) -> list[str]:
        """Those that A, B, C and D are stored as."""
        return [self.type_name(self.problem.element_type(matrix)) for matrix in "ABCD"]

    @cached_property
    def compute_inputs(self) -> list[list[str]]:
        """What A and B may be multiplied as. Operands of two widths may meet at either."""
        problem, features = self.problem, self.features
        stored = [problem.type_A, problem.type_B]
        asked = [features.compute_input_typeA, features.compute_input_typeB]
        choices = [[own if ask == NONE else ask for own, ask in zip(stored, asked, strict=True)]]
        if asked == [NONE, NONE] and stored[0] != stored[1] and max(map(problem.bits, SIDES)) > 8:
            choices = [[name, name] for name in stored] + choices
        return [list(map(self.type_name, choice)) for choice in choices]

    @cached_property
    def bias_type(self) -> str | None:
        """None without a bias."""
        features = self.features
        if features.bias_type != NONE:
            return self.type_name(features.bias_type)
        return self.types[3] if self.bias or not features.is_default("bias_source") else None

    @property
    def activation(self) -> str | None:
        """As TensileLite's lists spell it; None without one."""
        if self.features.activation_type == NONE:
            return None
        name = self.features.activation_type
        return (f"d{name}" if self.features.gradient else name).capitalize()

    @property
    def compute_units(self) -> int:
        return self.cu_count or self.gpu.compute_units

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

    def type_name(self, option: str) -> str:
        return type_name(option, self.gpu.arch)

    def scale_block(self, side: str) -> int:
        """The elements that share an MX scale; 0 for an operand without such scales."""
        return self.problem.scaleBlockSize if self.problem.has_block_scales(side) else 0

    def leading_dimension(self, side: str) -> int:
        return self.problem.K if self.problem.is_k_major(side) else self.problem.rows(side)

    def tiles(self, tile_m: int, tile_n: int) -> int:
        """The output tiles of all batches."""
        m, n, batch, _ = self.size
        return divide_up(m, tile_m) * divide_up(n, tile_n) * batch
