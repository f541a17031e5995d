"""GPU architectures by name and by ELF machine number."""

from collections.abc import Iterable

from engine.errors import WrongTargetError

DEFAULT_ARCH = "gfx942"

_MACHINES = {
    0x2C: "gfx900",
    0x2F: "gfx906",
    0x30: "gfx908",
    0x33: "gfx1010",
    0x36: "gfx1030",
    0x3F: "gfx90a",
    0x40: "gfx940",
    0x41: "gfx1100",
    0x43: "gfx1150",
    0x46: "gfx1101",
    0x47: "gfx1102",
    0x48: "gfx1200",
    0x49: "gfx1250",
    0x4A: "gfx1151",
    0x4B: "gfx941",
    0x4C: "gfx942",
    0x4E: "gfx1201",
    0x4F: "gfx950",
    0x5A: "gfx1251",
    0x5F: "gfx9-4-generic",
}
_GENERIC_FAMILIES = {"gfx9-4-generic": ("gfx942", "gfx950")}


def machine_name(elf_flags: int) -> str:
    machine = elf_flags & 0xFF
    return _MACHINES.get(machine, f"AMDGPU machine {machine:#x}")


def processor_of(target_id: str) -> str:
    """gfx942, from an id such as `hipv4-amdgcn-amd-amdhsa--gfx942:xnack-`."""
    triple_and_processor = target_id.partition(":")[0]
    return triple_and_processor.partition("amdhsa-")[2].lstrip("-")


def runs_on(built_for: str, arch: str) -> bool:
    return built_for == arch or arch in _GENERIC_FAMILIES.get(built_for, ())


def concrete_arch(built_for: str) -> str:
    """The oldest architecture that runs code built for a target that may be generic."""
    return _GENERIC_FAMILIES.get(built_for, (built_for,))[0]


def wrong_target(built_for: Iterable[str], arch: str) -> WrongTargetError:
    return WrongTargetError(
        f"wrong target: the code was built for {', '.join(sorted(set(built_for)))}, "
        f"but the GPU is {arch}; build it with --offload-arch={arch}"
    )
