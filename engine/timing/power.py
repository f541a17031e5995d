"""The clock's sag under load, and its recovery."""

import math

from engine.gpu import SIMDS, GpuConfig
from engine.profile.formulas import Totals
from engine.profile.resources import BUSY_CYCLES, OFF_DIE, utilization


def add_load(totals: Totals, gpu: GpuConfig) -> None:
    """Adds what the governor needs to know of a launch, as times at the peak clock."""
    used = {resource: utilization(resource, totals, gpu) for resource in BUSY_CYCLES}
    simd_cycles = max(totals["cycles"], 1) * gpu.compute_units * SIMDS
    load = (
        gpu.power_valu * totals["valu_energy"] / (simd_cycles * 64)
        + gpu.power_matrix * used["matrix"]
        + gpu.power_f16 * totals["f16_cycles"] / simd_cycles
        + gpu.power_f8f6f4 * totals["f8f6f4_cycles"] / simd_cycles
        + gpu.power_lds * used["lds"]
        + gpu.power_l1 * used["l1"]
        + gpu.power_fabric * used["infinity_cache"]
    )
    totals["peak_clock_us"] = peak_us = totals["cycles"] / gpu.clock_mhz
    totals["demanded_us"] = peak_us * (1 + max(load - gpu.power_headroom, 0))
    totals["loaded_us"] = peak_us * min(load / max(gpu.power_headroom, 1e-9), 1)
    totals["off_die_us"] = peak_us * min(max(used.pop(resource) for resource in OFF_DIE), 1)
    totals["on_die_us"] = peak_us * min(max(used.values()), 1)


class Governor:
    """Follows the slowdown that the load asks for, with a lag."""

    def __init__(self, gpu: GpuConfig) -> None:
        self._response_us = gpu.power_response_ms * 1000
        self._slowdown = 1.0
        self.is_settled = False  # whether all work meets the clock that it would settle at

    def run(self, totals: Totals) -> tuple[float, float]:
        """How long work really takes, and the clock's mean slowdown meanwhile."""
        peak_us, off_die_us = totals["peak_clock_us"], totals["off_die_us"]
        if not peak_us:
            return 0.0, 1.0
        slowdown = totals["demanded_us"] / peak_us
        if not self.is_settled:
            slowdown = self._follow(slowdown, peak_us)
        stretched_us = off_die_us + (peak_us - off_die_us) * slowdown
        return max(stretched_us, totals["on_die_us"] * slowdown), slowdown

    def rest(self, time_us: float) -> None:
        if time_us > 0 and not self.is_settled:
            self._follow(1.0, time_us)

    def _follow(self, demand: float, time_us: float) -> float:
        closed, gap = -math.expm1(-time_us / self._response_us), self._slowdown - demand
        self._slowdown -= gap * closed
        return demand + gap * closed * self._response_us / time_us
