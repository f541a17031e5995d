"""What a library holds: solutions, and tables of the sizes that they won."""

from dataclasses import dataclass
from typing import NamedTuple, Self

from experiments.gemm import tiling
from experiments.gemm.kernel import GemmKernel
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
        compute_units = request.gpu.compute_units
        if self.kernel:
            return tiling.workspace_bytes(self.kernel.solution, compute_units)
        mapping = self.record.sizeMapping
        if mapping.is_stream_k:
            # Each workgroup, one to a CU, may leave a partial tile.
            tile_m, tile_n = mapping.macroTile[:2]
            return compute_units * tile_m * tile_n * mapping.workspaceSizePerElemC
        return self.split_bytes(request)

    def split_bytes(self, request: Request) -> int:
        """The size of the copies of D that the parts of a split K are summed from."""
        mapping = self.record.sizeMapping
        copies = mapping.globalSplitU if mapping.globalSplitU > 1 else 0
        m, n, batch, _ = request.size
        return copies * m * n * batch * mapping.workspaceSizePerElemC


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
