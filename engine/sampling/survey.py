"""What some or all of a launch's workgroups do, found by running them without timing."""

import itertools
from functools import cached_property, partial

import numpy as np

from engine.emulator.launch import Launch
from engine.emulator.scheduler import NEVER
from engine.emulator.slices import drive
from engine.gpu import LINE_BYTES
from engine.sampling.cuts import Cut
from engine.sampling.journal import Journal
from engine.sampling.scouts import (
    FEATURES,
    MILESTONES,
    RECENT_LINES,
    SCOUT,
    USE,
    Feature,
    run_scouts,
)
from engine.support.host_memory import LazyBytes, address_of
from engine.timing.records import TRACE_BYTES, Unit
from engine.timing.trace import new_observer_state

_MATRIX_EFFORT = 8
_ARITHMETIC_ACCESSES = 1 / 200  # per instruction
_TILED_SHARE = 1 / 20  # of the instructions
_STRATA = 16
_LEAST_IN_STRATUM = 4
_SEED = 0


class Survey:
    """It writes to device memory, and its `journal` can undo that."""

    def __init__(
        self, launch: Launch, operations: np.ndarray, lds_banks: int, may_wait: bool
    ) -> None:
        self._launch, self._operations = launch, operations
        self.journal = Journal(launch)
        waves = launch.occupancy.waves_per_group
        self._uses = np.zeros(len(operations) + 1, USE)
        self._uses["lowest"] = NEVER
        self._lengths = np.zeros(waves, np.int64)
        self._milestones = np.zeros((MILESTONES, FEATURES))
        self._seen = LazyBytes(self.journal.line_count // 8 + 8)
        self._arrays = {
            "uses": self._uses,
            "lengths": self._lengths,
            "milestones": self._milestones,
            "traces": np.empty(waves * TRACE_BYTES, np.uint8),
            "recent": np.zeros((RECENT_LINES, 2), np.uint32),  # used, and written
            "observer_state": new_observer_state(lds_banks, self.journal.address),
        }
        self._record = np.zeros(1, SCOUT)
        for name, array in self._arrays.items():
            self._record[name] = address_of(array)
        self._record["launch"], self._record["observer"] = launch.address, self.journal.observer
        self._record["seen"], self._record["watches_waits"] = self._seen.address, may_wait
        self.ids = np.zeros(0, np.int64)
        self.features = np.zeros((0, FEATURES))
        self.is_stuck = False
        """A workgroup waits for another, so they cannot be run one by one."""
        self.most = np.zeros(FEATURES)
        self._count = 0

    def run(self, ids: np.ndarray, is_typical: bool = True, cut: Cut | None = None) -> None:
        """Workgroups that are not typical count only as extremes."""
        ids, features = np.array(ids, np.int64), np.zeros((len(ids), FEATURES))
        state = self._record[0]
        state["ids"], state["features"] = address_of(ids), address_of(features)
        state["count"], state["done"] = len(ids), 0
        state["milestone"] = 0 if is_typical else MILESTONES
        self._launch.restart()
        if cut:
            cut.arm(self._launch)
        drive(self._launch, partial(run_scouts, address_of(self._record)))
        self.is_stuck = state["done"] < len(ids)
        self._count += len(ids)
        self.most = np.maximum(self.most, features.max(0))
        if is_typical:
            self.ids, self.features = ids, features

    @property
    def is_whole(self) -> bool:
        return len(self.ids) == self._launch.groups

    @property
    def mean(self) -> np.ndarray:
        return self.features.mean(0)

    @property
    def executions(self) -> np.ndarray:
        """Of each instruction, by one workgroup."""
        return np.cumsum(self._uses["jumps"])[:-1] / self._count

    @property
    def wave_instructions(self) -> np.ndarray:
        return self._lengths / self._count

    @property
    def effort(self) -> float:
        """The host's work to time one workgroup, in units of one instruction."""
        others = self.mean[[Feature.INSTRUCTIONS, Feature.LINES]].sum()
        return float(others + _MATRIX_EFFORT * self._matrix_instructions)

    @property
    def _matrix_instructions(self) -> float:
        return float(self.executions @ (self._operations["unit"] == Unit.MATRIX))

    @property
    def multiplies_tiles(self) -> bool:
        return self._matrix_instructions > _TILED_SHARE * self.mean[Feature.INSTRUCTIONS]

    @property
    def is_arithmetic(self) -> bool:
        accesses = self.mean[[Feature.LINES, Feature.LDS_CYCLES]].sum()
        return bool(accesses < _ARITHMETIC_ACCESSES * self.mean[Feature.INSTRUCTIONS])

    @property
    def progress(self) -> np.ndarray:
        """The features of the first workgroup so far, at milestones along its run."""
        return self._milestones[self._milestones[:, Feature.INSTRUCTIONS] > 0]

    @property
    def writes_as_it_goes(self) -> bool:
        """Rather than at the end of a workgroup."""
        marks = self.progress
        return len(marks) > 2 and bool(marks[-2, Feature.DIRTIED_LINES] > 0)

    def variation(self, feature: Feature) -> float:
        values = self.features[:, feature]
        return float(values.std() / max(values.mean(), 1))

    def strata(self) -> list[np.ndarray]:
        """The features of each of some stretches of the grid."""
        count = min(_STRATA, max(len(self.ids) // _LEAST_IN_STRATUM, min(len(self.ids), 2)))
        return np.array_split(self.features, count)

    @cached_property
    def extents(self) -> list[tuple[int, int, bool]]:
        """The offset and size of each range that is used, and whether it is written."""
        return self._extents_of(self._uses)

    @cached_property
    def read_bytes(self) -> int:
        """Of the ranges that are loaded from."""
        return sum(size for _, size, _ in self._extents_of(self._uses[self._uses["writes"] == 0]))

    def _extents_of(self, uses: np.ndarray) -> list[tuple[int, int, bool]]:
        used = uses[uses["lowest"] < NEVER]
        allocations, found = self._launch.memory.allocations(), []
        for allocation in allocations:
            starts = np.maximum(used["lowest"] * LINE_BYTES, allocation.offset)
            ends = np.minimum(
                (used["highest"] + 1) * LINE_BYTES, allocation.offset + allocation.size
            )
            if (inside := starts < ends).any():
                start, end = int(starts[inside].min()), int(ends[inside].max())
                found.append((start, end - start, bool(used["writes"][inside].any())))
        return found

    @property
    def rewrites(self) -> bool:
        """Whether some range is both read and written."""
        used = self._uses[self._uses["lowest"] < NEVER]
        read, written = used[used["writes"] == 0], used[used["writes"] != 0, None]
        return bool(
            ((read["lowest"] <= written["highest"]) & (written["lowest"] <= read["highest"])).any()
        )

    @property
    def footprint(self) -> float:
        """The bytes that the launch touches, or somewhat more."""
        touched = Feature.NEW_LINES if self.is_whole else Feature.FAR_LINES
        most = self.mean[touched] if self.is_whole else self.most[touched]
        return min(
            sum(size for _, size, _ in self.extents), most * self._launch.groups * LINE_BYTES
        )


def spread_ids(groups: int, count: int) -> np.ndarray:
    """One from each of `count` equal stretches, at a place that no period of the grid can match."""
    edges = np.linspace(0, groups, count + 1).astype(np.int64)
    return np.random.default_rng(_SEED).integers(edges[:-1], edges[1:])


def corner_ids(grid: tuple[int, int, int]) -> np.ndarray:
    width, height, _ = grid
    corners = itertools.product(*({0, size - 1} for size in grid))
    return np.array(sorted(x + width * (y + height * z) for x, y, z in corners))
