"""What a benchmark declares about itself."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from engine.support.spelling import suggestion
from experiments.kit.errors import BenchmarkError, InvalidPoint
from experiments.kit.parameter import Parameter, Point, Value

if TYPE_CHECKING:
    from engine import GpuConfig
    from experiments.kit.host import Host
    from experiments.kit.watch import Watch

# A point that may be sampled and has more data than this gets blank inputs.
LARGE_FOOTPRINT_BYTES = 32 * 2**20
# The most that sampled launches are expected to touch of buffers that nobody filled.
_SAMPLED_TOUCH_BYTES = 1536 * 2**20
# Checking an output takes the device's data, the host's and a reference in double precision.
_COPIES_WHEN_VERIFYING = 5


@dataclass(frozen=True)
class Outcome:
    sim_ms: float | None
    """The measured interval; None in functional fidelity."""
    fidelity: str
    """What was really used: full, sampled or functional."""
    verified: bool | None
    """True, or None if no output could be checked. A wrong output raises WrongResult."""
    instructions: int
    """The wavefront instructions that all launches stand for, warm-ups included."""
    counters: dict[str, Any]
    """The engine's counters for the timed part."""
    sampling_error: float | None = None
    """How far `sim_ms` may be from a full run's, as a share. None if nothing was extrapolated."""


class Program(ABC):
    """A host program that is not Python's, and so makes its own device."""

    @abstractmethod
    def simulate(
        self, point: Point, fidelity: str, check: bool, accept: Sequence[str]
    ) -> Outcome: ...


@dataclass(frozen=True)
class Benchmark:
    """A host program with its parameters. A benchmark's file assigns one to `BENCHMARK`."""

    run: Callable[[Host, Point], float | None] | Program
    """The host program. It returns the measured interval in milliseconds."""
    parameters: Mapping[str, Parameter] = field(default_factory=dict)
    kernels: str | Path | None = None
    """The file with the kernels, relative to the benchmark's. Default: its name with `.hip`."""
    can_sample: bool = False
    """A promise that no branch or address depends on what a kernel wrote."""
    check: Callable[[Point], None] = lambda point: None
    """Raises InvalidPoint for values that are each legal but do not go together."""
    work: Callable[[Point], float] = lambda point: 0
    """Roughly how many wavefront instructions the timed part runs."""
    footprint: Callable[[Point], int] = lambda point: 0
    """Bytes of device memory."""
    steering_bytes: Callable[[Point], int] = lambda point: 0
    """The part of the footprint that decides branches or addresses, and so is always filled."""
    small: Mapping[str, Value] = field(default_factory=dict)
    """A point that runs in an instant."""
    busy: Mapping[str, Value] = field(default_factory=dict)
    """A point of 10 to 30 million instructions in all, on as much of the chip as it can use."""
    options: Callable[[Point], Sequence[str]] = lambda point: ()
    """What the compiler gets along with the kernel file, such as `-DTILE=16`."""

    # find_benchmark fills these in.
    name: str = ""
    description: str = ""
    watch: Watch | None = None
    """What a user's benchmark has read."""

    def __post_init__(self) -> None:
        for name, parameter in self.parameters.items():
            if name == "gpu" or not name.isidentifier():
                raise BenchmarkError(f"'{name}' cannot name a parameter")
            if not isinstance(parameter, Parameter):
                raise BenchmarkError(f"'{name}' must be a Parameter, not {parameter!r}")

    def resolve(self, params: Mapping[str, Any], gpu: GpuConfig) -> dict[str, Any]:
        """Every parameter's value, with defaults filled in and types normalised."""
        for name in params:
            if name not in self.parameters:
                hint = suggestion(name, self.parameters)
                raise InvalidPoint(f"{self.name} has no parameter '{name}'; {hint}")
        values: dict[str, Any] = {}
        for name, parameter in self.parameters.items():
            value = params.get(name)
            if value is None and parameter.derive:
                value = parameter.derive(Point(gpu=gpu, **values))
            try:
                values[name] = parameter.parse(parameter.default if value is None else value)
            except ValueError as error:
                raise InvalidPoint(f"{self.name}: {name}: {error}") from None
        self._check_fit(Point(gpu=gpu, **values))
        return values

    def point(self, params: Mapping[str, Any], gpu: GpuConfig) -> Point:
        return Point(gpu=gpu, **self.resolve(params, gpu))

    def cost(self, params: Mapping[str, Any], gpu: GpuConfig) -> float:
        """A rough effort, only good for putting points in order."""
        return float(self.work(self.point(params, gpu)))

    def memory_bytes(
        self, params: Mapping[str, Any], gpu: GpuConfig, fidelity: str = "auto"
    ) -> int:
        """Roughly the host memory that the point needs, beyond the simulator's own."""
        point = self.point(params, gpu)
        footprint = self.footprint(point)
        steering = self.steering_bytes(point)
        if self.has_blank_inputs(point, fidelity):
            return min(footprint, steering + _SAMPLED_TOUCH_BYTES)
        return steering + _COPIES_WHEN_VERIFYING * max(footprint - steering, 0)

    def may_sample(self, fidelity: str) -> bool:
        return self.can_sample and fidelity in ("auto", "sampled")

    def has_blank_inputs(self, point: Point, fidelity: str) -> bool:
        """Whether the point is so large that inputs which steer nothing are left as zeros."""
        return self.may_sample(fidelity) and self.footprint(point) > LARGE_FOOTPRINT_BYTES

    def _check_fit(self, point: Point) -> None:
        try:
            self.check(point)
        except InvalidPoint as error:
            raise InvalidPoint(f"{self.name}: {error}") from None
        footprint = self.footprint(point)
        if footprint > point.gpu.hbm_bytes:
            raise InvalidPoint(
                f"{self.name}: the point needs {footprint:,} bytes of device memory, "
                f"and {point.gpu.name} has {point.gpu.hbm_bytes:,}"
            )
