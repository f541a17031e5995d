"""Finds the vector registers that a wave may read before it writes them, and so need clearing."""

from collections.abc import Sequence

from engine.emulator.hot.effects import SGPRS, Effects, Kind
from engine.emulator.hot.steps import FIRST_VGPR, Step
from engine.emulator.state import EXEC

_OWN_LANES = ("global_", "flat_", "scratch_", "buffer_", "ds_read", "ds_write")


def read_unset(
    steps: Sequence[Step | None],
    effects: Sequence[Effects],
    successors: Sequence[Sequence[int]],
    entry: int,
) -> int:
    """For a wave that starts with all lanes active, and with v0 set."""
    v0, found = 1 << FIRST_VGPR, 0
    # Before each instruction: the registers that are surely set in all lanes and in the active
    # ones, and whether all are active.
    states, pending = {entry: (v0, v0, True)}, [entry]
    while pending:
        index = pending.pop()
        step, own = steps[index], effects[index]
        if step is None:
            continue
        in_all, in_active, is_whole = states[index]
        is_lanewise = own.kind == Kind.LANEWISE or step.form.name.startswith(_OWN_LANES)
        found |= own.reads & ~(
            in_active if is_lanewise and "_tr_" not in step.form.name else in_all
        )
        in_active |= own.overwrites
        in_all = in_active if is_whole else in_all
        if own.changes_exec:
            in_active, is_whole = in_active if _narrows(step) else in_all, False
        for following in successors[index]:
            known = states.get(following, (-1, -1, True))
            merged = (known[0] & in_all, known[1] & in_active, known[2] and is_whole)
            if merged != states.get(following):
                states[following] = merged
                pending.append(following)
    return found & ~SGPRS


def _narrows(step: Step) -> bool:
    name, locations = step.form.name, step.locations
    if name == "s_and_saveexec_b64":
        return locations.get("dst") != EXEC
    return name in ("s_and_b64", "s_andn2_b64") and locations.get("src0") == EXEC
