"""How busy each resource of the chip was, and which of them held a launch back."""

from engine.gpu import LINE_BYTES, SIMDS, GpuConfig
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
_OF_A_CU = ("valu", "matrix", "salu", "lds", "l1")
BOTTLENECKS = {
    "launch": "launching the kernel costs more than running it",
    "atomics": "global atomics queue for the same sectors or channels",
    "valu": "the vector ALUs are busy",
    "matrix": "the matrix cores are busy",
    "salu": "the scalar ALUs are busy",
    "lds": "the LDS is busy",
    "l1": "the vector L1s are busy, with hits or with scattered lanes",
    "l2": "the channels of L2 are busy, or a few that get most requests",
    "fabric": "the dies' links to memory are full",
    "infinity_cache": "channels of the Infinity Cache are busy with data that it holds",
    "memory_channels": "channels in front of HBM are busy with data that no cache holds",
    "hbm": "HBM's bandwidth is used up",
    "coherence": "writes wait to take their lines from the L2s that have read them",
    "dispatch": "the dies cannot start workgroups any faster",
    "latency": "no unit is full, and waves mostly wait for memory or LDS to answer",
    "issue": "no unit is full, and waves mostly issue instructions, one after another",
    "barrier": "no unit is full, and waves mostly wait for each other",
}
"""Each word that `bottleneck` can give, and what it means."""


def utilization(resource: str, totals: Totals, gpu: GpuConfig) -> float:
    return evaluate(BUSY_CYCLES[resource], totals, gpu) / max(totals["cycles"], 1)


def loads(totals: Totals, gpu: GpuConfig) -> dict[str, float]:
    """Each resource's utilization. That of a CU's units counts only the CUs that had work."""
    used_cus = ratio(totals["used_cu_cycles"], totals["cycles"]) or 1
    return {
        resource: utilization(resource, totals, gpu) / (used_cus if resource in _OF_A_CU else 1)
        for resource in BUSY_CYCLES
    }


def bottleneck(
    atomic_queue_cycles: float,
    atomic_cycles: float,
    l2_queue_cycles: float,
    channel_queue_cycles: float,
    totals: Totals,
    gpu: GpuConfig,
) -> str:
    if totals["kernel_us"] < totals["overhead_us"]:
        return "launch"
    used = loads(totals, gpu)
    word = max(used, key=used.__getitem__)
    waits_a_microsecond = ratio(atomic_queue_cycles, totals["atomic_requests"]) > gpu.clock_mhz
    if waits_a_microsecond and ratio(atomic_cycles, totals["cycles"]) > max(used[word], 0.5):
        return "atomics"
    if used[word] <= 0.5:
        word = _commonest_wait(totals)
    if word == "latency":  # a few channels may be full while their mean is low
        delays = {"l2": l2_queue_cycles, "infinity_cache": channel_queue_cycles}
        delays["latency"] = _unloaded_cycles(totals, gpu) + totals["stall_lds_scalar_cycles"] + 1
        word = max(delays, key=delays.__getitem__)
    passed = totals["fabric_read_bytes"] + totals["fabric_write_bytes"]
    if word == "infinity_cache" and totals["hbm_traffic_bytes"] > passed / 2:
        return "memory_channels"
    return word


def _commonest_wait(totals: Totals) -> str:
    issuing = totals["issue_cycles"] + totals["stall_alu_cycles"] + totals["stall_branch_cycles"]
    cycles = {
        "latency": totals["stall_memory_cycles"] + totals["stall_lds_scalar_cycles"],
        "issue": issuing,
        "barrier": totals["stall_barrier_cycles"],
    }
    return max(cycles, key=cycles.__getitem__)


def _unloaded_cycles(totals: Totals, gpu: GpuConfig) -> float:
    """What all requests to L2 would take if none had to queue."""
    beyond_ns = (totals["fabric_reads"] + totals["fabric_writes"]) * gpu.l2_miss_ns
    beyond_ns += totals["hbm_traffic_bytes"] / LINE_BYTES * gpu.infinity_cache_miss_ns
    reads = totals["l2_reads"] * (gpu.l1_latency_cycles + gpu.l1_miss_cycles)
    return reads + totals["l2_writes"] * gpu.store_latency_cycles + beyond_ns * gpu.clock_mhz / 1000
