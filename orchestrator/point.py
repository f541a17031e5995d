"""One simulation to run, and what came of it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from engine import GpuConfig

Value = int | float | str | bool

GPU_PREFIX = "gpu."
DESIGN = "design"  # the column of a study that names each row's design


class Status(StrEnum):
    OK = "ok"
    TIMEOUT = "timeout"
    CRASHED = "crashed"
    ERROR = "error"
    WRONG_RESULT = "wrong_result"
    FLAGGED = "flagged"  # by the checker
    INVALID = "invalid"
    SKIPPED = "skipped"


@dataclass(frozen=True, slots=True)
class GridPoint:
    benchmark: str
    """The benchmark's name, as the table shows it."""
    params: dict[str, Value]
    """Every parameter, as Benchmark.resolve returns them."""
    gpu: "GpuConfig"
    fidelity: str = "auto"
    gpu_axes: dict[str, Value] = field(default_factory=dict)
    """The swept GPU parameters by column name, such as `gpu.l2_bytes`. `gpu` has them applied."""
    file: str | None = None
    """The file of a user's benchmark."""
    check: bool = False
    accept: tuple[str, ...] = ()
    design: str | None = None

    @property
    def settings(self) -> dict[str, Value]:
        """What tells it from other points of its benchmark, by column name."""
        return self.params | ({DESIGN: self.design} if self.design else {}) | self.gpu_axes

    def __str__(self) -> str:
        values = (f"{name}={value}" for name, value in self.settings.items())
        return " ".join([self.benchmark, *values])


@dataclass(frozen=True, slots=True)
class Result:
    status: Status
    error: str | None = None
    fidelity: str | None = None
    verified: bool | None = None
    sim_ms: float | None = None
    sampling_error: float | None = None
    instructions: int | None = None
    wall_s: float | None = None
    counters: dict[str, Value] = field(default_factory=dict)
    log: str = ""
    """What a failed point printed, and its traceback."""
    checked: bool | None = None


RESULT_FIELDS = (
    "error",
    "fidelity",
    "verified",
    "checked",
    "sim_ms",
    "sampling_error",
    "instructions",
    "wall_s",
)
"""Those that are columns of the table as they are."""


def gpu_values(gpu: "GpuConfig", columns: Iterable[str]) -> dict[str, Value]:
    return {column: getattr(gpu, column.removeprefix(GPU_PREFIX)) for column in columns}


def with_gpu_values(gpu: "GpuConfig", columns: Mapping[str, Value]) -> "GpuConfig":
    changes = {column.removeprefix(GPU_PREFIX): value for column, value in columns.items()}
    return gpu.replace(**changes) if changes else gpu
