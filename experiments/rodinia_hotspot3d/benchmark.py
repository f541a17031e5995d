"""Steps of heat flow in a cube, queued in one window."""

import numpy as np

from experiments import Benchmark, Host, Parameter, Point
from experiments.shared.parameters import block_edge, count, edge
from experiments.shared.rounding import rounding_bound
from experiments.shared.shapes import cover, face_neighbours

STEP = 0.1
CONDUCTANCES = (1.0, 0.8, 0.5)  # along x, y and z
COOLING = 0.05


def run(host: Host, p: Point) -> float:
    cube = (p.grid_size,) * 3
    start, power = host.uniform(cube, 80, 100), host.uniform(cube, 0, 0.2)
    first, second = temperatures = host.zeros(cube), host.zeros(cube)
    shape = cover(p.grid_size, p.block_size, 3)
    constants = host.upload(power), *cube, STEP, *CONDUCTANCES, COOLING, p.amb_temp
    steps = host.in_turn(
        p.num_iterations,
        host.kernel("conduct", *shape, first, second, *constants),
        host.kernel("conduct", *shape, second, first, *constants),
    )

    def one_pass() -> float:
        host.upload(start, into=first)
        return host.time(steps)

    time_ms = host.measure(one_pass)
    result = temperatures[p.num_iterations % 2]
    error = rounding_bound(2 * p.num_iterations) * max(100, abs(p.amb_temp))
    host.expect("temperature", result, lambda: reference(start, power, p), atol=error)
    return time_ms


def reference(start: np.ndarray, power: np.ndarray, p: Point) -> np.ndarray:
    temperature = start.astype(np.float64)
    for _ in range(p.num_iterations):
        heat = power + COOLING * (p.amb_temp - temperature)
        for axis, conductance in enumerate(reversed(CONDUCTANCES)):
            before, after = face_neighbours(temperature, axis)
            heat += conductance * (before + after - 2 * temperature)
        temperature += STEP * heat
    return temperature


BENCHMARK = Benchmark(
    run,
    parameters={
        "grid_size": edge(64, "edge of the cube", 3),
        "amb_temp": Parameter(80.0, "ambient temperature", -1e6, 1e6),
        "block_size": block_edge(8, 3),
        "num_iterations": count(10, "time steps"),
    },
    can_sample=True,
    work=lambda p: p.num_iterations * (2 * p.grid_size**3 + 1000),
    footprint=lambda p: 12 * p.grid_size**3,
    small={"grid_size": 11, "num_iterations": 3},
    busy={"grid_size": 80, "num_iterations": 3},
)
