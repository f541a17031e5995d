"""How busy each resource of the chip was, and which of them held a launch back."""

from engine.gpu import SIMDS, GpuConfig
from engine.profile.formulas import Formula, Totals, evaluate, ratio

OFF_DIE = ("fabric", "infinity_cache", "hbm", "coherence")  # these keep their own clocks


def _cycles_at(gbps: float, size: float, gpu: GpuConfig) -> float:
    return size / gbps * gpu.clock_mhz / 1000


# The cycles for which each was busy, as a mean over its instances.
BUSY_CYCLES: dict[str, Formula] = {
    "valu": lambda valu_cycles, gpu: valu_cycles / (gpu.compute_units * SIMDS),
    "matrix": lambda matrix_cycles, gpu: matrix_cycles / (gpu.compute_units * SIMDS),
    "salu": lambda salu_instructions, gpu: salu_instructions / gpu.compute_units,
    "lds": lambda lds_cycles, gpu: lds_cycles / gpu.compute_units,
    "l1": lambda l1_cycles, gpu: l1_cycles / gpu.compute_units,
    "l2": lambda l2_cycles, gpu: l2_cycles / (gpu.xcds * gpu.l2_channels),
    "fabric": lambda fabric_read_bytes, fabric_write_bytes, gpu: max(
        _cycles_at(gpu.fabric_read_gbps * gpu.xcds, fabric_read_bytes, gpu),
        _cycles_at(gpu.fabric_write_gbps * gpu.xcds, fabric_write_bytes, gpu),
    ),
    "infinity_cache": lambda infinity_cache_cycles, gpu: (
        infinity_cache_cycles / gpu.memory_channels
    ),
    "hbm": lambda hbm_busy_bytes, gpu: _cycles_at(gpu.hbm_gbps, hbm_busy_bytes, gpu),
    "coherence": lambda probes, gpu: probes * gpu.snoop_ns * gpu.clock_mhz / 1000 / gpu.snoop_banks,
    "dispatch": lambda dispatch_cycles, gpu: dispatch_cycles / gpu.xcds,
}
# The word for a launch that fills no resource, by the commonest stall.
_WAITS = {
    "memory": "latency",
    "lds_scalar": "latency",
    "alu": "issue",
    "barrier": "barrier",
    "branch": "issue",
}


def utilization(resource: str, totals: Totals, gpu: GpuConfig) -> float:
    return evaluate(BUSY_CYCLES[resource], totals, gpu) / max(totals["cycles"], 1)


def bottleneck(atomic_queue_cycles: float, totals: Totals, gpu: GpuConfig) -> str:
    if totals["kernel_us"] < totals["overhead_us"]:
        return "launch"
    if ratio(atomic_queue_cycles, totals["atomic_requests"]) > gpu.clock_mhz:
        return "atomics"  # each waits over a microsecond
    used = {resource: utilization(resource, totals, gpu) for resource in BUSY_CYCLES}
    busiest = max(used, key=used.__getitem__)
    if used[busiest] > 0.5:
        return busiest
    return _WAITS[max(_WAITS, key=lambda name: totals[f"stall_{name}_cycles"])]
