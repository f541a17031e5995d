"""Pairwise forces between particles in neighbouring boxes of a cube."""

import itertools

import numpy as np

from experiments import Benchmark, Host, Point, blocks
from experiments.shared.parameters import count, require_indexable, threads
from experiments.shared.rounding import rounding_bound

BOX_SIDE = 10
OFFSETS = np.array(list(itertools.product((-1, 0, 1), repeat=3)))
OUTPUTS = ("force_x", "force_y", "force_z", "energy")


def run(host: Host, p: Point) -> float:
    boxes = p.num_boxes**3
    corners = np.indices((p.num_boxes,) * 3, np.int32).reshape(3, boxes)  # z, y, x
    neighbours, counts = neighbour_lists(corners, p.num_boxes)
    # Distances decide a branch, so positions are never left blank.
    positions = host.rng.random((3, boxes, p.particles_per_box), np.float32)
    positions += corners[::-1, :, None].astype(np.float32)
    positions *= BOX_SIDE
    inputs = map(host.upload, (*positions, neighbours, counts))
    outputs = [host.zeros(positions[0].shape) for _ in OUTPUTS]
    interact = host.kernel("interact", boxes, p.block_size, *inputs, *outputs, p.particles_per_box)

    def one_pass() -> float:
        for output in outputs:
            host.gpu.memset(output, 0)
        return host.time(interact)

    time_ms = host.measure(one_pass)
    if host.can_verify:
        sums, magnitudes = reference(positions, neighbours, counts)
        errors = magnitudes * rounding_bound(64 + len(OFFSETS) * p.particles_per_box)
        for index, name in enumerate(OUTPUTS):
            host.expect(name, outputs[index], sums[index], atol=errors[index])
    return time_ms


def neighbour_lists(corners: np.ndarray, edge: int) -> tuple[np.ndarray, np.ndarray]:
    """For each box, itself and the adjacent boxes that exist, and how many those are."""
    boxes = np.arange(corners.shape[1])
    neighbours = np.zeros((len(boxes), len(OFFSETS)), np.int32)
    counts = np.zeros(len(boxes), np.int32)
    for offset in OFFSETS:
        adjacent = corners + offset[:, None]
        exists = ((adjacent >= 0) & (adjacent < edge)).all(axis=0)
        neighbours[exists, counts[exists]] = boxes[exists] + offset @ (edge**2, edge, 1)
        counts += exists
    return neighbours, counts


def reference(
    positions: np.ndarray, neighbours: np.ndarray, counts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The four outputs, and the summed magnitudes of their terms, which bound the rounding."""
    sums = np.zeros((len(OUTPUTS), *positions.shape[1:]))
    magnitudes = np.zeros_like(sums)
    for box, neighbour_count in enumerate(counts):
        for other in neighbours[box, :neighbour_count]:
            separation = positions[:, box, :, None] - positions[:, other, None, :]
            r2 = (separation**2).sum(axis=0)
            inverse2 = 1 / np.where(r2 > 1e-10, r2, np.inf)
            inverse6 = inverse2 * inverse2 * inverse2
            factors = np.array([*(inverse2 * separation), np.ones_like(r2)])
            sums[:, box] += np.vecdot(factors, inverse6 * (2 * inverse6 - 1))
            magnitudes[:, box] += np.vecdot(abs(factors), inverse6 * (2 * inverse6 + 1))
    return sums, magnitudes


def particles(p: Point) -> int:
    return p.num_boxes**3 * p.particles_per_box


def list_bytes(p: Point) -> int:
    return 4 * (len(OFFSETS) + 1) * p.num_boxes**3


BENCHMARK = Benchmark(
    run,
    parameters={
        "num_boxes": count(4, "boxes along each edge of the cube", high=400),
        "block_size": threads(128),
        "particles_per_box": count(100, "particles in each box", high=4096),
    },
    can_sample=True,
    check=lambda p: require_indexable(particles(p), "the number of particles"),
    work=lambda p: (
        45 * (3 * p.num_boxes - 2) ** 3 * p.particles_per_box * blocks(p.particles_per_box, 64)
    ),
    footprint=lambda p: 28 * particles(p) + list_bytes(p),
    steering_bytes=lambda p: 12 * particles(p) + list_bytes(p),
    small={"num_boxes": 3, "particles_per_box": 5, "block_size": 4},
    busy={"num_boxes": 7, "particles_per_box": 10},
)
