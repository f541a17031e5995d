"""From what the model counted to the counters and the profile that users read."""

from collections import defaultdict
from typing import Any

import numpy as np

from engine.emulator.launch import Launch
from engine.gpu import GpuConfig
from engine.isa import disassemble
from engine.isa.instruction import Instruction
from engine.occupancy import LIMITERS, SIMDS
from engine.stream import ProfileRow
from engine.timing.chip import Tally
from engine.timing.records import EVENTS, LINE_BYTES, SECTOR_BYTES, VM_RING, Unit

Totals = defaultdict[str, float]

_MIX = {
    "valu": [Unit.VALU],
    "matrix": [Unit.MATRIX],
    "salu": [Unit.SALU],
    "branch": [Unit.BRANCH],
    "smem": [Unit.SMEM],
    "vmem": [Unit.VMEM],
    "lds": [Unit.LDS],
    "other": [Unit.NOP, Unit.WAIT, Unit.BARRIER],
}
# The word for a launch that fills no resource, by the commonest stall.
_WAITS = {
    "memory": "latency",
    "lds_scalar": "latency",
    "alu": "issue",
    "barrier": "barrier",
    "branch": "issue",
}


def totals_of(tally: Tally, operations: np.ndarray, launch: Launch) -> Totals:
    """Named sums, which add up over launches."""
    totals: Totals = defaultdict(float, zip(EVENTS.names or (), tally.events.item(), strict=True))
    units = operations["unit"]
    executed = np.bincount(units, tally.issues * operations["length"], len(Unit)).tolist()
    for name, members in _MIX.items():
        totals[f"{name}_instructions"] = sum(executed[unit] for unit in members)
    waits_for_memory = (units == Unit.WAIT) & (operations["vm_count"] < VM_RING - 1)
    causes = np.where(waits_for_memory, Unit.VMEM, units)
    stalls = np.bincount(causes, tally.stall_cycles, len(Unit)).tolist()
    totals["stall_memory_cycles"] = stalls[Unit.VMEM]
    totals["stall_lds_scalar_cycles"] = stalls[Unit.WAIT] + stalls[Unit.LDS] + stalls[Unit.SMEM]
    totals["stall_alu_cycles"] = stalls[Unit.VALU] + stalls[Unit.MATRIX] + stalls[Unit.SALU]
    totals["stall_barrier_cycles"] = stalls[Unit.BARRIER]
    totals["stall_branch_cycles"] = stalls[Unit.BRANCH] + stalls[Unit.NOP]
    totals["valu_cycles"] = float(tally.issues @ (operations["cycles"] * (units == Unit.VALU)))
    totals["matrix_cycles"] = float(tally.issues @ operations["busy_cycles"])
    totals["occupancy_cycles"] = launch.occupancy.waves_per_simd * totals["cycles"]
    totals[f"limited_by_{launch.occupancy.limiter}"] = totals["cycles"]
    return totals


def utilizations(totals: Totals, gpu: GpuConfig) -> dict[str, float]:
    cycles, cus = max(totals["cycles"], 1), gpu.compute_units
    ns = cycles / gpu.clock_mhz * 1000
    l2_cycles = totals["l2_read_bytes"] / gpu.l2_read_bytes_per_cycle
    l2_cycles += totals["l2_write_bytes"] / gpu.l2_write_bytes_per_cycle
    fabric_ns = max(
        totals["fabric_read_bytes"] / gpu.fabric_read_gbps,
        totals["fabric_write_bytes"] / gpu.fabric_write_gbps,
    )
    fabric_bytes = totals["fabric_read_bytes"] + totals["fabric_write_bytes"]
    fabric_bytes += totals["hbm_bytes"] * gpu.infinity_cache_refill_cost
    return {
        "valu": totals["valu_cycles"] / (cycles * cus * SIMDS),
        "matrix": totals["matrix_cycles"] / (cycles * cus * SIMDS),
        "salu": totals["salu_instructions"] / (cycles * cus),
        "lds": totals["lds_cycles"] / (cycles * cus),
        "l1": totals["l1_cycles"] / (cycles * cus),
        "l2": l2_cycles / (cycles * gpu.xcds * gpu.l2_channels),
        "fabric": fabric_ns / (ns * gpu.xcds),
        "infinity_cache": fabric_bytes / (ns * gpu.infinity_cache_gbps),
        "hbm": totals["hbm_bytes"] / (ns * gpu.hbm_gbps),
        "coherence": totals["probes"] * gpu.probe_ns / (ns * gpu.xcds),
        "dispatch": totals["dispatch_cycles"] / (cycles * gpu.xcds),
    }


