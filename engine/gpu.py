"""The parameters of a GPU, and reading them from its YAML file."""

import contextlib
import dataclasses
import functools
import numbers
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from engine.errors import ConfigError
from engine.spelling import parse_quantity, suggestion

GPU_FOLDER = Path(__file__).parent / "gpus"
ARCHITECTURES = ("gfx942", "gfx950", "gfx1251")
LINE_BYTES = 128
TLB_WAYS = 16
CACHES = ("scalar_cache", "l1", "l2", "infinity_cache")
KIB, MIB, GIB = 2**10, 2**20, 2**30


@dataclass(frozen=True)
class Parameter:
    """A numeric GPU parameter. `low` and `high` are its physical bounds."""

    unit: str
    meaning: str
    low: float
    high: float
    type: type

    def check(self, name: str, value: Any) -> Any:
        if isinstance(value, str):
            with contextlib.suppress(ValueError):
                value = float(parse_quantity(value))
        if isinstance(value, bool) or not isinstance(value, numbers.Real):
            raise ConfigError(f"gpu.{name} must be a number ({self.unit}), not {value!r}")
        if not self.low <= float(value) <= self.high:
            raise ConfigError(
                f"gpu.{name} must be from {self.low} to {self.high} {self.unit}, not {value}"
            )
        if self.type(value) != value:
            raise ConfigError(f"gpu.{name} must be a whole number, not {value}")
        return self.type(value)


def _within(low: float, high: float, unit: str, meaning: str) -> Any:
    return dataclasses.field(metadata=dict(unit=unit, meaning=meaning, low=low, high=high))


