"""The parameters of a GPU. Each is declared here, and has its value in a GPU's file."""

import dataclasses
from dataclasses import dataclass
from typing import Any

from engine.errors import ConfigError
from engine.gpu.parameter import GpuParameter, within
from engine.gpu.policy import GpuPolicy, PolicyFile
from engine.support.spelling import suggestion

ARCHITECTURES = ("gfx942", "gfx950", "gfx1251")
SIMDS = 4  # of a CU
LINE_SHIFT, SECTOR_SHIFT = 7, 6
LINE_BYTES, SECTOR_BYTES = 1 << LINE_SHIFT, 1 << SECTOR_SHIFT
TLB_STEP = 16
CACHES = ("scalar_cache", "l1", "l2", "infinity_cache")
KIB, MIB, GIB = 2**10, 2**20, 2**30

_REPLACEMENT = ("lru", "fifo", "random", "srrip"), ("touch", "victim")
GPU_POLICIES = {
    "wave_scheduling": GpuPolicy(
        "which ready wave of a SIMD issues", ("oldest", "round_robin", "greedy"), ("choose",)
    ),
    "l1_replacement": GpuPolicy("which line leaves a vector L1", *_REPLACEMENT),
    "l2_replacement": GpuPolicy("which line leaves an L2", *_REPLACEMENT),
    "infinity_cache_replacement": GpuPolicy("which line leaves the Infinity Cache", *_REPLACEMENT),
}


