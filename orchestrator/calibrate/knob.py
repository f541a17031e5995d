"""A GPU parameter that is being fitted, and the scale on which the optimiser moves it."""

import math
from dataclasses import dataclass

import engine
from engine.gpu import CACHES, LINE_BYTES, TLB_WAYS
from orchestrator.errors import BadInput, unknown_name

SIGNIFICANT_DIGITS = 4
# A parameter that may be zero is moved in proportion to its value plus this share of its range.
ZERO_OFFSET = 0.05


@dataclass(frozen=True)
class Knob:
    """Times respond to ratios, so a position is the logarithm of the ratio to the start."""

    name: str
    start: float
    low: float
    high: float
    step: int | None = None
    """Values are multiples of this. None for a parameter that takes fractions."""

    def position(self, value: float) -> float:
        return math.log((value + self._offset) / (self.start + self._offset))

    def value(self, position: float) -> float:
        """The nearest value that a GPU file can hold."""
        if abs(position) < 10.0**-SIGNIFICANT_DIGITS:
            return self.start
        exact = (self.start + self._offset) * math.exp(position) - self._offset
        if self.step is None:
            rounded = float(f"{exact:.{SIGNIFICANT_DIGITS}g}")
        else:
            rounded = round(exact / self.step) * self.step
        return min(max(rounded, self.low), self.high)

    def moved(self, value: float, distance: float) -> float:
        """Another value about `distance` away. It turns round at a bound."""
        if value == (self.high if distance > 0 else self.low):
            distance = -distance
        moved = self.value(self.position(value) + distance)
        if moved == value and self.step:
            return value + (self.step if distance > 0 else -self.step)
        return moved

    @property
    def _offset(self) -> float:
        return ZERO_OFFSET * self.high if self.low == 0 else 0


def make_knob(name: str, gpu: engine.GpuConfig, bounds: tuple[float, float] | None = None) -> Knob:
    """`bounds` may narrow the parameter's physical ones."""
    if name not in engine.GPU_PARAMETERS:
        raise unknown_name("GPU parameter", name, engine.GPU_PARAMETERS)
    parameter = engine.GPU_PARAMETERS[name]
    step = 1 if parameter.type is int else None
    cache, _, quantity = name.rpartition("_")
    if cache in CACHES and quantity == "ways":
        raise BadInput(f"{name} has too few values to fit. Sweep it with grid.gpu.{name}=[16,32].")
    if cache in CACHES and quantity == "bytes":
        step = gpu.cache_shape(cache)[1] * LINE_BYTES
    if name == "tlb_entries":
        step = TLB_WAYS

    low, high = bounds or (parameter.low, parameter.high)
    if low < parameter.low or high > parameter.high:
        raise BadInput(
            f"bounds.{name} must lie within {parameter.low} to {parameter.high} {parameter.unit}"
        )
    if step:
        low, high = math.ceil(low / step) * step, math.floor(high / step) * step
    if low >= high:
        raise BadInput(f"bounds.{name} leaves nothing to choose from")
    start = getattr(gpu, name)
    if not low <= start <= high:
        raise BadInput(f"{name} starts at {start}, outside its bounds. Set gpu.{name}= too.")
    return Knob(name, start, low, high, step)
