"""Launching the kernels beside this file on a GPU whose clock does not sag."""

import math
from pathlib import Path

import numpy as np

import engine

KERNELS = Path(__file__).with_name("kernels.hip")

# An MI300X at a sixteenth of its size, on which small launches are beyond the caches.
SMALL_CHIP = dict(
    xcds=2,
    cus_per_xcd=8,
    l2_bytes=2**18,
    fabric_read_gbps=250,
    fabric_write_gbps=250,
    memory_channels=8,
    infinity_cache_bytes=2**21,
    infinity_cache_gbps=500,
    hbm_gbps=250,
)


class Bench:
    def __init__(self, fidelity="full", lazy_loading=False, **parameters):
        config = engine.load_gpu("mi300x").replace(**{"power_headroom": 2} | parameters)
        self.gpu = engine.Device(config, fidelity, lazy_loading)
        self.module = self.gpu.load(KERNELS)
        self.out = self.gpu.zeros(1024)

    def launch(self, name, grid, block, *args, **options):
        values = [np.int32(value) if isinstance(value, int) else value for value in args]
        return self.module[name].launch(grid, block, values, **options)

    def stream(self, count):
        """This and the next two give the cycles of a launch that follows others like it."""
        arrays = self.gpu.zeros(count), self.gpu.zeros(count)
        return [self.cycles("scale", count // 256, 256, *arrays, 1) for _ in range(2)][-1]

    def stencil(self, count):
        tiles = math.isqrt(count) // 16
        a, b = self.gpu.zeros(count), self.gpu.zeros(count)
        shape = (tiles, tiles), (16, 16)
        return [self.cycles("smooth", *shape, *pair, 16 * tiles) for pair in [(a, b), (b, a)] * 2][
            -1
        ]

    def gather(self, count):
        places = self.gpu.to_device(
            np.random.default_rng(0).integers(count, size=count, dtype=np.int32)
        )
        arrays = places, self.gpu.zeros(count), self.gpu.zeros(count)
        return [self.cycles("gather", count // 1024, 256, *arrays) for _ in range(2)][-1]

    def cycles(self, *launch, **options):
        return self.launch(*launch, **options).counters["cycles"]
