"""Counting the active lanes of each instruction.

The waves run on a copy of the records, whose one handler counts and then goes on to the real one.
"""

from contextlib import AbstractContextManager

import numpy as np

from engine.emulator.codegen.function import Routine
from engine.emulator.codegen.jit import jit
from engine.emulator.codegen.maths import count_ones
from engine.emulator.codegen.pointers import Pointer
from engine.emulator.codegen.values import I64, U64
from engine.emulator.handlers.wave import Wave
from engine.emulator.launch import Launch
from engine.emulator.state import EXEC
from engine.emulator.stepping import record_index, run_real_handler
from engine.support.host_memory import address_of

_COUNTS_BYTES = 16  # visits and lanes


def _write_count() -> None:
    wave, record = Wave("%p0"), Pointer("%p1")
    row = wave["own_step_state"] * wave["xcc_id"].to(I64)
    counts = Pointer.at(wave["step_state"]) + (row + record_index(record) * _COUNTS_BYTES)
    counts.store(counts.load(U64) + 1)
    (counts + 8).store((counts + 8).load(U64) + count_ones(wave.sgpr(EXEC).load(U64)).to(U64))
    run_real_handler(wave, record)


_COUNT = Routine("count_lanes", "i32", ("ptr", "ptr"), _write_count)


class LaneCounts:
    def __init__(self, launch: Launch, dies: int) -> None:
        self._launch, self._records = launch, launch.program.records.copy()
        self._records["handler"] = jit().resolve([_COUNT])[_COUNT]
        self._counts = np.zeros((dies, len(self._records), 2), np.int64)

    def counting(self) -> AbstractContextManager[None]:
        return self._launch.altered(
            self._records,
            step_state=address_of(self._counts),
            own_step_state=self._counts.strides[0],
            stepped_records=address_of(self._launch.program.plain_records),
        )

    @property
    def means(self) -> np.ndarray:
        """Of an instruction that never ran, 0."""
        visits, lanes = self._counts.sum(0).T
        return lanes / np.maximum(visits, 1)
