"""Bringing GPUs that earlier releases described up to date.

A parameter whose meaning changes takes a new name, and no name is used twice. So one table serves
files of every version, as well as overrides and calibration recipes, which have none.
"""

import warnings
from collections.abc import Mapping
from typing import Any

from engine.errors import ConfigError, GpuFileWarning

VERSION = 2
"""Goes up with each release that adds, renames or retires a parameter."""
RENAMED = {"atomic_channel_ns": "atomic_issue_ns"}
RETIRED = {
    "dispatch_workgroup_cycles": "a die takes dispatch_id_cycles for each workgroup of the chip",
    "probe_ns": "probes now queue in the snoop filter, and take snoop_ns there",
    "infinity_cache_refill_cost": "moves to and from HBM no longer take from infinity_cache_gbps",
}
"""What became of each parameter that has lost its meaning."""


def current_name(name: str) -> str | None:
    """None, with a warning, for a parameter that has lost its meaning."""
    while name in RENAMED:
        name = RENAMED[name]
    if name in RETIRED:
        note(f"gpu.{name} has lost its meaning and is ignored: {RETIRED[name]}")
        return None
    return name


def migrate(values: Mapping[str, Any]) -> dict[str, Any]:
    """The same GPU under today's names, without its version."""
    version = values.get("version", VERSION)
    if isinstance(version, bool) or not isinstance(version, int):
        raise ConfigError(f"gpu.version must be a whole number, not {version!r}")
    if version > VERSION:
        raise ConfigError(
            f"the GPU has format version {version}, and this wavesweep reads up to version "
            f"{VERSION}. Upgrade wavesweep."
        )
    names = {key: current_name(str(key)) for key in values if key != "version"}
    return {name: values[key] for key, name in names.items() if name}


def note(message: str) -> None:
    warnings.warn(message, GpuFileWarning, stacklevel=1)
