"""From what the model counted for each instruction to the sums of a launch."""

import numpy as np

from engine.emulator.launch import Launch
from engine.profile.counters import LIMITED_BY
from engine.profile.formulas import Totals
from engine.timing.chip import Tally
from engine.timing.records import VM_RING, Inputs, Unit

_MIX = {
    "valu": [Unit.VALU],
    "matrix": [Unit.MATRIX],
    "salu": [Unit.SALU],
    "branch": [Unit.BRANCH],
    "smem": [Unit.SMEM],
    "vmem": [Unit.VMEM],
    "lds": [Unit.LDS],
    "other": [Unit.NOP, Unit.WAIT, Unit.BARRIER],
}


def totals_of(tally: Tally, operations: np.ndarray, launch: Launch) -> Totals:
    """Named sums, which add up over launches."""
    totals = tally.totals()
    units = operations["unit"]
    executed = np.bincount(units, tally.issues * operations["length"], len(Unit)).tolist()
    for name, members in _MIX.items():
        totals[f"{name}_instructions"] = sum(executed[unit] for unit in members)
    waits_for_memory = (units == Unit.WAIT) & (operations["vm_count"] < VM_RING - 1)
    causes = np.where(waits_for_memory, Unit.VMEM, units)
    stalls = np.bincount(causes, tally.stall_cycles, len(Unit)).tolist()
    totals["stall_memory_cycles"] = stalls[Unit.VMEM]
    totals["stall_lds_scalar_cycles"] = stalls[Unit.WAIT] + stalls[Unit.LDS] + stalls[Unit.SMEM]
    totals["stall_alu_cycles"] = stalls[Unit.VALU] + stalls[Unit.MATRIX] + stalls[Unit.SALU]
    totals["stall_barrier_cycles"] = stalls[Unit.BARRIER]
    totals["stall_branch_cycles"] = stalls[Unit.BRANCH] + stalls[Unit.NOP]
    totals["valu_cycles"] = float(tally.issues @ (operations["cycles"] * (units == Unit.VALU)))
    busy = np.bincount(operations["inputs"], tally.issues * operations["busy_cycles"], len(Inputs))
    _, totals["f16_cycles"], totals["f8f6f4_cycles"] = by_inputs = busy.tolist()
    totals["matrix_cycles"] = sum(by_inputs)
    totals["issue_cycles"] = float(tally.issues @ operations["cycles"])
    used_cus = min(launch.groups * launch.occupancy.groups_per_cu / launch.capacity, 1)
    totals["used_cu_cycles"] = used_cus * totals["cycles"]
    totals["occupancy_cycles"] = launch.occupancy.waves_per_simd * totals["cycles"]
    totals[LIMITED_BY + launch.occupancy.limiter] = totals["cycles"]
    return totals


def executions_of(issues: np.ndarray, operations: np.ndarray) -> np.ndarray:
    """An issue of a run executes each instruction in it."""
    ends = np.arange(len(issues)) + operations["length"]
    return np.cumsum(issues - np.bincount(ends, issues, len(issues))[: len(issues)]).round(3)
