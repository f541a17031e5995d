"""Running a launch under the checker's observers."""

import weakref
from collections.abc import Iterable

import numpy as np

from engine.check.findings import Finding
from engine.check.run.initialised import Initialised
from engine.check.run.memory import on_access, undo_writes
from engine.check.run.plan import Plan
from engine.check.run.reading import Reader
from engine.check.run.records import (
    CHECK,
    ENTRY,
    GROUP_STATE,
    LINE,
    LINE_BYTES,
    MARK,
    NODE,
    NOTE,
    NOTES,
    PUBLISHER,
    RELEASE,
    WAVE_STATE,
    Watch,
)
from engine.check.run.steps import on_step
from engine.emulator.launch import Launch
from engine.emulator.memory import Allocation
from engine.emulator.state import ARENA_BYTES, PAGE_SHIFT
from engine.emulator.stepping import stepping
from engine.emulator.untimed import run_untimed
from engine.errors import LaunchError
from engine.support.host_memory import LazyBytes, Workspace, address_of
from engine.support.integers import divide_up

_MOST_GROUPS = 1 << 31
_MOST_RESTARTS = 3  # after which every allocation is watched from the start
_MOST_NODES = 1 << 23
_ENTRIES_OF_A_LINE = 16  # on average
_FIRST_SEARCH_CREDIT = 1 << 24
_ROOMS = ("groups", "lines", "kept", "entries", "nodes", "releases")


class Inspector:
    """That of one device."""

    def __init__(self) -> None:
        self.initialised = Initialised()
        self._plans: weakref.WeakKeyDictionary[object, Plan] = weakref.WeakKeyDictionary()
        self._rooms = {name: Workspace() for name in _ROOMS}
        self._line_table = LazyBytes(0)  # sparse, so without a workspace's huge pages
        self._notes = np.zeros(NOTES + 1, NOTE)
        self._states = np.zeros(1, CHECK)
        self._launches = 0

    def run(self, launch: Launch, shared_with_host: Iterable[Allocation]) -> int:
        """Runs it functionally, and returns the count of instructions.

        Reads of an allocation are not kept until something writes it. If something then does, the
        launch is undone and starts again.
        """
        if launch.groups >= _MOST_GROUPS:
            raise LaunchError(f"{launch.kernel.name}: a checked launch has under 2^31 workgroups")
        self._launches += 1
        for allocation in shared_with_host:
            self.initialised.allocations[allocation.offset >> PAGE_SHIFT] = (
                self._launches,
                Watch.IGNORED,
                0,
            )
        state, restarts = self._states[0], 0
        with stepping(launch, on_step.address, on_access.address, address_of(self._states)):
            while True:
                launch.restart()
                self._prepare(launch)
                state["watches_all"] = launch.may_call_host
                run_untimed(launch, most_threads=1)
                if not state["must_restart"]:
                    return launch.instructions
                undo_writes(address_of(self._states), launch.memory.extents.address, 1)
                restarts += 1
                if restarts == _MOST_RESTARTS:
                    self._watch_all(launch)

    def undo(self, launch: Launch) -> None:
        """Puts global memory back, for the same launch to run again."""
        undo_writes(address_of(self._states), launch.memory.extents.address, 0)

    def findings(self, launch: Launch) -> list[Finding]:
        """Of the last launch, also if it ended in a fault."""
        if not self._states["note_count"][0]:
            return []
        notes = self._notes[:NOTES][self._notes["kind"][:NOTES] != 0]
        reader = Reader(launch, self._plan(launch))
        found = [reader.finding(note) for note in np.sort(notes, order="order")]
        self._clear_notes()
        return found

    def _watch_all(self, launch: Launch) -> None:
        pages = [each.offset >> PAGE_SHIFT for each in launch.memory.allocations()]
        self.initialised.allocations["launch"][pages] = self._launches
        self.initialised.allocations["watch"][pages] = Watch.WATCHED

    def _plan(self, launch: Launch) -> Plan:
        if launch.program not in self._plans:
            self._plans[launch.program] = Plan(launch.program.instructions, launch.kernel)
        return self._plans[launch.program]

    def _clear_notes(self) -> None:
        if self._states["note_count"][0]:
            self._notes[:], self._states["note_count"] = 0, 0

    def _prepare(self, launch: Launch) -> None:
        self._clear_notes()
        plan, waves = self._plan(launch), launch.occupancy.waves_per_group
        origins_offset = WAVE_STATE.itemsize + 8 * plan.registers
        marks_offset = origins_offset + 8 * plan.registers
        scratch_offset = marks_offset + plan.marks * MARK.itemsize
        wave_bytes = scratch_offset + 8 * (int(launch.state["scratch_wave_bytes"]) // 256 + 1)
        lds_offset = GROUP_STATE.itemsize + waves * wave_bytes
        lds_lines = divide_up(launch.lds_bytes, LINE_BYTES)
        group_bytes = lds_offset + lds_lines * LINE.itemsize
        has_messages = plan.global_messages or plan.lds_messages or plan.lds_polls
        publisher_bytes = PUBLISHER.itemsize + 8 * waves
        self._publishers = LazyBytes(launch.groups * publisher_bytes) if has_messages else None

        memory = launch.memory
        # A kernel that calls the host may be given more memory.
        end = ARENA_BYTES if launch.may_call_host else 1 << (memory.end - 1).bit_length()
        lines = end // LINE_BYTES
        if len(self._line_table.bytes) < 4 * lines:
            self._line_table = LazyBytes(4 * lines)
        entries = (lines + (launch.capacity + 1) * lds_lines) * _ENTRIES_OF_A_LINE
        sizes = {
            "groups": (launch.capacity + 1) * group_bytes,
            "lines": lines * LINE.itemsize,
            "kept": lines * LINE_BYTES,
            "entries": (entry_limit := min(entries, 1 << 31)) * ENTRY.itemsize,
            "nodes": _MOST_NODES * NODE.itemsize * has_messages,
            "releases": _MOST_NODES * RELEASE.itemsize * has_messages,
        }
        values = {name: self._rooms[name].at_least(size).address for name, size in sizes.items()}
        values |= {
            "line_table": self._line_table.address,
            "launch": launch.address,
            "arena": memory.arena.address,
            "launch_number": self._launches,
            "steps": address_of(plan.steps),
            "flows": address_of(plan.flows),
            "batch_registers": address_of(plan.batch_registers),
            "suspects": address_of(plan.suspect_table),
            "registers": plan.registers,
            "fresh_registers": address_of(plan.fresh_registers),
            "origins_offset": origins_offset,
            "marks_offset": marks_offset,
            "scratch_offset": scratch_offset,
            "wave_bytes": wave_bytes,
            "group_bytes": group_bytes,
            "lds_offset": lds_offset,
            "lds_lines": lds_lines,
            "wave_lanes": -1 if launch.kernel.wave_size == 64 else 0xFFFF_FFFF,
            "global_messages": plan.global_messages,
            "lds_messages": plan.lds_messages,
            "lds_polls": plan.lds_polls,
            "models_caches": plan.is_gfx9,
            "allocations": address_of(self.initialised.allocations),
            "entry_limit": entry_limit,
            "order_limit": _MOST_NODES,
            "publishers": self._publishers.address if self._publishers else 0,
            "publisher_bytes": publisher_bytes,
            "notes": address_of(self._notes),
            "search_credit": _FIRST_SEARCH_CREDIT,
        }
        self._states.view(np.uint8)[:] = 0
        state = self._states[0]
        for name, value in values.items():
            state[name] = value
