"""Which chips a solution is for."""

import re
from collections.abc import Sequence

from experiments.gemm.library.predicate import TRUE, Predicate, all_of, any_of, predicate

_GFX950_BASE = 0x75A0
_GFX950_CHIPS = (_GFX950_BASE, 0x75B0, 0x75A2, 0x75B2, 0x75A3, 0x75B3, 0x75A8, 0x75B8)
_CHIPS_BY_GPU = {"mi300a": 0x74A0, "mi300x": 0x74A1, "mi325x": 0x74A5, "mi355x": 0x75A3}


def hardware_predicate(arch: str | None, cu_count: int | None, devices: Sequence[str]) -> Predicate:
    if arch is None:
        return TRUE
    members = [predicate("Processor", arch)]
    if cu_count:
        members.append(predicate("CUCount", cu_count))
    if arch == "gfx950":
        chips = [chip for chip in dict.fromkeys(map(_chip_of, devices)) if chip in _GFX950_CHIPS]
        if chips:
            members.append(any_of(predicate("PciChipId", chip) for chip in chips))
    return predicate("AMDGPU", all_of(members))


def _chip_of(device: str) -> int:
    match = re.fullmatch(r"Device ([0-9a-fA-F]{4})", device.strip())
    if not match:
        raise ValueError(f"DeviceNames: '{device}' does not have the form 'Device 75a0'")
    return int(match[1], 16)


def default_chip(gpu_name: str, arch: str) -> int:
    """The PCI id of a shipped GPU. Any other counts as the first chip of its architecture."""
    return _CHIPS_BY_GPU.get(gpu_name, _GFX950_BASE if arch == "gfx950" else 0x74A0)


def chip_accepts(chip: int, built_for: int) -> bool:
    return chip == built_for or (built_for == _GFX950_BASE and chip in _GFX950_CHIPS)
