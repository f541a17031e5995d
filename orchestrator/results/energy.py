"""An estimate of energy, from the power model's activity. No measurement backs it."""

from collections.abc import Mapping
from typing import Any

import engine
from orchestrator.results.table import Row

ACTIVITY = "power_utilization"


def power_limit_w(gpu: Mapping[str, Any], assumed: Mapping[str, Any]) -> float | None:
    """That of the nearest shipped GPU. As in the model, it scales with CUs and with the clock."""
    rated = [name for name in engine.gpu_names() if assumed.get(f"{name}_watts")]
    kin = [each for each in map(engine.load_gpu, rated) if each.arch == gpu.get("arch")]
    if not kin:
        return None
    stock = min(kin, key=lambda each: (each.name != gpu["name"], abs(each.xcds - gpu["xcds"])))
    cycles = gpu["xcds"] * gpu["cus_per_xcd"] * gpu["clock_mhz"]
    return assumed[f"{stock.name}_watts"] * cycles / (stock.compute_units * stock.clock_mhz)


def energy_mj(row: Row, limit_w: float | None, assumed: Mapping[str, Any]) -> float | None:
    if limit_w is None or row.get(ACTIVITY) is None:
        return None
    idle = assumed["idle_share"]
    return row["sim_ms"] * limit_w * (idle + (1 - idle) * row[ACTIVITY])
