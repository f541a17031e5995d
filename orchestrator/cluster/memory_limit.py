"""How much memory a batch system or a container lets this process's job have."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_CGROUPS = Path("/sys/fs/cgroup")
_MEMBERSHIP = Path("/proc/self/cgroup")


def memory_limit_bytes() -> int | None:
    """Ray sees a container's limit, but neither Slurm's nor that of a group further down."""
    return min([*_slurm_limits(), *_cgroup_limits()], default=None)


def _slurm_limits() -> Iterator[int]:
    """Slurm may enforce these by polling, with no control group."""

    def number(name: str) -> int:
        text = os.environ.get(f"SLURM_{name}", "")
        return int(text) if text.isdecimal() else 0

    if mebibytes := number("MEM_PER_NODE") or number("MEM_PER_CPU") * number("CPUS_ON_NODE"):
        yield mebibytes * 2**20


def _cgroup_limits() -> Iterator[int]:
    with suppress(OSError):
        for line in _MEMBERSHIP.read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            if controllers not in ("", "memory"):
                continue
            name = "memory.limit_in_bytes" if controllers else "memory.max"
            for folder in (Path(group), *Path(group).parents):
                with suppress(OSError, ValueError):  # no such file, or `max`
                    yield int(Path(f"{_CGROUPS / controllers}{folder}", name).read_text())
