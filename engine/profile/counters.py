"""The counters that explain a time. Each is declared here, and nowhere else."""

from dataclasses import dataclass
from typing import Any

from engine.gpu import LINE_BYTES, SECTOR_BYTES, GpuConfig
from engine.profile.formulas import Formula, Totals, evaluate, ratio, sums_of
from engine.profile.resources import BUSY_CYCLES, bottleneck, utilization

LIMITED_BY = "limited_by_"


@dataclass(frozen=True)
class Counter:
    """Without a formula, it is the model's sum of the same name."""

    unit: str
    meaning: str
    formula: Formula | None = None


def _use_of(resource: str) -> Formula:
    return lambda totals, gpu: utilization(resource, totals, gpu)


def _limiter(totals: Totals) -> str:
    limits = [name for name in totals if name.startswith(LIMITED_BY)]
    return max(limits, key=totals.__getitem__, default="waves").removeprefix(LIMITED_BY)


COUNTERS = {
    "bottleneck": Counter(
        "word", "the busiest resource if one is over half used, else the wait", bottleneck
    ),
    "cycles": Counter("cycles", "from the first dispatch to the end of the last wave"),
    "clock_mhz": Counter(
        "MHz",
        "mean shader clock, after any sag under load",
        lambda cycles, totals: ratio(cycles, totals["sagged_us"]),
    ),
    "occupancy": Counter(
        "waves/SIMD",
        "the most that the kernel's resources allow",
        lambda occupancy_cycles, cycles: ratio(occupancy_cycles, cycles),
    ),
    "occupancy_limiter": Counter("word", "waves, vgprs, sgprs, lds or barriers", _limiter),
    "valu_instructions": Counter("instructions", "vector ALU"),
    "matrix_instructions": Counter("instructions", "MFMA"),
    "salu_instructions": Counter("instructions", "scalar ALU"),
    "branch_instructions": Counter("instructions", "branches, calls and returns"),
    "smem_instructions": Counter("instructions", "scalar memory"),
    "vmem_instructions": Counter("instructions", "global, flat, buffer and scratch memory"),
    "lds_instructions": Counter("instructions", "LDS and cross-lane DS"),
    "other_instructions": Counter("instructions", "waits, barriers and no-ops"),
    "scalar_cache_hit_rate": Counter(
        "share",
        "of scalar loads",
        lambda scalar_hits, scalar_reads: ratio(scalar_hits, scalar_reads),
    ),
    "l1_hit_rate": Counter(
        "share",
        "of the lines that vector loads ask for",
        lambda l1_hits, l1_reads: ratio(l1_hits, l1_reads),
    ),
    "l2_hit_rate": Counter(
        "share", "of the reads that reach L2", lambda l2_hits, l2_reads: ratio(l2_hits, l2_reads)
    ),
    "infinity_cache_hit_rate": Counter(
        "share",
        "of the reads that reach the Infinity Cache",
        lambda infinity_cache_hits, infinity_cache_reads: ratio(
            infinity_cache_hits, infinity_cache_reads
        ),
    ),
    "l1_traffic_bytes": Counter(
        "bytes",
        "lines read from the vector L1s, sectors written",
        lambda l1_reads, l1_writes: round(l1_reads * LINE_BYTES + l1_writes * SECTOR_BYTES),
    ),
    "l2_traffic_bytes": Counter(
        "bytes",
        "read from and written to L2",
        lambda l2_read_bytes, l2_write_bytes: round(l2_read_bytes + l2_write_bytes),
    ),
    "infinity_cache_traffic_bytes": Counter(
        "bytes",
        "read from and written to it",
        lambda fabric_read_bytes, fabric_write_bytes: round(fabric_read_bytes + fabric_write_bytes),
    ),
    "hbm_traffic_bytes": Counter("bytes", "read from and written to HBM"),
    "l2_reads": Counter("requests", "lines that L1s ask of L2, sectors that scalar caches do"),
    "l2_writes": Counter("requests", "sectors that L1s write to L2"),
    "l2_hit_requests": Counter(
        "requests",
        "reads and writes that find their line in L2",
        lambda l2_hits, l2_write_hits: round(l2_hits + l2_write_hits),
    ),
    "fabric_reads": Counter("requests", "reads that miss L2"),
    "fabric_writes": Counter("requests", "sectors that L2 writes back or through"),
    "fabric_read_bytes": Counter("bytes", "fetched by L2"),
    "fabric_write_bytes": Counter("bytes", "written back or through by L2"),
    "probes": Counter("lines", "that write-backs take from L2s; the writer's own count in part"),
    "tlb_misses": Counter("pages", "that a CU's TLB lacked"),
    "atomic_requests": Counter("requests", "serialised steps of global atomics"),
    "lds_bank_conflict_cycles": Counter("cycles", "LDS time beyond that of conflict-free accesses"),
    "stall_memory_cycles": Counter("wave cycles", "waiting for vector memory, or to issue to it"),
    "stall_lds_scalar_cycles": Counter("wave cycles", "waiting for LDS or scalar loads"),
    "stall_alu_cycles": Counter("wave cycles", "waiting for a busy ALU or matrix core"),
    "stall_barrier_cycles": Counter("wave cycles", "waiting at barriers"),
    "stall_branch_cycles": Counter("wave cycles", "fetching after taken branches"),
    "valu_utilization": Counter("share", "of the chip's vector ALU time", _use_of("valu")),
    "matrix_utilization": Counter("share", "of the chip's matrix core time", _use_of("matrix")),
    "lds_utilization": Counter("share", "of the chip's LDS time", _use_of("lds")),
    "hbm_utilization": Counter("share", "of the sustained HBM bandwidth", _use_of("hbm")),
    "power_utilization": Counter(
        "share",
        "of the power that the chip may draw above idle; an estimate",
        lambda totals: (
            ratio(totals["loaded_us"], totals["peak_clock_us"])
            * ratio(totals["kernel_us"], totals["kernel_us"] + totals["overhead_us"])
        ),
    ),
}


def counters_of(totals: Totals, gpu: GpuConfig) -> dict[str, Any]:
    return {
        name: evaluate(counter.formula, totals, gpu) if counter.formula else round(totals[name])
        for name, counter in COUNTERS.items()
    }


def counted_sums() -> list[str]:
    """The sums that the timing model must keep."""
    names = [name for formula in BUSY_CYCLES.values() for name in sums_of(formula)]
    for name, counter in COUNTERS.items():
        names += sums_of(counter.formula) if counter.formula else [name]
    return list(dict.fromkeys(names))
