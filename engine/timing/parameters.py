"""A GPU's parameters as compiled code reads them, with every time in cycles.

`NAME_ns` becomes `NAME_cycles`. A rate, `NAME_gbps` or `NAME_bytes_per_cycle`, becomes `NAME_pace`:
the cycles that a byte takes. Other parameters keep their names.
"""

import re

from engine.gpu import GPU_PARAMETERS, GpuConfig


def _field(name: str) -> str:
    return re.sub("_(gbps|bytes_per_cycle)$", "_pace", re.sub("_ns$", "_cycles", name))


FIELDS = {
    _field(name): parameter.type if _field(name) == name else float
    for name, parameter in GPU_PARAMETERS.items()
}


def field_values(gpu: GpuConfig) -> dict[str, float]:
    ghz, values = gpu.clock_mhz / 1000, {}
    for name, parameter in GPU_PARAMETERS.items():
        value = getattr(gpu, name)
        if name.endswith("_ns"):
            value *= ghz
        elif name.endswith("_gbps"):
            value = ghz * (getattr(gpu, parameter.shared_by) if parameter.shared_by else 1) / value
        elif name.endswith("_bytes_per_cycle"):
            value = 1 / value
        values[_field(name)] = value
    return values
