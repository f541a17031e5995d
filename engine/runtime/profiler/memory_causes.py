"""What may make a kernel's accesses slow."""

from collections.abc import Iterator

import numpy as np

from engine.isa.instruction import Encoding
from engine.runtime.profiler.costs import Costs
from engine.runtime.profiler.rehearsal import Change
from engine.runtime.profiler.suspects import Suspect, cheapened, remedied, suspect, with_field
from engine.sampling.control_flow import ControlFlow
from engine.timing.meter.records import Remedy
from engine.timing.records import LGKM_RING, VM_RING, Fence, Reach, Unit

_POOR_COALESCING, _MANY_REPEATS = 0.65, 0.4


def _in_scratch(costs: Costs) -> np.ndarray:
    return np.array([item.encoding == Encoding.SCRATCH for item in costs.instructions])


def _mean(costs: Costs, name: str, members: np.ndarray) -> float:
    return costs.rate(name, "accesses", members) or 0.0


def bank_conflicts(costs: Costs) -> Iterator[Suspect]:
    plain = costs.named("ds_read", "ds_write", "flat_load", "flat_store")
    for is_plain in (True, False):
        for members in costs.by_line((costs.sums["conflict_cycles"] > 0) & (plain == is_plain)):
            slowdown = f"{costs.conflict_factor(members):.3g} times as long"
            cause, text = (
                "bank-conflicts",
                (
                    f"Lanes meet in the same LDS banks, so these accesses take {slowdown}. Pad the "
                    "rows or swizzle the index, so that neighbouring lanes use different banks."
                ),
            )
            if not is_plain:
                cause, text = (
                    "lds-atomics",
                    (
                        f"Lanes' atomics meet on the same LDS words or banks, and take {slowdown}. "
                        "Keep several copies of the counters, or reduce within the wave first."
                    ),
                )
            change = Change(remedied(costs, members, Remedy.NO_CONFLICTS))
            yield suspect(costs, cause, members, text, change)


def uncoalesced(costs: Costs) -> Iterator[Suspect]:
    is_poor = costs.sums["needed_lines"] < _POOR_COALESCING * costs.sums["lines"]
    is_load = costs.named("load")
    for members in costs.by_line(is_poor & ~costs.named("atomic") & ~_in_scratch(costs)):
        kind = "load" if is_load[members].all() else "access" if is_load[members].any() else "store"
        lines, needed = (_mean(costs, name, members) for name in ("lines", "needed_lines"))
        text = (
            f"Each {kind} of a wave asks for {lines:.3g} cache lines where {needed:.3g} would do. "
            "Give neighbouring lanes neighbouring addresses, or transpose through LDS."
        )
        change = Change(remedied(costs, members, Remedy.COALESCED))
        yield suspect(costs, "uncoalesced", members, text, change)


def contended_atomics(costs: Costs) -> Iterator[Suspect]:
    for members in costs.by_line(costs.sums["atomics"] > 0):
        text = (
            f"Each atomic takes {costs.rate('atomic_cycles', 'atomics', members):,.0f} cycles, "
            "as it queues behind others. Combine values in the wave or in LDS first, or spread "
            "them over more addresses."
        )
        change = Change(remedied(costs, members, Remedy.UNCONTENDED))
        yield suspect(costs, "atomics", members, text, change)


def scratch(costs: Costs) -> Iterator[Suspect]:
    """Spills are strewn over a kernel, and go together."""
    if lines := costs.by_line(_in_scratch(costs)):
        members, kernel = np.concatenate(lines), costs.launch.kernel
        text = (
            f"Each lane keeps {kernel.scratch_bytes:,} bytes in scratch memory, used most here: "
            "spilled registers, or an array whose index is not constant. Loosen the launch "
            "bounds, keep fewer values alive, or unroll the loops over the array."
        )
        change = Change(remedied(costs, members, Remedy.DROPPED), cheapened(costs, members, 0))
        worst = max(lines, key=lambda line: costs.shares[line].sum())
        yield Suspect("scratch", int(worst[0]), text, costs.shares[members].sum(), change)


def fences(costs: Costs) -> Iterator[Suspect]:
    for members in costs.by_line(costs.operations["fence"] != Fence.NONE):
        text = (
            "This fence writes L2 back and empties L1. Use it less often, or at the scope of the "
            "workgroup."
        )
        change = Change(operations=with_field(costs, members, "fence", Fence.NONE))
        yield suspect(costs, "fence", members, text, change)


def uncached(costs: Costs) -> Iterator[Suspect]:
    skips_caches = costs.operations["reach"][:-1] == Reach.FABRIC
    for members in costs.by_line(skips_caches & costs.named("load", "store")):
        text = (
            "These accesses are volatile or coherent across the device, so they go past L1 and "
            "L2. Use plain ones for data that no other workgroup changes meanwhile."
        )
        change = Change(operations=with_field(costs, members, "reach", Reach.L1))
        yield suspect(costs, "uncached", members, text, change)


def rereads(costs: Costs) -> Iterator[Suspect]:
    repeats = costs.sums["repeats"] > _MANY_REPEATS * costs.sums["accesses"]
    may_be_kept = costs.operations["reach"][:-1] != Reach.FABRIC
    for members in costs.by_line(repeats & may_be_kept & ~_in_scratch(costs)):
        text = (
            f"{_mean(costs, 'repeats', members):.0%} of these loads repeat one that their die has "
            "made already. Keep the data in registers or LDS, or give each workgroup a larger tile."
        )
        change = Change(remedied(costs, members, Remedy.NO_REPEATS))
        yield suspect(costs, "rereads", members, text, change, is_general=True)


def exposed_latency(costs: Costs) -> Iterator[Suspect]:
    """In the innermost loop round the load that is most waited for."""
    launch = costs.launch
    flow = ControlFlow(costs.instructions, launch.program.index_of(launch.kernel.entry))
    is_load = costs.named("load", "ds_read") & ~_in_scratch(costs)
    loads = [index for index in costs.ran.tolist() if is_load[index] and index in flow.in_loops]
    if not loads:
        return
    worst = max(loads, key=lambda index: costs.stall_cycles[index])
    innermost = min((each for each in flow.loops if worst in each.body), key=lambda x: len(x.body))
    body = np.array(sorted(innermost.body))
    is_vector = costs.units[worst] == Unit.VMEM
    counter = ("vm_count", VM_RING - 1) if is_vector else ("lgkm_count", LGKM_RING - 1)
    change = Change(operations=with_field(costs, body[costs.units[body] == Unit.WAIT], *counter))
    members = body[is_load[body] & (costs.units[body] == costs.units[worst])]
    text = (
        "Each trip of this loop waits for its loads before the next can ask for more. Unroll it "
        "or load ahead, unless each address comes from the load before."
    )
    yield suspect(costs, "latency", members, text, change, is_general=True)


FINDERS = (
    *(bank_conflicts, uncoalesced, contended_atomics, scratch, fences, uncached),
    *(rereads, exposed_latency),
)