@dataclass(frozen=True)
class GpuConfig:
    """One GPU. Cycles follow the shader clock; figures in ns or GB/s do not."""

    name: str
    arch: str
    calibrated: bool

    clock_mhz: float = _within(100, 10_000, "MHz", "peak shader clock")
    xcds: int = _within(1, 32, "dies", "compute dies, each with an L2 and a dispatcher")
    cus_per_xcd: int = _within(1, 256, "CUs", "active compute units of a die")
    waves_per_simd: int = _within(1, 8, "waves", "wave slots of a SIMD")
    vgprs_per_simd: int = _within(64, 4096, "registers", "vector registers per SIMD lane")
    sgprs_per_simd: int = _within(128, 4096, "registers", "scalar registers of a SIMD")
    barriers_per_cu: int = _within(1, 32, "workgroups", "resident multi-wave workgroups")

    branch_cycles: int = _within(4, 64, "cycles", "a taken branch to the next issue")
    refetch_cycles: int = _within(0, 64, "cycles", "first to second 32-byte fetch after a branch")
    sgpr_write_cycles: int = _within(4, 32, "cycles", "a VALU write of an SGPR to a scalar issue")
    transcendental_cycles: int = _within(4, 32, "cycles", "VALU time of exp, log, rcp and the like")
    integer_multiply_cycles: int = _within(4, 16, "cycles", "VALU time of a 32-bit multiply")
    barrier_cycles: int = _within(4, 128, "cycles", "the last arrival at a barrier to the release")

    lds_bytes: int = _within(KIB, MIB, "bytes", "LDS of a CU")
    lds_granule_bytes: int = _within(4, 4096, "bytes", "LDS allocation step")
    lds_banks: int = _within(8, 64, "banks", "4-byte LDS banks")
    lds_latency_cycles: int = _within(8, 256, "cycles", "LDS access, less its bank cycles")
    lds_issue_cycles: float = _within(0, 8, "cycles", "LDS time of any instruction, added to banks")

    scalar_cache_bytes: int = _within(2 * KIB, 16 * MIB, "bytes", "scalar cache of two CUs")
    scalar_cache_ways: int = _within(16, 64, "ways", "scalar cache associativity")
    scalar_latency_cycles: int = _within(8, 256, "cycles", "scalar load that hits")
    scalar_miss_cycles: int = _within(16, 512, "cycles", "extra time of a scalar load from L2")

    l1_bytes: int = _within(2 * KIB, 16 * MIB, "bytes", "vector L1 of a CU")
    l1_ways: int = _within(16, 64, "ways", "vector L1 associativity")
    l1_latency_cycles: int = _within(16, 512, "cycles", "vector load that hits, less its data time")
    l1_bytes_per_cycle: float = _within(16, 256, "bytes/cycle", "data path from L1 to registers")
    l1_lookup_cycles: float = _within(0.25, 8, "cycles", "tag lookup in one of the four L1 banks")
    l1_fill_bytes_per_cycle: float = _within(16, 256, "bytes/cycle", "path between an L1 and L2")
    l1_outstanding_misses: int = _within(8, 512, "lines", "line fills in flight per CU")
    l1_queue_cycles: int = _within(16, 4096, "cycles", "accesses that can wait for a busy L1")
    l1_miss_cycles: int = _within(16, 512, "cycles", "extra time of a vector load from L2")

    l2_bytes: int = _within(2 * KIB, GIB, "bytes", "L2 of a die")
    l2_ways: int = _within(16, 64, "ways", "L2 associativity")
    l2_channels: int = _within(1, 64, "channels", "L2 channels of a die")
    l2_read_bytes_per_cycle: float = _within(16, 256, "bytes/cycle", "reads of an L2 channel")
    l2_write_bytes_per_cycle: float = _within(8, 256, "bytes/cycle", "writes of an L2 channel")

    fabric_read_gbps: float = _within(50, 10_000, "GB/s", "reads of a die from the fabric")
    fabric_write_gbps: float = _within(50, 10_000, "GB/s", "writes of a die to the fabric")
    probe_ns: float = _within(0, 20, "ns", "a die giving up a line that another has written")
    tlb_entries: int = _within(16, 1024, "pages", "2 MiB pages that a die translates at once")
    tlb_miss_ns: float = _within(0, 1000, "ns", "extra time of an access to any other page")
    memory_channels: int = _within(1, 512, "channels", "Infinity Cache and HBM channels")
    infinity_cache_bytes: int = _within(2 * KIB, 4 * GIB, "bytes", "memory-side cache")
    infinity_cache_ways: int = _within(16, 64, "ways", "Infinity Cache associativity")
    infinity_cache_gbps: float = _within(500, 100_000, "GB/s", "all Infinity Cache channels")
    infinity_cache_refill_cost: float = _within(
        0, 1, "accesses", "its work for a move to or from HBM"
    )
    l2_miss_ns: float = _within(10, 1000, "ns", "extra time of a load from the Infinity Cache")
    hbm_bytes: int = _within(MIB, 1024 * GIB, "bytes", "device memory")
    hbm_gbps: float = _within(100, 50_000, "GB/s", "sustained bandwidth of all HBM channels")
    infinity_cache_miss_ns: float = _within(10, 1000, "ns", "extra time of a load from HBM")
    atomic_line_ns: float = _within(0.5, 100, "ns", "between atomics on one 64-byte sector")
    atomic_channel_ns: float = _within(0.1, 100, "ns", "between atomics in one memory channel")

    dispatch_workgroup_cycles: float = _within(1, 128, "cycles", "least gap of a die's workgroups")
    dispatch_wave_cycles: float = _within(0.25, 16, "cycles", "a die's dispatch time per wave")
    dispatch_latency_cycles: int = _within(0, 4000, "cycles", "a free slot to its next first issue")
    launch_us: float = _within(0, 50, "us", "fixed time of a launch, round its waves")
    launch_interval_us: float = _within(0, 50, "us", "least time of a queued launch")
    event_us: float = _within(0, 50, "us", "added by a pair of events")
    event_floor_us: float = _within(0, 50, "us", "least reading of a pair of events")
    synchronize_us: float = _within(0, 200, "us", "a host wait between queued work")
    first_launch_us: float = _within(0, 5000, "us", "lazy code loading at a program's first launch")

    # Slowdown under load = 1 + max(0, sum of weight * activity - headroom).
    power_valu: float = _within(0, 2, "slowdown", "weight of all vector lanes busy at 32 bits")
    power_matrix: float = _within(0, 2, "slowdown", "weight of all matrix cores busy")
    power_lds: float = _within(0, 2, "slowdown", "weight of all LDS busy")
    power_l1: float = _within(0, 2, "slowdown", "weight of all vector L1s busy")
    power_fabric: float = _within(0, 2, "slowdown", "weight of all Infinity Cache channels busy")
    power_headroom: float = _within(0, 2, "slowdown", "load that the peak clock can carry")
    power_response_ms: float = _within(0.001, 1000, "ms", "time constant of the clock's response")

    def __post_init__(self) -> None:
        if self.arch not in ARCHITECTURES:
            hint = suggestion(self.arch, ARCHITECTURES)
            raise ConfigError(f"unknown gpu.arch {self.arch!r}; {hint}")
        if not isinstance(self.calibrated, bool):
            raise ConfigError(f"gpu.calibrated must be true or false, not {self.calibrated!r}")
        for name, parameter in GPU_PARAMETERS.items():
            object.__setattr__(self, name, parameter.check(name, getattr(self, name)))
        if self.tlb_entries % TLB_WAYS:
            raise ConfigError(
                f"gpu.tlb_entries must be a multiple of {TLB_WAYS}, not {self.tlb_entries}"
            )
        for cache in CACHES:
            size, ways = self.cache_shape(cache)
            if ways % 16:
                raise ConfigError(f"gpu.{cache}_ways must be 16, 32, 48 or 64, not {ways}")
            if size % (ways * LINE_BYTES):
                raise ConfigError(
                    f"gpu.{cache}_bytes must be a multiple of {ways * LINE_BYTES} "
                    f"({ways} ways of {LINE_BYTES}-byte lines), not {size}"
                )

    @property
    def compute_units(self) -> int:
        return self.xcds * self.cus_per_xcd

    @property
    def timed(self) -> bool:
        """Whether the timing model covers this architecture."""
        return self.arch != "gfx1251"

    def cache_shape(self, cache: str) -> tuple[int, int]:
        """The bytes and ways of one of CACHES."""
        return getattr(self, f"{cache}_bytes"), getattr(self, f"{cache}_ways")

    def replace(self, **changes: Any) -> "GpuConfig":
        return _from_values(self.to_dict() | changes)

    def to_dict(self) -> dict[str, Any]:
        return dict(vars(self))