def counters_of(totals: Totals, gpu: GpuConfig) -> dict[str, Any]:
    """The values of engine.COUNTERS."""
    used = utilizations(totals, gpu)
    counts = {
        "cycles": totals["cycles"],
        **{f"{name}_instructions": totals[f"{name}_instructions"] for name in _MIX},
        "l1_traffic_bytes": totals["l1_reads"] * LINE_BYTES + totals["l1_writes"] * SECTOR_BYTES,
        "l2_traffic_bytes": totals["l2_read_bytes"] + totals["l2_write_bytes"],
        "infinity_cache_traffic_bytes": totals["fabric_read_bytes"] + totals["fabric_write_bytes"],
        "hbm_traffic_bytes": totals["hbm_bytes"],
        "atomic_requests": totals["atomic_requests"],
        "lds_bank_conflict_cycles": totals["lds_conflict_cycles"],
        **{f"stall_{name}_cycles": totals[f"stall_{name}_cycles"] for name in _WAITS},
    }
    return {
        "bottleneck": _bottleneck(totals, used, gpu),
        "clock_mhz": _ratio(totals["cycles"], totals["kernel_us"]),
        "occupancy": _ratio(totals["occupancy_cycles"], totals["cycles"]),
        "occupancy_limiter": max(LIMITERS, key=lambda name: totals[f"limited_by_{name}"]),
        **{name: round(count) for name, count in counts.items()},
        "scalar_cache_hit_rate": _ratio(totals["scalar_hits"], totals["scalar_reads"]),
        **{
            f"{cache}_hit_rate": _ratio(totals[f"{cache}_hits"], totals[f"{cache}_reads"])
            for cache in ("l1", "l2", "infinity_cache")
        },
        **{f"{name}_utilization": used[name] for name in ("valu", "matrix", "lds", "hbm")},
    }


def profile_of(
    tally: Tally, operations: np.ndarray, instructions: list[Instruction]
) -> list[ProfileRow]:
    executions = executions_of(tally.issues, operations)
    return [
        ProfileRow(item.offset, disassemble(item), round(count), round(stalls))
        for item, count, stalls in zip(instructions, executions, tally.stall_cycles, strict=False)
        if count > 0
    ]


def executions_of(issues: np.ndarray, operations: np.ndarray) -> np.ndarray:
    """An issue of a run executes each instruction in it."""
    ends = np.arange(len(issues)) + operations["length"]
    return np.cumsum(issues - np.bincount(ends, issues, len(issues))[: len(issues)]).round(3)


def _ratio(part: float, whole: float) -> float:
    return part / whole if whole > 0 else 0.0


def _bottleneck(totals: Totals, used: dict[str, float], gpu: GpuConfig) -> str:
    if totals["kernel_us"] < totals["overhead_us"]:
        return "launch"
    atomic_wait = _ratio(totals["atomic_queue_cycles"], totals["atomic_requests"])
    if atomic_wait > gpu.clock_mhz:
        return "atomics"  # each waits over a microsecond
    busiest = max(used, key=used.__getitem__)
    if used[busiest] > 0.5:
        return busiest
    return _WAITS[max(_WAITS, key=lambda name: totals[f"stall_{name}_cycles"])]
