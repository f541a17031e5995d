"""From what the model counted for each instruction to the sums of a launch."""

import functools

import numpy as np

from engine.emulator.launch import Launch
from engine.profile.counters import LIMITED_BY
from engine.profile.formulas import Totals
from engine.timing.records import OPERATION, VM_RING, Inputs, Unit
from engine.timing.tally import Tally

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
_STALLS = {
    "memory": [Unit.VMEM],
    "lds_scalar": [Unit.WAIT, Unit.LDS, Unit.SMEM],
    "alu": [Unit.VALU, Unit.MATRIX, Unit.SALU],
    "barrier": [Unit.BARRIER],
    "branch": [Unit.BRANCH, Unit.NOP],
}


@functools.lru_cache(256)
def _weights(operation_bytes: bytes) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The sums' names, a kind for each of a tally's counts, and what each kind adds to each sum."""
    operations, kinds = np.unique(np.frombuffer(operation_bytes, OPERATION), return_inverse=True)
    units, busy, inputs = operations["unit"], operations["busy_cycles"], operations["inputs"]
    for_an_issue = {
        **{
            f"{name}_instructions": operations["length"] * np.isin(units, members)
            for name, members in _MIX.items()
        },
        "valu_cycles": operations["cycles"] * (units == Unit.VALU),
        "f16_cycles": busy * (inputs == Inputs.F16),
        "f8f6f4_cycles": busy * (inputs == Inputs.F8F6F4),
        "matrix_cycles": busy,
        "issue_cycles": operations["cycles"],
    }
    waits_for_memory = (units == Unit.WAIT) & (operations["vm_count"] < VM_RING - 1)
    causes = np.where(waits_for_memory, Unit.VMEM, units)
    for_a_stall = {f"stall_{name}_cycles": np.isin(causes, each) for name, each in _STALLS.items()}
    names = [*for_an_issue, *for_a_stall]
    weights = np.zeros((len(names), len(operations), 2))
    weights[: len(for_an_issue), :, 0] = list(for_an_issue.values())
    weights[len(for_an_issue) :, :, 1] = list(for_a_stall.values())
    return names, (2 * kinds[:, None] + [0, 1]).ravel(), weights.reshape(len(names), -1)


def totals_of(tally: Tally, operations: np.ndarray, launch: Launch) -> Totals:
    """Named sums, which add up over launches."""
    totals = tally.totals()
    names, kinds, weights = _weights(operations.tobytes())
    sums = weights @ np.bincount(kinds, tally.issues_and_stalls)
    totals.update(zip(names, sums.tolist(), strict=True))
    used_cus = min(launch.groups * launch.occupancy.groups_per_cu / launch.capacity, 1)
    totals["used_cu_cycles"] = used_cus * totals["cycles"]
    totals["occupancy_cycles"] = launch.occupancy.waves_per_simd * totals["cycles"]
    totals[LIMITED_BY + launch.occupancy.limiter] = totals["cycles"]
    return totals


def executions_of(issues: np.ndarray, operations: np.ndarray) -> np.ndarray:
    """An issue of a run executes each instruction in it."""
    ends = np.arange(len(issues)) + operations["length"]
    return np.cumsum(issues - np.bincount(ends, issues, len(issues))[: len(issues)]).round(3)
