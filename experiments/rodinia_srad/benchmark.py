"""Speckle-reducing diffusion of an image; half the total of two kernels' windows."""

import numpy as np

from experiments import Benchmark, Host, Point
from experiments.shared.parameters import block_edge, count, edge
from experiments.shared.shapes import cover, face_neighbours

Q0, LAMBDA = 0.05, 0.25


def run(host: Host, p: Point) -> float:
    square = (p.image_size, p.image_size)
    start = host.uniform(square, 1e-3, 1)  # the kernel divides by each pixel
    image, *work_arrays = (host.zeros(square) for _ in range(6))
    shape = cover(p.image_size, p.block_size, 2)
    coefficients = host.kernel("coefficients", *shape, image, *work_arrays, *square, Q0)
    diffuse = host.kernel("diffuse", *shape, image, *work_arrays, *square, LAMBDA)

    def one_pass() -> float:
        host.upload(start, into=image)
        return host.gpu.repeat(p.num_iterations, lambda _: host.mean_time(coefficients, diffuse))

    time_ms = host.measure(one_pass)
    host.expect("image", image, lambda: reference(start, p.num_iterations), atol=1e-4)
    return time_ms


def reference(start: np.ndarray, iterations: int) -> np.ndarray:
    image = start.astype(np.float64)
    for _ in range(iterations):
        differences = np.array([*face_neighbours(image, 0), *face_neighbours(image, 1)]) - image
        gradient = (differences**2).sum(axis=0) / image**2
        laplacian = differences.sum(axis=0) / image
        q = (gradient / 2 - laplacian**2 / 16) / (1 + laplacian / 4) ** 2
        c = np.clip(1 / (1 + (q - Q0) / (Q0 * (1 + Q0))), 0, 1)
        north, south, west, east = differences
        c_south, c_east = face_neighbours(c, 0)[1], face_neighbours(c, 1)[1]
        image += LAMBDA / 4 * (c * north + c_south * south + c * west + c_east * east)
    return image


BENCHMARK = Benchmark(
    run,
    parameters={
        "image_size": edge(256, "edge of the image", 2),
        "block_size": block_edge(16, 2),
        "num_iterations": count(50, "iterations"),
    },
    can_sample=True,
    work=lambda p: p.num_iterations * (4 * p.image_size**2 + 2000),
    footprint=lambda p: 24 * p.image_size**2,
    small={"image_size": 37, "num_iterations": 3},
    busy={"image_size": 640, "num_iterations": 2},
)