@dataclass(frozen=True)
class GpuConfig:
    """One GPU. Cycles follow the shader clock; figures in ns or GB/s do not."""

    name: str
    arch: str
    calibrated: bool

    # See GPU_POLICIES.
    wave_scheduling: str
    l1_replacement: str
    l2_replacement: str
    infinity_cache_replacement: str

    clock_mhz: float = within(100, 10_000, "MHz", "peak shader clock")
    xcds: int = within(1, 32, "dies", "compute dies, each with an L2 and a dispatcher")
    cus_per_xcd: int = within(1, 256, "CUs", "active compute units of a die")
    waves_per_simd: int = within(1, 8, "waves", "wave slots of a SIMD")
    vgprs_per_simd: int = within(64, 4096, "registers", "vector registers per SIMD lane")
    sgprs_per_simd: int = within(128, 4096, "registers", "scalar registers of a SIMD")
    barriers_per_cu: int = within(1, 32, "workgroups", "resident multi-wave workgroups")

    branch_cycles: int = within(4, 64, "cycles", "a taken branch to the next issue")
    refetch_cycles: int = within(0, 64, "cycles", "first to second 32-byte fetch after a branch")
    sgpr_write_cycles: int = within(4, 32, "cycles", "a VALU write of an SGPR to a scalar issue")
    transcendental_cycles: int = within(4, 32, "cycles", "VALU time of exp, log, rcp and the like")
    integer_multiply_cycles: int = within(4, 16, "cycles", "VALU time of a 32-bit multiply")
    division_step_cycles: int = within(4, 16, "cycles", "VALU time of an f32 v_div_ step")
    barrier_cycles: int = within(4, 128, "cycles", "the last arrival at a barrier to the release")

    lds_bytes: int = within(KIB, MIB, "bytes", "LDS of a CU")
    lds_granule_bytes: int = within(4, 4096, "bytes", "LDS allocation step")
    lds_banks: int = within(8, 64, "banks", "4-byte LDS banks")
    lds_latency_cycles: int = within(8, 256, "cycles", "LDS access, less its bank cycles")
    cross_lane_cycles: int = within(8, 256, "cycles", "a shuffle, which visits no LDS bank")
    lds_queue_cycles: int = within(4, 1024, "cycles", "accesses that can wait for a busy LDS")
    lds_issue_cycles: float = within(0, 8, "cycles", "LDS time of any instruction, added to banks")

    scalar_cache_bytes: int = within(2 * KIB, 16 * MIB, "bytes", "scalar cache of two CUs")
    scalar_cache_ways: int = within(1, 1024, "ways", "scalar cache associativity")
    scalar_latency_cycles: int = within(8, 256, "cycles", "scalar load that hits")
    scalar_issue_cycles: float = within(0.25, 16, "cycles", "between loads of a scalar cache")
    scalar_miss_cycles: int = within(16, 512, "cycles", "extra time of a scalar load from L2")

    l1_bytes: int = within(2 * KIB, 16 * MIB, "bytes", "vector L1 of a CU")
    l1_ways: int = within(1, 1024, "ways", "vector L1 associativity")
    vmem_dword_cycles: float = within(0, 16, "cycles", "a wave sending a register to the L1")
    l1_latency_cycles: int = within(16, 512, "cycles", "vector load that hits, less its data time")
    l1_bytes_per_cycle: float = within(16, 256, "bytes/cycle", "data path from L1 to registers")
    l1_lookup_cycles: float = within(0.25, 8, "cycles", "tag lookup in one of the four L1 banks")
    l1_hashes_banks: int = within(0, 1, "switch", "whether every stride spreads over those banks")
    l1_scatter_cycles: float = within(0, 32, "cycles", "least L1 time of scattered lanes")
    l1_write_bytes_per_cycle: float = within(8, 256, "bytes/cycle", "writes of an L1 to L2")
    l1_fill_bytes_per_cycle: float = within(16, 256, "bytes/cycle", "reads of an L1 from L2")
    l1_outstanding_misses: int = within(
        8, 512, "lines", "fills in flight, shared evenly by the banks"
    )
    l1_queue_cycles: int = within(16, 4096, "cycles", "accesses that can wait for a busy L1")
    store_latency_cycles: int = within(32, 1024, "cycles", "a store until L2 acknowledges it")
    l1_miss_cycles: int = within(16, 512, "cycles", "extra time of a vector load from L2")

    l2_bytes: int = within(2 * KIB, GIB, "bytes", "L2 of a die")
    l2_ways: int = within(1, 1024, "ways", "L2 associativity")
    l2_channels: int = within(1, 64, "channels", "L2 channels of a die")
    l2_read_bytes_per_cycle: float = within(16, 256, "bytes/cycle", "reads of an L2 channel")
    l2_blocking_share: float = within(
        0, 0.95, "share", "of L2's load, which holds up a CU's misses"
    )
    l2_load_quanta: int = within(1, 64, "quanta", "over which that load is averaged")
    l2_keeps_written_lines: int = within(0, 1, "switch", "whether a line stays after a write-back")
    l2_partial_write_cycles: float = within(0, 8, "cycles", "extra time of a part of a sector")
    l2_dirty_share: float = within(0.01, 1, "share", "of L2, beyond which lines are written back")
    l2_write_queue_cycles: int = within(0, 4096, "cycles", "victims that can wait for a busy link")
    l2_write_bytes_per_cycle: float = within(8, 256, "bytes/cycle", "writes of an L2 channel")

    fabric_read_gbps: float = within(50, 10_000, "GB/s", "reads of a die from the fabric")
    fabric_write_gbps: float = within(50, 10_000, "GB/s", "writes of a die to the fabric")
    fabric_write_queue_ns: float = within(300, 5000, "ns", "writes that can await their answers")
    partial_write_ns: float = within(0, 20, "ns", "extra channel time of a part of a sector")
    snoop_ns: float = within(0, 100, "ns", "a probe, in one bank of the snoop filter")
    own_snoop_share: float = within(0, 1, "share", "of a probe, for the writer's own copy")
    tlb_entries: int = within(16, 1024, "pages", "2 MiB pages that a CU translates at once")
    tlb_miss_ns: float = within(0, 1000, "ns", "extra time of an access to any other page")
    die_tlb_entries: int = within(16, 1 << 17, "pages", "pages that a die translates at once")
    page_walk_ns: float = within(0, 3000, "ns", "extra time of an access to any other page")
    memory_channels: int = within(1, 512, "channels", "Infinity Cache and HBM channels")
    infinity_cache_bytes: int = within(0, 4 * GIB, "bytes", "memory-side cache; 0 for none")
    infinity_cache_ways: int = within(1, 1024, "ways", "Infinity Cache associativity")
    infinity_cache_gbps: float = within(
        500, 100_000, "GB/s", "all Infinity Cache channels", "memory_channels"
    )
    infinity_cache_turn_ns: float = within(0, 20, "ns", "a channel turning to reads or to writes")
    l2_miss_ns: float = within(10, 1000, "ns", "extra time of a load from the Infinity Cache")
    hbm_bytes: int = within(MIB, 1024 * GIB, "bytes", "device memory")
    hbm_gbps: float = within(
        100, 50_000, "GB/s", "sustained bandwidth of all HBM channels", "memory_channels"
    )
    hbm_banks: int = within(1, 64, "banks", "rows that a channel keeps open")
    hbm_row_bytes: int = within(128, 8192, "bytes", "a row of a bank")
    hbm_row_miss_bytes: int = within(0, 1024, "bytes", "bandwidth lost by opening a row")
    hbm_crowding_ns: float = within(0, 2000, "ns", "what a busy HBM channel adds to a load")
    hbm_refresh_interval_ns: float = within(1000, 20_000, "ns", "between a channel's refreshes")
    hbm_refresh_ns: float = within(0, 1000, "ns", "a channel's pause for each refresh")
    infinity_cache_miss_ns: float = within(10, 1000, "ns", "extra time of a load from HBM")
    atomic_line_ns: float = within(0.5, 100, "ns", "between atomics on one 64-byte sector")
    atomic_issue_ns: float = within(0.1, 100, "ns", "between atomics in one L2 channel")

    dispatch_id_cycles: float = within(
        0.1, 16, "cycles", "a dispatcher passing any die's workgroup"
    )
    dispatch_wave_cycles: float = within(0.25, 16, "cycles", "a die's dispatch time per wave")
    dispatch_latency_cycles: int = within(0, 4000, "cycles", "a free slot to its next first issue")
    launch_us: float = within(0, 50, "us", "fixed time of a launch, round its waves")
    launch_interval_us: float = within(0, 50, "us", "the host's time to queue a launch")
    event_us: float = within(0, 50, "us", "added by a pair of events")
    event_floor_us: float = within(0, 50, "us", "least reading of a pair of events")
    synchronize_us: float = within(0, 200, "us", "the end of work to the waking of the host")
    late_event_us: float = within(0, 200, "us", "extra time of an event straight after a wait")
    profiled_launch_us: float = within(0, 10, "us", "what a profiler adds to a kernel's waves")
    copy_efficiency: float = within(0.3, 1, "share", "of HBM's speed, in a device copy")
    host_copy_us: float = within(0, 200, "us", "fixed time of a copy to or from the host")
    host_copy_gbps: float = within(1, 1000, "GB/s", "a copy to or from the host, each way")
    staged_copy_bytes: int = within(0, GIB, "bytes", "largest pageable copy that the host stages")
    staged_copy_us: float = within(0, 200, "us", "fixed time of such a copy")
    staged_copy_gbps: float = within(0.5, 100, "GB/s", "rate of such a copy")
    first_launch_us: float = within(0, 5000, "us", "lazy code loading at a program's first launch")

    # Slowdown under load = 1 + max(0, sum of weight * activity - headroom).
    power_valu: float = within(0, 2, "slowdown", "weight of all vector lanes busy at 32 bits")
    power_matrix: float = within(0, 2, "slowdown", "weight of all matrix cores busy")
    power_f16: float = within(0, 2, "slowdown", "added to that while their inputs are f16")
    power_f8f6f4: float = within(0, 2, "slowdown", "added to that in f8f6f4 instructions")
    power_lds: float = within(0, 2, "slowdown", "weight of all LDS busy")
    power_l1: float = within(0, 2, "slowdown", "weight of all vector L1s busy")
    power_fabric: float = within(0, 2, "slowdown", "weight of all Infinity Cache channels busy")
    power_headroom: float = within(0, 2, "slowdown", "load that the peak clock can carry")
    power_response_ms: float = within(0.001, 1000, "ms", "time constant of the clock's response")

    def __post_init__(self) -> None:
        if self.arch not in ARCHITECTURES:
            hint = suggestion(self.arch, ARCHITECTURES)
            raise ConfigError(f"unknown gpu.arch {self.arch!r}; {hint}")
        if not isinstance(self.calibrated, bool):
            raise ConfigError(f"gpu.calibrated must be true or false, not {self.calibrated!r}")
        for name, parameter in GPU_PARAMETERS.items():
            object.__setattr__(self, name, parameter.check(name, getattr(self, name)))
        for name, policy in GPU_POLICIES.items():
            object.__setattr__(self, name, policy.check(name, getattr(self, name)))
        for name in sorted(GPU_PARAMETERS, key=lambda name: not name.endswith("_ways")):
            if (step := self.step_of(name)) and (value := getattr(self, name)) % step:
                raise ConfigError(f"gpu.{name} must be a multiple of {step}, not {value}")

    @property
    def compute_units(self) -> int:
        return self.xcds * self.cus_per_xcd

    @property
    def snoop_banks(self) -> float:
        """The filter is built to cover the L2s, with a bank for each 256 KiB."""
        return self.xcds * self.l2_bytes / (256 * KIB)

    @property
    def timed(self) -> bool:
        """Whether the timing model covers this architecture."""
        return self.arch != "gfx1251"

    def cache_shape(self, cache: str) -> tuple[int, int]:
        """The bytes and ways of one of CACHES."""
        return getattr(self, f"{cache}_bytes"), getattr(self, f"{cache}_ways")

    def replace(self, **changes: Any) -> "GpuConfig":
        """Measurements do not back a changed chip, unless `calibrated` is among the changes."""
        known = vars(self)
        for key in changes:
            if key not in known:
                raise ConfigError(f"unknown GPU parameter {key!r}; {suggestion(key, known)}")
        changed = GpuConfig(**known | changes)
        if "calibrated" in changes or changed.is_same_chip(self):
            return changed
        return dataclasses.replace(changed, calibrated=False)

    def is_same_chip(self, other: "GpuConfig") -> bool:
        names = ("arch", *GPU_PARAMETERS, *GPU_POLICIES)
        return all(getattr(self, name) == getattr(other, name) for name in names)

    def step_of(self, name: str) -> int | None:
        """A parameter's values are multiples of this. None if it takes fractions."""
        cache, _, quantity = name.rpartition("_")
        if cache in CACHES and quantity == "bytes":
            return self.cache_shape(cache)[1] * LINE_BYTES
        if name == "tlb_entries":
            return TLB_STEP
        return 1 if GPU_PARAMETERS[name].type is int else None

    def to_dict(self) -> dict[str, Any]:
        """A policy's file is given with the digest of its text."""
        return {
            name: value.stored if isinstance(value, PolicyFile) else value
            for name, value in vars(self).items()
        }


GPU_PARAMETERS = {
    field.name: GpuParameter(**field.metadata, type=int if field.type is int else float)
    for field in dataclasses.fields(GpuConfig)
    if field.metadata
}
