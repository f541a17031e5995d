"""What the benchmarks built on the tiled matrix product share."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from experiments import Benchmark, Host, Parameter, Point, blocks
from experiments.kit.host import Step
from experiments.shared.parameters import edge
from experiments.shared.shapes import cover

if TYPE_CHECKING:
    from engine import Buffer

TILE = 16
ALPHA, BETA = 1.5, 1.2


def gemm(
    host: Host, a: Buffer, b: Buffer, c: Buffer, alpha: float = ALPHA, beta: float = BETA
) -> Step:
    """The launch of C <- alpha A B + beta C."""
    n = c.shape[0]
    return host.kernel("gemm", *cover(n, TILE, 2), a, b, c, n, alpha, beta)


def product(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.matmul(a, b, dtype=np.float64)


def tiled_work(size: int) -> int:
    tiles = blocks(size, TILE)
    return 4 * tiles**2 * (40 + 65 * tiles)


def product_benchmark(
    run: Callable[[Host, Point], float], matrices: int, launches: int = 1, **parameters: Parameter
) -> Benchmark:
    return Benchmark(
        run,
        parameters={"size": edge(512, "order of the matrices", 2), **parameters},
        kernels="../shared/matrix_product.hip",
        can_sample=True,
        work=lambda p: launches * tiled_work(p.size),
        footprint=lambda p: 4 * matrices * p.size**2,
        small={"size": 40},
        busy={"size": 320},
    )
