"""What a library holds: solutions, and tables of the sizes that they won."""

from dataclasses import dataclass
from typing import NamedTuple, Self

from experiments.gemm.generator import tiling
from experiments.gemm.generator.kernel import GemmKernel
from experiments.gemm.library.builder import build_record
from experiments.gemm.library.predicate import TRUE, Predicate
from experiments.gemm.library.record import Record
from experiments.gemm.library.request import Request, Size


@dataclass(frozen=True)
class Entry:
    """A solution. Only those that we generated come with a kernel that can be launched."""

    record: Record
    kernel: GemmKernel | None = None

    @classmethod
    def of_kernel(cls, kernel: GemmKernel, index: int) -> Self:
        return cls(build_record(kernel.solution).model_copy(update={"index": index}), kernel)

    def workspace_bytes(self, request: Request) -> int:
        if self.kernel:
            return tiling.workspace_bytes(self.kernel.solution, request.gpu.compute_units)
        mapping = self.record.sizeMapping
        if mapping.is_stream_k:
            # Each workgroup, one to a CU, may leave a partial tile.
            tile_m, tile_n = mapping.macroTile[:2]
            return request.compute_units * tile_m * tile_n * mapping.workspaceSizePerElemC
        return self.split_bytes(request) + self._bias_gradient_bytes(request)

    def split_bytes(self, request: Request) -> int:
        """The size of the copies of D that the parts of a split K are summed from."""
        m, n, batch, _ = request.size
        return self._copies * m * n * batch * self.record.sizeMapping.workspaceSizePerElemC

    @property
    def _copies(self) -> int:
        split = self.record.sizeMapping.globalSplitU
        return split if split > 1 else 0

    def _bias_gradient_bytes(self, request: Request) -> int:
        """What the gradient is summed from: a vector for each part of K, or else a whole D."""
        if not (request.features.gradient and request.bias_type):
            return 0
        m, n, batch, _ = request.size
        if (source := request.features.bias_source) == "D":
            return 0 if self._copies else m * n * batch * request.problem.bits("acc") // 8
        per_row = self._copies * self.record.sizeMapping.workspaceSizePerElemBias
        return request.problem.rows(source) * per_row


class Row(NamedTuple):
    size: Size | None
    """None offers the solution for any size, after all that were tuned for one."""
    solution: int
    """The index of its record."""
    gflops: float = 0.0
    """0 if it was not recorded."""

    @property
    def label(self) -> str:
        if self.size is None:
            return "no size in particular"
        m, n, batch, k = self.size
        return f"{m}x{n}x{k}" if batch == 1 else f"{m}x{n}x{k} in a batch of {batch}"


@dataclass(frozen=True)
class Table:
    rows: list[Row]
    condition: Predicate = TRUE
    """What a request must meet for the table to be consulted."""
