"""Steps of a seven-point stencil between two cubes, in one window that ends with a host wait."""

import numpy as np

from experiments import Benchmark, Host, Point, blocks
from experiments.kit.host import ALL_PASSES
from experiments.shared.parameters import count, edge
from experiments.shared.rounding import rounding_bound
from experiments.shared.shapes import face_neighbours, interior

BLOCK_EDGE = 16
CENTRE_WEIGHT, FACE_WEIGHT = 0.6, 0.4 / 6


def run(host: Host, p: Point) -> float:
    n = p.grid_dim
    start = host.uniform((n, n, n))
    first, second = cubes = host.upload(start), host.upload(start)
    shape = (blocks(n, BLOCK_EDGE), blocks(n, BLOCK_EDGE), n), (BLOCK_EDGE, BLOCK_EDGE)
    scalars = n, n, n, CENTRE_WEIGHT, FACE_WEIGHT
    steps = host.in_turn(
        p.num_timesteps,
        host.kernel("stencil", *shape, first, second, *scalars),
        host.kernel("stencil", *shape, second, first, *scalars),
    )
    time_ms = host.measure(lambda: host.time(steps, host.gpu.synchronize))
    # Every pass starts from the first cube, which an odd last step does not update.
    odd_step = p.num_timesteps % 2
    applied = ALL_PASSES * (p.num_timesteps - odd_step) + odd_step
    tolerance = rounding_bound(8 * applied)
    host.expect("cube", cubes[odd_step], lambda: reference(start, applied), tolerance)
    return time_ms


def reference(start: np.ndarray, steps: int) -> np.ndarray:
    cube = start.copy()
    for _ in range(steps):
        faces = sum(side for axis in range(3) for side in face_neighbours(cube, axis))
        interior(cube)[...] = interior(CENTRE_WEIGHT * cube + FACE_WEIGHT * faces)
    return cube


BENCHMARK = Benchmark(
    run,
    parameters={
        "grid_dim": edge(64, "edge of the cube", 3, low=3),
        "num_timesteps": count(10, "time steps"),
    },
    can_sample=True,
    work=lambda p: p.num_timesteps * (p.grid_dim**3 + 1000),
    footprint=lambda p: 8 * p.grid_dim**3,
    small={"grid_dim": 18, "num_timesteps": 3},
    busy={"grid_dim": 96, "num_timesteps": 3},
)
