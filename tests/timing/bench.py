"""Launching the kernels beside this file on a GPU whose clock does not sag."""

from pathlib import Path

import numpy as np

import engine

KERNELS = Path(__file__).with_name("kernels.hip")


class Bench:
    def __init__(self, fidelity="full", lazy_loading=False, **parameters):
        config = engine.load_gpu("mi300x").replace(**{"power_headroom": 2} | parameters)
        self.gpu = engine.Device(config, fidelity, lazy_loading)
        self.module = self.gpu.load(KERNELS)
        self.out = self.gpu.zeros(1024)

    def launch(self, name, grid, block, *args, **options):
        values = [np.int32(value) if isinstance(value, int) else value for value in args]
        return self.module[name].launch(grid, block, values, **options)

    def cycles(self, *launch, **options):
        return self.launch(*launch, **options).counters["cycles"]
