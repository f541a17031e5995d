"""A GPU parameter that is being fitted, and the scale on which the optimiser moves it."""

import math
from dataclasses import dataclass

import engine
from orchestrator.errors import BadInput, unknown_name

SIGNIFICANT_DIGITS = 4
# A parameter that may be zero is moved in proportion to its value plus this share of its range.
ZERO_OFFSET = 0.05
# Unless bounds are given, a parameter stays within this factor of its start.
REACH = 2
# A sustained rate lies near its published peak, so it may exceed the stock chip's by little.
RATE_HEADROOM = 1.2
_FEW_VALUES = {"ways": "[16,32]", "switch": "[0,1]"}
_RATE_UNITS = ("GB/s", "bytes/cycle")
_STRUCTURE_UNITS = ("MHz", "dies", "CUs", "bytes", "registers", "banks", "ways", "channels")


@dataclass(frozen=True)
class Knob:
    """Times respond to ratios, so a position is the logarithm of the ratio to the start."""

    name: str
    start: float
    low: float
    high: float
    step: int | None = None
    """Values are multiples of this. None for a parameter that takes fractions."""
    offset: float = 0.0

    def position(self, value: float) -> float:
        return math.log((value + self.offset) / (self.start + self.offset))

    def value(self, position: float) -> float:
        """The nearest value that a GPU file can hold."""
        if abs(position) < 10.0**-SIGNIFICANT_DIGITS:
            return self.start
        exact = (self.start + self.offset) * math.exp(position) - self.offset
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


def make_knob(name: str, gpu: engine.GpuConfig, bounds: tuple[float, float] | None = None) -> Knob:
    """`bounds` replace the default ones, and must lie within the physical ones."""
    if name not in engine.GPU_PARAMETERS:
        raise unknown_name("GPU parameter", name, engine.GPU_PARAMETERS)
    parameter, step = engine.GPU_PARAMETERS[name], gpu.step_of(name)
    if values := _FEW_VALUES.get(parameter.unit):
        raise BadInput(f"{name} has too few values to fit. Sweep it with grid.gpu.{name}={values}.")

    low, high = bounds or _default_bounds(name, gpu)
    if low < parameter.low or high > parameter.high:
        raise BadInput(
            f"bounds.{name} must lie within {parameter.low} to {parameter.high} {parameter.unit}"
        )
    if step:
        low, high = math.ceil(low / step) * step, math.floor(high / step) * step
    if low >= high:
        raise BadInput(f"{name} has nothing to choose from. Widen bounds.{name}=[LOW,HIGH].")
    start = getattr(gpu, name)
    if not low <= start <= high:
        raise BadInput(f"{name} starts at {start}, outside its bounds. Set gpu.{name}= too.")
    offset = ZERO_OFFSET * (high if bounds else parameter.high) if low == 0 else 0
    return Knob(name, start, low, high, step, offset)


def is_structure(name: str) -> bool:
    """Whether the chip's maker fixes the parameter: a count, a capacity or the peak clock."""
    return engine.GPU_PARAMETERS[name].unit in _STRUCTURE_UNITS


def stock_chip(gpu: engine.GpuConfig) -> engine.GpuConfig:
    return engine.load_gpu(gpu.name) if gpu.name in engine.gpu_names() else gpu


def _default_bounds(name: str, gpu: engine.GpuConfig) -> tuple[float, float]:
    """Ceilings follow the stock chip, so that one fit after another cannot creep upwards."""
    parameter, start = engine.GPU_PARAMETERS[name], getattr(gpu, name)
    low, high = start / REACH, start * REACH
    if parameter.low == 0 and start < (small := ZERO_OFFSET * parameter.high):
        low, high = 0, max(high, small)
    if is_structure(name) or parameter.unit in _RATE_UNITS:
        ceiling = getattr(stock_chip(gpu), name) * (1 if is_structure(name) else RATE_HEADROOM)
        high = min(high, max(round(ceiling, SIGNIFICANT_DIGITS), start))
    return max(low, parameter.low), min(high, parameter.high)
