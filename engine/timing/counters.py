"""The counters that explain a time."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Counter:
    unit: str
    meaning: str


COUNTERS = {
    "bottleneck": Counter("word", "the busiest resource if one is over half used, else the wait"),
    "cycles": Counter("cycles", "from the first dispatch to the end of the last wave"),
    "clock_mhz": Counter("MHz", "mean shader clock, after any sag under load"),
    "occupancy": Counter("waves/SIMD", "the most that the kernel's resources allow"),
    "occupancy_limiter": Counter("word", "waves, vgprs, sgprs, lds or barriers"),
    "valu_instructions": Counter("instructions", "vector ALU"),
    "matrix_instructions": Counter("instructions", "MFMA"),
    "salu_instructions": Counter("instructions", "scalar ALU"),
    "branch_instructions": Counter("instructions", "branches, calls and returns"),
    "smem_instructions": Counter("instructions", "scalar memory"),
    "vmem_instructions": Counter("instructions", "global, flat, buffer and scratch memory"),
    "lds_instructions": Counter("instructions", "LDS and cross-lane DS"),
    "other_instructions": Counter("instructions", "waits, barriers and no-ops"),
    "scalar_cache_hit_rate": Counter("share", "of scalar loads"),
    "l1_hit_rate": Counter("share", "of the lines that vector loads ask for"),
    "l2_hit_rate": Counter("share", "of the reads that reach L2"),
    "infinity_cache_hit_rate": Counter("share", "of the reads that reach the Infinity Cache"),
    "l1_traffic_bytes": Counter("bytes", "lines read from the vector L1s, sectors written"),
    "l2_traffic_bytes": Counter("bytes", "read from and written to L2"),
    "infinity_cache_traffic_bytes": Counter("bytes", "read from and written to it"),
    "hbm_traffic_bytes": Counter("bytes", "read from and written to HBM"),
    "atomic_requests": Counter("requests", "serialised steps of global atomics"),
    "lds_bank_conflict_cycles": Counter("cycles", "LDS time beyond that of conflict-free accesses"),
    "stall_memory_cycles": Counter("wave cycles", "waiting for vector memory, or to issue to it"),
    "stall_lds_scalar_cycles": Counter("wave cycles", "waiting for LDS or scalar loads"),
    "stall_alu_cycles": Counter("wave cycles", "waiting for a busy ALU or matrix core"),
    "stall_barrier_cycles": Counter("wave cycles", "waiting at barriers"),
    "stall_branch_cycles": Counter("wave cycles", "fetching after taken branches"),
    "valu_utilization": Counter("share", "of the chip's vector ALU time"),
    "matrix_utilization": Counter("share", "of the chip's matrix core time"),
    "lds_utilization": Counter("share", "of the chip's LDS time"),
    "hbm_utilization": Counter("share", "of the sustained HBM bandwidth"),
}
