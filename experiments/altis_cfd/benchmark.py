"""Two stages of an Euler solver on a mesh with random neighbours; one flux plus one update."""

from typing import NamedTuple

import numpy as np

from experiments import Benchmark, Host, Point
from experiments.shared.parameters import MAX_COUNT, count, threads
from experiments.shared.shapes import cover

FACES = 4
FREE_STREAM = {"density": 1, "momentum_x": 0.5, "momentum_y": 0, "momentum_z": 0, "energy": 1.9}
GAMMA, DT = 1.4, 0.01
STAGES = (0.0, 0.5)  # the share of the saved state that each stage keeps


class Mesh(NamedTuple):
    neighbours: np.ndarray
    normals: np.ndarray
    areas: np.ndarray
    volumes: np.ndarray


def run(host: Host, p: Point) -> float:
    start = [host.uniform(p.size, mean - 0.05, mean + 0.05) for mean in FREE_STREAM.values()]
    mesh = random_mesh(host, p.size)
    state, saved, flux = ([host.zeros(p.size) for _ in FREE_STREAM] for _ in range(3))
    *faces, volumes = map(host.upload, mesh)
    shape = cover(p.size, p.block_size)
    compute_flux = host.kernel("compute_flux", *shape, *state, *faces, *flux, p.size)
    updates = [
        host.kernel("update", *shape, *state, *saved, *flux, volumes, DT, kept, p.size)
        for kept in STAGES
    ]

    def one_pass() -> float:
        for values, buffer in zip(start, state, strict=True):
            host.upload(values, into=buffer)
        for destination, source in zip(saved, state, strict=True):
            host.gpu.copy(destination, source)
        return sum(host.time(compute_flux) + host.time(update) for update in updates) / len(updates)

    time_ms = host.measure(one_pass)
    if host.can_verify:
        expected = reference(np.array(start, np.float64), mesh)
        for index, name in enumerate(FREE_STREAM):
            host.expect(name, state[index], expected[index], atol=2e-6)
    return time_ms


def random_mesh(host: Host, cells: int) -> Mesh:
    neighbours = host.rng.integers(cells - 1, size=(cells, FACES), dtype=np.int32)
    neighbours += neighbours >= np.arange(cells, dtype=np.int32)[:, None]  # never the cell itself
    normals = host.uniform((cells, FACES, 3), -0.6, 0.6)
    return Mesh(
        neighbours, normals, host.uniform((cells, FACES), 0.5, 1), host.uniform(cells, 1, 2)
    )


def reference(saved: np.ndarray, mesh: Mesh) -> np.ndarray:
    state = saved
    normals = np.moveaxis(mesh.normals, -1, 0)
    for kept in STAGES:
        own, other = state[:, :, None], state[:, mesh.neighbours]
        own_flux, own_speed = face_flux(own, normals)
        other_flux, other_speed = face_flux(other, normals)
        damping = np.maximum(own_speed, other_speed) * (other - own)
        flux = (mesh.areas / 2 * (own_flux + other_flux - damping)).sum(axis=-1)
        state = saved - (1 - kept) * DT / mesh.volumes * flux
    return state


def face_flux(state: np.ndarray, normals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The flux of each quantity through each face, and the speed of the fastest wave."""
    density, momentum, energy = state[0], state[1:4], state[4]
    pressure = (GAMMA - 1) * (energy - (momentum**2).sum(axis=0) / (2 * density))
    speed = (momentum * normals).sum(axis=0) / density
    flux = [density * speed, *(momentum * speed + pressure * normals), (energy + pressure) * speed]
    return np.array(flux), abs(speed) + np.sqrt(GAMMA * pressure / density)


BENCHMARK = Benchmark(
    run,
    parameters={
        "size": count(100_000, "cells", low=2, high=MAX_COUNT // (3 * FACES)),
        "block_size": threads(),
    },
    can_sample=True,
    work=lambda p: 25 * p.size,
    footprint=lambda p: 144 * p.size,
    steering_bytes=lambda p: 4 * FACES * p.size,
    small={"size": 500},
    busy={"size": 150_000},
)
