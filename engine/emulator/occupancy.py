"""How many workgroups a compute unit can hold."""

from dataclasses import dataclass

from engine.gpu import SIMDS, GpuConfig
from engine.loader import KernelInfo
from engine.support.integers import divide_up, round_up

_SGPR_GRANULE = 16


@dataclass(frozen=True)
class Occupancy:
    groups_per_cu: int
    waves_per_group: int
    limiter: str

    @property
    def waves_per_simd(self) -> float:
        return self.groups_per_cu * self.waves_per_group / SIMDS


def occupancy(gpu: GpuConfig, kernel: KernelInfo, threads: int, lds_bytes: int) -> Occupancy:
    groups = group_limits(gpu, kernel, threads, lds_bytes)
    limiter = min(groups, key=groups.__getitem__)
    return Occupancy(groups[limiter], divide_up(threads, kernel.wave_size), limiter)


def group_limits(
    gpu: GpuConfig, kernel: KernelInfo, threads: int, lds_bytes: int
) -> dict[str, int]:
    """The workgroups that each resource of a CU has room for."""
    waves = divide_up(threads, kernel.wave_size)
    waves_per_simd = {
        "waves": gpu.waves_per_simd,
        "vgprs": gpu.vgprs_per_simd // kernel.vgprs,
        "sgprs": gpu.sgprs_per_simd // round_up(max(kernel.sgprs, 1), _SGPR_GRANULE),
    }
    groups = {limiter: count * SIMDS // waves for limiter, count in waves_per_simd.items()}
    if lds_bytes:
        groups["lds"] = gpu.lds_bytes // round_up(lds_bytes, gpu.lds_granule_bytes)
    if waves > 1:
        groups["barriers"] = gpu.barriers_per_cu
    return groups
