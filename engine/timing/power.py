"""The clock's sag under load."""

import math

from engine.gpu import GpuConfig
from engine.occupancy import SIMDS
from engine.timing.explain import Totals, utilizations


class Governor:
    """Follows the slowdown that the load asks for, with a lag."""

    def __init__(self, gpu: GpuConfig) -> None:
        self._gpu = gpu
        self._slowdown = 1.0

    def demand(self, totals: Totals) -> float:
        """The slowdown that a launch would settle at if it ran for ever."""
        gpu, used = self._gpu, utilizations(totals, self._gpu)
        lane_cycles = max(totals["cycles"], 1) * gpu.compute_units * SIMDS * 64
        load = (
            gpu.power_valu * totals["valu_energy"] / lane_cycles
            + gpu.power_matrix * used["matrix"]
            + gpu.power_lds * used["lds"]
            + gpu.power_l1 * used["l1"]
            + gpu.power_fabric * used["infinity_cache"]
        )
        return 1 + max(load - gpu.power_headroom, 0)

    def stretch(self, peak_clock_us: float, demand: float) -> float:
        """How long work really takes that would take `peak_clock_us` without any sag."""
        response_us = self._gpu.power_response_ms * 1000
        closed = -math.expm1(-peak_clock_us / response_us)
        gap = self._slowdown - demand
        self._slowdown -= gap * closed
        return demand * peak_clock_us + gap * closed * response_us