GPU_PARAMETERS = {
    field.name: Parameter(**field.metadata, type=int if field.type is int else float)
    for field in dataclasses.fields(GpuConfig)
    if field.metadata
}


def gpu_names() -> list[str]:
    return sorted(path.stem for path in GPU_FOLDER.glob("*.yaml"))


def load_gpu(gpu: "str | os.PathLike[str] | Mapping[str, Any] | GpuConfig") -> GpuConfig:
    """A shipped GPU by name, or one from a YAML file or its contents.

    The key `base` names a shipped GPU that supplies the values left out.
    """
    if isinstance(gpu, GpuConfig):
        return gpu
    if isinstance(gpu, Mapping):
        values = dict(gpu)
        base = values.pop("base", None)
        return _from_values(values) if base is None else _shipped(str(base)).replace(**values)
    path = Path(gpu)
    return _read(path) if path.suffix.lower() in (".yaml", ".yml") else _shipped(str(gpu))


@functools.cache
def _shipped(name: str) -> GpuConfig:
    if name.lower() in gpu_names():
        return _read(GPU_FOLDER / f"{name.lower()}.yaml")
    if of_arch := [each for each in gpu_names() if _shipped(each).arch == name.lower()]:
        raise ConfigError(f"{name} is an architecture, not a GPU; name {' or '.join(of_arch)}")
    raise ConfigError(f"unknown GPU {name!r}; {suggestion(name, gpu_names())}")


def _read(path: Path) -> GpuConfig:
    try:
        values = yaml.safe_load(path.read_bytes())
    except (OSError, yaml.YAMLError) as error:
        raise ConfigError(f"cannot read the GPU file {path}: {error}") from None
    if not isinstance(values, dict):
        raise ConfigError(f"the GPU file {path} must hold `parameter: value` lines")
    return load_gpu({"name": path.stem} | values)


def _from_values(values: dict[str, Any]) -> GpuConfig:
    known = [field.name for field in dataclasses.fields(GpuConfig)]
    for key in values:
        if key not in known:
            raise ConfigError(f"unknown GPU parameter {key!r}; {suggestion(key, known)}")
    if missing := [key for key in known if key not in values]:
        raise ConfigError(
            f"the GPU lacks {', '.join(missing)}; `base: mi300x` would take them from that GPU"
        )
    return GpuConfig(**values)
