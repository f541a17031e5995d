"""Turning the notes of a launch into findings."""

from typing import Any

import numpy as np

from engine.check.code.effects import loads_to_lds
from engine.check.findings import Finding, Kind
from engine.check.run.plan import Plan
from engine.check.run.records import CAUSE_BITS, NONE, Cause
from engine.check.wording import Writer
from engine.emulator.launch import Launch
from engine.emulator.state import ARENA_BASE

_ARRIVALS = ("decides a branch", "is used as an address", "is stored in global memory")
_CAUSES = {
    Cause.REGISTER: "a register that was never written",
    Cause.LDS: "uninitialised LDS",
    Cause.SCRATCH: "an uninitialised local variable in scratch",
    Cause.GLOBAL: "device memory that was never written",
    Cause.OUT_OF_RANGE: "beyond the workgroup's LDS",
}
_CONFLICTS = {
    Kind.LDS_RACE: "two waves use {}, and nothing orders them",
    Kind.GLOBAL_RACE: "two waves use {}, and nothing orders them",
    Kind.MISSING_RELEASE: "a write to {} may still be in its die's cache when another workgroup "
    "uses it",
    Kind.MISSING_ACQUIRE: "a read of {} may get stale data, from before another workgroup wrote it",
    Kind.MISSING_WAIT: "{} is used while a write to it may be outstanding",
}


class Reader:
    def __init__(self, launch: Launch, plan: Plan) -> None:
        self._launch, self._plan = launch, plan
        self._writer = Writer(launch.kernel.name, launch.program.instructions, launch.lines)

    def finding(self, record: np.void) -> Finding:
        note = dict(zip(record.dtype.names or (), record.tolist(), strict=True))
        kind, writer = Kind(note["kind"]), self._writer
        actor = self._actor(note["group"], note["wave"], note["lane"])
        if note["suspect"]:
            return writer.of_suspect(
                self._plan.suspects[note["suspect"] - 1], note["count"], **actor
            )
        if kind in _CONFLICTS:
            return self._conflict(kind, note, actor)
        if kind == Kind.DIVERGENT_BARRIER:
            problem = "some threads skip a barrier, and then carry on with those that waited"
            waiter = note["wave"] if note["first_wave"] == NONE else note["first_wave"]
            sites = [
                writer.site("waited", note["first"], **self._actor(note["group"], waiter)),
                writer.site("skipped it, and wrote", note["second"], **actor),
            ]
        elif note["first"] == NONE:
            size = self._launch.lds_bytes
            problem = f"a write to LDS offset {note['address']}, but the workgroup has {size} bytes"
            sites = [writer.site("written", note["second"], **actor)]
        else:
            arrival, cause = divmod(note["detail"], 1 << CAUSE_BITS)
            problem = f"a value from {_CAUSES[Cause(cause)]} {_ARRIVALS[arrival]}"
            sites = [writer.site("read", note["first"])] * (note["first"] != note["second"])
            sites.append(writer.site("used", note["second"], **actor))
        return writer.finding(kind, problem, sites, note["count"])

    def _conflict(self, kind: Kind, note: dict[str, int], actor: dict[str, Any]) -> Finding:
        roles = ["written" if note["detail"] >> bit & 1 else "read" for bit in (1, 0)]
        earlier = self._actor(note["first_group"], note["first_wave"])
        sites = [
            self._writer.site(roles[0], note["first"], **earlier),
            self._writer.site(roles[1], note["second"], **actor),
        ]
        is_in_lds, cure = kind in (Kind.LDS_RACE, Kind.MISSING_WAIT), ""
        place = f"LDS offset {note['address']}" if is_in_lds else self._place(note["address"])
        if kind == Kind.MISSING_WAIT:
            is_load = loads_to_lds(self._launch.program.instructions[note["first"]])
            where = "between them" if note["first_wave"] == note["wave"] else "before the barrier"
            cure = f"Put s_waitcnt {'vmcnt' if is_load else 'lgkmcnt'}(0) {where}."
        return self._writer.finding(
            kind, _CONFLICTS[kind].format(place), sites, note["count"], cure
        )

    def _place(self, offset: int) -> str:
        launch, address = self._launch, ARENA_BASE + offset
        holder = launch.memory.holder(address)
        if holder in launch.buffers:
            number = launch.buffers.index(holder)
            return f"offset {offset - holder.offset} of buffer {number} of those passed"
        return f"address {address:#x}"

    def _actor(self, group: int, wave: int, lane: int = NONE) -> dict[str, Any]:
        workgroup = self._launch.workgroup_of(group)
        return {"workgroup": workgroup, "wave": wave, "lane": None if lane == NONE else lane}
